"""Built-in passes and safe fixes on generated programs: the simulator finds the same values after as before."""

import re
from collections import Counter

import pytest

from amdgpu_ls.isa.target import make_target
from amdgpu_ls.passes.registry import built_in_passes
from amdgpu_ls.rules.finding import Safety
from tests.support.commands import cli
from tests.support.comparing import compared
from tests.support.snippets import after_pass, alarms
from tools.corpus import readable, run
from tools.programs import functions, module

pytestmark = pytest.mark.llvm

GFX9, WAVE32, WAVE64 = ("gfx900", ""), ("gfx1030", ""), ("gfx1100", "+wavefrontsize64")
GFX12 = ("gfx1200", "")
# What a program of each kind must have, so that there is work to do in it.
WANTED = {
    "lanes": "(?s)(?=.*ballot)(?=.*dpp).*strict.wwm",
    "tangles": "ult i32 %a",
    "branches": "loop",
    "memory": "load ",
}
BEFORE_HAZARDS = "-stop-before=post-RA-hazard-rec"


def program(kind, target, stop, count, seed=0):
    """As IR, or as llc's MIR at `stop`."""
    flags = ["-mtriple=amdgcn-amd-amdpal", f"-mcpu={target[0]}", f"-mattr={target[1]}"]
    drawn = functions(kind, f"{seed} {target}", 50 * count, make_target("amdgcn", *target))
    text = module([each for each in drawn if re.search(WANTED.get(kind, ""), each.text)][:count])
    if not stop:
        return f"; RUN: llc {' '.join(flags)} %s\n{text}"
    status, output, errors = run(["llc-22", *flags, stop, "-o=-"], text)
    assert status == 0, errors
    return f"# RUN: llc {' '.join(flags)} {stop.replace('-stop-', '-start-')} %s\n{readable(output)}"


def assert_alike(before, after):
    assert after != before
    found = compared(before, after, [".mir" if before[0] == "#" else ".ll"] * 2).values()
    assert [(each.function, each.reason) for each in found if each.verdict == "differs"] == []
    verdicts = Counter(each.verdict for each in found)
    assert verdicts["same"] > 2 * verdicts["unknown"], {each.reason for each in found}


def without(pattern):
    return lambda text: re.sub(rf"(?m)^ +({pattern}).*\n", "", text)


def with_wide_ballots(text):
    """As code for wave64 has them."""
    wide = "\\1.wide = call i64 @llvm.amdgcn.ballot.i64(\\2)\n  \\1 = trunc i64 \\1.wide to i32"
    text = re.sub(r"(%\w+) = call i32 @llvm.amdgcn.ballot.i32\((.*)\)", wide, text)
    return text + "declare i64 @llvm.amdgcn.ballot.i64(i1)\n"


def with_stray_bits(text):
    """In the lanes that are off, as `S_NOT` leaves them."""
    stray = "    $vcc = S_ORN2_B64 $vcc, $exec, implicit-def dead $scc\n"
    return re.sub(r"(?m)^(?= +S_CBRANCH_VCC)", stray, text)


def with_a_wait_for_each_write(text):
    return re.sub(r"(?m)^ +(renamable )?\$(sgpr|vcc)\S* = S_.*\n", "\\g<0>    S_WAITCNT_DEPCTR 65534\n", text)


# Each pass, with programs in which it has work.
WORK = [
    ("whole-quad-mode", "shaders", GFX9, "-stop-before=si-wqm", str),
    ("whole-quad-mode", "shaders", WAVE32, "-stop-after=finalize-isel", str),
    ("whole-quad-mode", "partial-waves", WAVE64, "-stop-before=si-wqm", str),
    ("lower-ballot", "lanes", WAVE32, "", with_wide_ballots),
    ("hazard-waits", "branches", WAVE64, BEFORE_HAZARDS, str),
    ("merge-waits", "branches", WAVE64, BEFORE_HAZARDS, with_a_wait_for_each_write),
]


@pytest.fixture(params=[0, pytest.param(1, marks=pytest.mark.corpus)])
def seed(request):
    return request.param


def test_every_pass_is_tried():
    assert {name for name, *_ in WORK} | {"mask-branches"} == built_in_passes().keys()


@pytest.mark.parametrize(("name", "kind", "target", "stop", "prepared"), WORK)
def test_a_pass_keeps_the_values(name, kind, target, stop, prepared, seed):
    before = prepared(program(kind, target, stop, 10 if seed else 3, seed))
    assert_alike(before, after_pass(name, before))


def test_masking_a_branch_brings_back_the_values_that_stray_bits_spoilt(seed):
    right = program("tangles", GFX9, "-stop-after=branch-relaxation", 10 if seed else 3, seed)
    assert_alike(right, after_pass("mask-branches", with_stray_bits(right)))


@pytest.mark.parametrize(
    ("code", "kind", "target", "broken"),
    [
        ("missing-wait", "memory", GFX12, without("S_WAIT_(LOAD|DS|KM)CNT")),
        ("hazard", "lanes", GFX9, without("S_NOP")),
        (
            "wait-in-terminators",
            "branches",
            WAVE32,
            lambda text: re.sub(r"(?m)^ +S_CBRANCH.*\n", "\\g<0>    S_WAITCNT 0\n", text),
        ),
    ],
)
def test_safe_fixes_keep_the_values(code, kind, target, broken, seed, tmp_path):
    before = broken(program(kind, target, "-stop-after=branch-relaxation", 10 if seed else 3, seed))
    assert code in {each.code for each in alarms(before) if each.fix and each.fix.safety is Safety.SAFE}
    path = tmp_path / "program.mir"
    path.write_text(before)
    cli("check", "--fix", "--llvm=none", path)
    assert_alike(before, path.read_text())
