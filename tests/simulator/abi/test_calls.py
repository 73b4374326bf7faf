"""Calls, the stack, symbols and inline assembly."""

import pytest

from tests.support.comparing import AFTER_ISEL, assert_same

pytestmark = pytest.mark.llvm

CALLS = """
@table = addrspace(4) constant [4 x i32] [i32 3, i32 5, i32 7, i32 11]
@elsewhere = external addrspace(1) global i32
declare i32 @unknown(i32, ptr addrspace(5))
declare i32 @pure(i32) memory(none) nounwind willreturn
declare ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
declare ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
declare i32 @llvm.amdgcn.workitem.id.x()

define i32 @triangle(i32 %n) {
entry:
  %m = and i32 %n, 3
  %done = icmp eq i32 %m, 0
  br i1 %done, label %end, label %more
more:
  %less = sub i32 %m, 1
  %rest = call i32 @triangle(i32 %less)
  %sum = add i32 %rest, %m
  br label %end
end:
  %r = phi i32 [ 0, %entry ], [ %sum, %more ]
  ret i32 %r
}
define i32 @look_up(i32 %i) {
  %index = and i32 %i, 3
  %p = getelementptr i32, ptr addrspace(4) @table, i32 %index
  %a = load i32, ptr addrspace(4) %p
  %b = load i32, ptr addrspace(1) @elsewhere
  %r = xor i32 %a, %b
  ret i32 %r
}
define i32 @tail(i32 %x) {
  %y = add i32 %x, 1
  %r = tail call i32 @look_up(i32 %y)
  ret i32 %r
}
define i32 @changes_its_copy(ptr addrspace(5) byval([2 x i32]) %p, i32 %x) {
  %old = load i32, ptr addrspace(5) %p
  store volatile i32 %x, ptr addrspace(5) %p
  ret i32 %old
}
define i32 @passes_a_copy(i32 %x) {
  %own = alloca [2 x i32], align 64, addrspace(5)
  store i32 %x, ptr addrspace(5) %own
  %a = call i32 @changes_its_copy(ptr addrspace(5) byval([2 x i32]) %own, i32 9)
  %b = call i32 @unknown(i32 %a, ptr addrspace(5) %own)
  %c = load volatile i32, ptr addrspace(5) %own
  %r = sub i32 %b, %c
  ret i32 %r
}
define i32 @merged(i32 %x) {
  %a = call i32 @pure(i32 %x)
  %b = call i32 @pure(i32 %x)
  %r = add i32 %a, %b
  ret i32 %r
}
define i32 @chosen(i1 %which, i32 %x) {
  %f = select i1 %which, ptr @look_up, ptr @tail
  %r = call i32 %f(i32 %x)
  ret i32 %r
}
define i32 @through_a_pointer(ptr %f, i32 %x) {
  %r = call i32 %f(i32 %x)
  ret i32 %r
}
define i32 @sizes() {
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %p = getelementptr i8, ptr addrspace(4) %packet, i32 4
  %size = load i32, ptr addrspace(4) %p
  %count = load i32, ptr addrspace(4) %hidden
  %r = mul i32 %size, %count
  ret i32 %r
}
define amdgpu_kernel void @kernel(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %a = call i32 @passes_a_copy(i32 %id)
  %b = call i32 @sizes()
  %r = add i32 %a, %b
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %p
  ret void
}
"""
ASSEMBLY = """
define i64 @comments(i32 inreg %s, i16 %v) {
  %a = call i64 asm sideeffect "; def $0", "=v"()
  %b = call i32 asm "; def $0 from $1", "=s,s"(i32 %s)
  %c = call i64 asm sideeffect "", "=v,0"(i64 %a)
  call void asm sideeffect "; use $0 and $1, $2", "{s40},v,i"(i32 %b, i16 %v, i32 7)
  ret i64 %c
}
define i32 @code(i32 %x, i32 inreg %s) {
  %r = call i32 asm "v_xor_b32 $0, $2, $1\\0Av_lshlrev_b32 $0, $3, $0", "=&v,v,s,i"(i32 %x, i32 %s, i32 3)
  %t = call i32 asm "v_or_b32 $0, 1, $0", "=v,0"(i32 %r)
  %u = add i32 %t, %r
  ret i32 %u
}
"""


@pytest.mark.parametrize(
    "flags",
    [
        "-mcpu=gfx900",
        *(
            pytest.param(each, marks=pytest.mark.shared)
            for each in (
                "-mcpu=gfx1200 -O0",
                f"-mcpu=gfx1030 {AFTER_ISEL}",
                "-mcpu=gfx942 -stop-before=prologepilog",
            )
        ),
    ],
)
def test_it_behaves_as_its_ir(flags):
    assert_same(CALLS + ASSEMBLY, flags)
