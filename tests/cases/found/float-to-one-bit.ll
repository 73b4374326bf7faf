; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 %s -o -
; The conversion becomes a compare with -1.0, but -1.5 also truncates to -1.
define i32 @low_bit(float %x) {
  %b = fptosi float %x to i1
  %r = zext i1 %b to i32
  ret i32 %r
}
