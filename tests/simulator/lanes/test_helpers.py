"""Helper lanes, kills and strict modes, before they are lowered."""

import numpy as np
import pytest

from amdgpu_ls.simulator.launch import Launch
from amdgpu_ls.simulator.machine.abi.running import run_machine
from amdgpu_ls.simulator.program import Image
from tests.simulator.ir.running import returned, run
from tests.support.snippets import mir
from tools.corpus import opened

NEIGHBOUR = "%t = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %w, i32 177, i32 15, i32 15, i1 true)"
IN_WQM = f"%w = add i32 %x, 10\n{NEIGHBOUR}\n%r = call i32 @llvm.amdgcn.wqm.i32(i32 %t)"


def shaded(body, lanes):
    """By lane, for those that return. `%x` is the lane's number."""
    text = f"define amdgpu_ps float @f(i32 %x) {{\n{body}\n%out = bitcast i32 %r to float\nret float %out\n}}"
    return run(text, list(range(64)), lanes=lanes)


def test_helper_lanes_compute_but_do_not_return():
    assert returned(shaded(IN_WQM, 3)) == [11, 10, 13]
    assert returned(shaded(f"%w = add i32 %x, 10\n{NEIGHBOUR}\n%r = or i32 %t, 0", 3)) == [11, 10, 0]


def test_a_demoted_lane_goes_on_as_a_helper():
    demote = "%keep = icmp ne i32 %x, 1\ncall void @llvm.amdgcn.wqm.demote(i1 %keep)\n"
    assert returned(shaded(demote + IN_WQM, 4)) == [11, 13, 12]


def test_a_read_of_a_killed_lane_is_no_evidence():
    kill = "%keep = icmp ne i32 %x, 1\ncall void @llvm.amdgcn.kill(i1 %keep)\n"
    assert "after a kill" in shaded(kill + IN_WQM, 4).discards[0].reason


@pytest.mark.parametrize(
    ("source", "last"),
    [("call i32 @llvm.amdgcn.set.inactive.i32(i32 %x, i32 7)", 7), ("add i32 %x, 0", None)],
)
def test_wwm_reads_inactive_lanes_that_only_set_inactive_defines(source, last):
    body = f"%w = {source}\n{NEIGHBOUR}\n%r = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %t)"
    assert returned(shaded(body, 3)) == [1, 0, last]


def test_init_exec_acts_before_the_code_above_it():
    body = "%m = call i64 @llvm.amdgcn.ballot.i64(i1 true)\ncall void @llvm.amdgcn.init.exec(i64 6)\n%r = trunc i64 %m to i32"
    assert returned(shaded(body, 4)) == [6, 6]


def test_a_tied_atomic_leaves_its_helper_lanes_no_result():
    body = """bb.0:
  $sgpr0_sgpr1 = S_MOV_B64 64
  $sgpr2_sgpr3 = S_MOV_B64 64
  %x:vgpr_32 = V_MOV_B32_e32 5, implicit $exec
  %x:vgpr_32 = BUFFER_ATOMIC_OR_OFFSET_RTN %x, $sgpr0_sgpr1_sgpr2_sgpr3, 0, 0, 1, implicit $exec
  %y:vgpr_32 = V_MOV_B32_dpp undef %y, %x, 177, 15, 15, 1, implicit $exec
  $vgpr0 = WQM %y, implicit $exec
  SI_RETURN_TO_EPILOG $vgpr0"""
    document = opened(mir(body, "-mcpu=gfx900 -run-pass=si-wqm"), "a.mir")
    program = Image(lambda _: document.context(document.source.functions()[0]), document.module).program("f")
    finished = run_machine(program, Launch.of_waves(np.arange(64)[None] < 1), is_source=True)
    assert returned(finished) == [None]
