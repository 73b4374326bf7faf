; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx906 -global-isel %s -o -
; A sign extension from more than 32 bits makes the high word from the low one.
define i64 @extended(i64 %x) {
  %up = shl i64 %x, 16
  %r = ashr i64 %up, 16
  ret i64 %r
}
