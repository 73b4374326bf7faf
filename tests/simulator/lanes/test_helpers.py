"""Helper lanes, kills and strict modes, before they are lowered."""

import pytest

from tests.simulator.ir.running import returned, run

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
