"""Generated programs, and what they show of the simulator."""

from collections import Counter

import pytest

from amdgpu_ls.isa.target import make_target
from tests.support.commands import llvm_tool
from tools.against_lli import agreement, sharpness
from tools.programs import KINDS, PORTABLE, function, module

TARGET = make_target("amdgcn", "gfx1100")


def test_a_seed_gives_one_program():
    first, again, other = (function("memory", seed, TARGET).text for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.llvm
def test_programs_of_every_kind_are_valid():
    members = [function(kind, n, TARGET, f"{kind}.{n}") for kind in KINDS for n in range(20)]
    done = llvm_tool("opt", "-mtriple=amdgcn", "-disable-output", text=module(members))
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.llvm
@pytest.mark.parametrize("count", [3, pytest.param(20, marks=pytest.mark.corpus)])
@pytest.mark.parametrize("kind", PORTABLE)
def test_ir_agrees_with_lli(kind, count):
    assert [
        detail for verdict, detail in agreement(kind, count, count) if not verdict.startswith("agrees")
    ] == []


@pytest.mark.llvm
@pytest.mark.corpus
def test_changes_that_matter_are_caught():
    verdicts = Counter(verdict for kind in PORTABLE for verdict, _ in sharpness(kind, 0, 15))
    assert verdicts["caught"] >= 0.98 * verdicts.total() > 40
