; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 %s -o -
; Without flat scratch a callee leaves s[0:3] to the scratch descriptor and reads its first inreg argument from s16
; (s6 in LLVM 19), but the caller puts it in s0, over the descriptor. Both selectors; 19 and 22 wrong, 24 right.
; Read off the assembly: `s_mov_b32 s0, 42` in @caller, `v_mov_b32 v0, s16` in @callee.
define i32 @callee(i32 inreg %x) {
  ret i32 %x
}

define i32 @caller() {
  %r = call i32 @callee(i32 inreg 42)
  ret i32 %r
}
