import pytest

from amdgpu_ls.llvm.codegen.renumbering import numbered_like
from tests.support.commands import cli_json

BEFORE = """\
define i32 @f(i32 %0) #1 !dbg !4 {
  %2 = add i32 %0, 1, !dbg !7
  %3 = call i32 asm "; %2 !7", "=v,v"(i32 %2), !dbg !8
  br label %4

4:                                                ; preds = %1
  ret i32 %3, !dbg !7
}
"""
AFTER = """\
define i32 @f(i32 %0) #0 !dbg !8 {
  %2 = call i32 asm "; %2 !7", "=v,v"(i32 %0), !dbg !7
  br label %3

3:                                                ; preds = %1
  ret i32 %2, !dbg !11
}
"""
KERNEL = """\
target triple = "amdgcn-amd-amdhsa"
@unused = global i32 0, !note !3
define amdgpu_kernel void @k(ptr addrspace(1) %0) {
  %2 = call i32 @llvm.amdgcn.workitem.id.x(), !note !0
  %3 = add i32 %2, 7, !note !1
  %4 = add i32 %2, 7, !note !1
  %5 = mul i32 %3, %4
  %6 = xor i32 %5, 9
  store i32 %6, ptr addrspace(1) %0, !note !2
  ret void
}
!0 = !{i32 0}
!1 = !{i32 1}
!2 = !{i32 2}
!3 = !{i32 3}
"""


def test_only_lines_that_changed_differ_and_no_two_values_share_a_number():
    before = numbered_like(BEFORE, AFTER).split("\n")
    assert [line for line in before if line not in AFTER.split("\n")] == [
        "  %12 = add i32 %0, 1, !dbg !11",
        '  %2 = call i32 asm "; %2 !7", "=v,v"(i32 %12), !dbg !7',
    ]


def test_a_changed_operand_is_not_taken_for_a_new_number():
    changed = BEFORE.replace("ret i32 %3", "ret i32 %2")
    assert numbered_like(BEFORE, changed) == BEFORE


@pytest.mark.llvm
def test_the_pipeline_lists_only_passes_that_change_code():
    steps = cli_json("pipeline", "-", "--mcpu", "gfx942", stdin=KERNEL)
    diffs = {step["pass"]: step["diff"].split("\n")[3:] for step in steps}
    assert not {"DummyCGSCCPass", "lowerswitch", "phi-node-elimination"} & diffs.keys()
    assert not any(
        line.startswith(("+", "-")) and ("xor" in line or "store" in line) for line in diffs["early-cse"]
    )
