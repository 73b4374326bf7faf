; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 %s -o -
; The select is dropped, as both arms are equal where it is true. But `ueq` is also true for a NaN.
define float @replaced(float %x) {
  %same = fcmp ueq float %x, 256.0
  %r = select i1 %same, float 256.0, float %x
  ret float %r
}
