; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -global-isel %s -o -
; A field of 32 bits in an `i64` goes to `v_bfe_u32`, which takes its width modulo 32.
define i64 @field(i64 %x) {
  %high = shl i64 %x, 25
  %r = lshr i64 %high, 32
  ret i64 %r
}
