"""Branches, loops and calls, and which lanes run together."""

from dataclasses import replace

import numpy as np
import pytest

from amdgpu_ls.isa.semantics.bits import Bits
from amdgpu_ls.simulator.errors import UnsupportedError
from amdgpu_ls.simulator.ir.execution import run_ir
from amdgpu_ls.simulator.launch import Launch
from tests.simulator.ir.running import program_of, returned, run


def test_each_lane_takes_its_own_side_and_its_own_call():
    text = """define i32 @g(i32 %x) {
          %r = xor i32 %x, 16
          ret i32 %r
        }
        define i32 @f(i1 %c, i32 %x) {
        entry:
          br i1 %c, label %then, label %join
        then:
          %y = call i32 @g(i32 %x)
          br label %join
        join:
          %r = phi i32 [ %y, %then ], [ 7, %entry ]
          ret i32 %r
        }"""
    assert returned(run(text, [1, 0], [1, 2, 3, 4])) == [17, 7, 19, 7]


BALLOT = "call i64 @llvm.amdgcn.ballot.i64(i1 true)"


def test_lanes_meet_in_each_iteration_and_after_the_loop():
    text = f"""define {{ i64, i64, i64 }} @f(i32 %n) {{
        entry:
          br label %loop
        exit:
          %after = {BALLOT}
          %a = insertvalue {{ i64, i64, i64 }} poison, i64 %last, 0
          %b = insertvalue {{ i64, i64, i64 }} %a, i64 %side, 1
          %c = insertvalue {{ i64, i64, i64 }} %b, i64 %after, 2
          ret {{ i64, i64, i64 }} %c
        loop:
          %i = phi i32 [ 0, %entry ], [ %next, %latch ], [ %next, %loop ]
          %next = add i32 %i, 1
          %last = {BALLOT}
          %is_early = icmp ult i32 %next, %n
          br i1 %is_early, label %loop, label %latch
        latch:
          %side = {BALLOT}
          %is_first = icmp eq i32 %i, 0
          br i1 %is_first, label %loop, label %exit
        }}"""
    assert returned(run(text, [1, 2, 3, 4])) == [(15, 3, 15), (15, 3, 15), (12, 4, 15), (8, 8, 15)]


def test_cases_of_a_switch_meet_where_one_falls_into_another():
    text = f"""define i64 @f(i32 %n) {{
          switch i32 %n, label %other [ i32 0, label %first  i32 1, label %second  i32 2, label %first ]
        second:
          %r = {BALLOT}
          ret i64 %r
        first:
          br label %second
        other:
          %s = {BALLOT}
          ret i64 %s
        }}"""
    assert returned(run(text, [0, 1, 2, 3])) == [7, 7, 7, 8]


IRREDUCIBLE = f"""define i64 @f(i1 %c) {{
    entry:
      br i1 %c, label %a, label %b
    a:
      br label %b
    b:
      %again = phi i1 [ true, %entry ], [ false, %a ]
      %r = {BALLOT}
      br i1 %again, label %a, label %exit
    exit:
      %s = {BALLOT}
      ret i64 %s
    }}"""


def test_who_meets_in_an_irreducible_cycle_is_known_only_if_no_lanes_part():
    assert returned(run(IRREDUCIBLE, 0)) == [15] * 4
    assert returned(run(IRREDUCIBLE.replace(f"%r = {BALLOT}", ""), [0, 1])) == [15] * 4
    with pytest.raises(UnsupportedError, match="irreducible"):
        run(IRREDUCIBLE, [0, 1])


def test_a_wave_waits_for_one_that_meets_it_at_a_later_barrier():
    text = """@slot = addrspace(3) global i32 poison
        define i32 @f(i1 inreg %is_writer) {
          br i1 %is_writer, label %write, label %read
        read:
          call void @llvm.amdgcn.s.barrier()
          %r = load i32, ptr addrspace(3) @slot
          ret i32 %r
        write:
          store i32 7, ptr addrspace(3) @slot
          call void @llvm.amdgcn.s.barrier()
          %s = load i32, ptr addrspace(3) @slot
          ret i32 %s
        }"""
    waves = Launch.of_waves(np.tile(np.arange(64) < 1, (2, 1)))
    roles = [[Bits(np.array([[0], [1]], np.uint8))]]
    group = replace(waves, trial=np.zeros(2, int), seeds=waves.seeds[[0, 0]], arguments=roles)
    for order in (text, text.replace("label %write, label %read", "label %read, label %write")):
        assert returned(run_ir(program_of(order), group)) == [7, 7]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("br label %a\na:\n  br label %a", "within 500 steps"),
        ("call void @f()\n  ret void", "nested more than"),
    ],
)
def test_what_never_ends_is_given_up(body, reason):
    assert reason in run(f"define void @f() {{\n  {body}\n}}", most_steps=500).discards[0].reason
