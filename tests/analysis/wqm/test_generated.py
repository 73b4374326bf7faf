"""Properties on seeded shaders, which llc compiles up to the point in question."""

import random

import pytest

from tests.analysis.wqm.shaders import shaders
from tests.support.commands import llc
from tests.support.snippets import ir
from tools.corpus import opened, readable
from tools.faults import machine_functions
from tools.lane_modes import check_pass, whole_quad_mode
from tools.lane_modes.simulator import LIVE_LANES, trace

pytestmark = pytest.mark.llvm


def compiled(seed, cpu, stop, count=6):
    result = llc(ir(shaders(seed, count), f"-mcpu={cpu}"), stop)
    assert result.returncode == 0, result.stderr
    return f"# RUN: llc -mtriple=amdgcn -mcpu={cpu} -run-pass=si-wqm %s -o -\n{readable(result.stdout)}"


@pytest.mark.parametrize("stop", ["-stop-after=finalize-isel", "-stop-before=si-wqm"])
@pytest.mark.parametrize(("seed", "cpu"), [(1, "gfx900"), (2, "gfx1100")])
def test_the_pass_keeps_code_valid_and_meets_every_need(seed, cpu, stop):
    tally = check_pass(compiled(seed, cpu, stop), stop)
    assert tally.compared["needs met"] > 20
    assert tally.misses == []


@pytest.mark.parametrize(("seed", "cpu"), [(3, "gfx900"), (4, "gfx1030")])
def test_in_a_simulation_exact_code_runs_in_live_lanes_only(seed, cpu):
    document = opened(whole_quad_mode(compiled(seed, cpu, "-stop-before=si-wqm", count=10)))
    steps = [
        step
        for section in machine_functions(document)
        for run in range(8)
        for step in trace(document.context(section).function, random.Random(run))
    ]
    assert any(lanes & ~LIVE_LANES for _, lanes in steps)
    assert {lanes & ~LIVE_LANES for instruction, lanes in steps if instruction.opcode.disables_wqm} == {0}


def test_llc_compiles_the_result_down_to_assembly():
    lowered = whole_quad_mode(compiled(5, "gfx1030", "-stop-before=si-wqm"))
    result = llc(lowered, "-start-after=machine-scheduler", "-verify-machineinstrs")
    assert result.returncode == 0, result.stderr
    assert "s_wqm_b32" in result.stdout
