; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 %s -o -
; A saturating count. LLVM 22 merges the wrapping add into the add with carry, whose carry-out then counts that wrap.
define i32 @bump(i32 %base, i32 %offset, i32 %x, i32 %y) {
  %low = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %x, i32 %y)
  %carry = extractvalue { i32, i1 } %low, 1
  %one = zext i1 %carry to i32
  %count = add i32 %base, %offset
  %high = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %count, i32 %one)
  %next = extractvalue { i32, i1 } %high, 0
  %full = extractvalue { i32, i1 } %high, 1
  %result = select i1 %full, i32 -1, i32 %next
  ret i32 %result
}
