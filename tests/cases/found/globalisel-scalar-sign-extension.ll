; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -global-isel %s -o -
; A scalar sign extension from more than 32 bits gives s_bfe_i64 only the low word of its source.
define i64 @extended(i32 inreg %high, i32 inreg %low) {
  %one = insertelement <2 x i32> poison, i32 %low, i32 0
  %pair = insertelement <2 x i32> %one, i32 %high, i32 1
  %x = bitcast <2 x i32> %pair to i64
  %up = shl i64 %x, 16
  %r = ashr i64 %up, 16
  ret i64 %r
}
