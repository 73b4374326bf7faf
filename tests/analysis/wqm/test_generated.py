"""Properties on seeded shaders, which llc compiles up to the point in question."""

import pytest

from amdgpu_ls.isa.target import make_target
from tests.support.commands import llc
from tests.support.snippets import ir
from tools.corpus import readable
from tools.lane_modes import check_pass, whole_quad_mode
from tools.programs import function, module

pytestmark = pytest.mark.llvm


def compiled(seed, cpu, stop, count=6):
    kinds, target = ["shaders"] * (count - 1) + ["partial-waves"], make_target("amdgcn", cpu)
    shaders = module(function(kind, f"{seed}.{n}", target, f"f{n}") for n, kind in enumerate(kinds))
    result = llc(ir(shaders, f"-mcpu={cpu}"), stop)
    assert result.returncode == 0, result.stderr
    return f"# RUN: llc -mtriple=amdgcn -mcpu={cpu} -run-pass=si-wqm %s -o -\n{readable(result.stdout)}"


@pytest.mark.parametrize("stop", ["-stop-after=finalize-isel", "-stop-before=si-wqm"])
@pytest.mark.parametrize(("seed", "cpu"), [(1, "gfx900"), (2, "gfx1100")])
def test_the_pass_keeps_code_valid_and_meets_every_need(seed, cpu, stop):
    tally = check_pass(compiled(seed, cpu, stop), stop)
    assert tally.compared["needs met"] > 20
    assert tally.misses == []


def test_llc_compiles_the_result_down_to_assembly():
    lowered = whole_quad_mode(compiled(5, "gfx1030", "-stop-before=si-wqm"))
    result = llc(lowered, "-start-after=machine-scheduler", "-verify-machineinstrs")
    assert result.returncode == 0, result.stderr
    assert "s_wqm_b32" in result.stdout
