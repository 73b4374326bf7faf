; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 -global-isel %s -o -
; The select becomes v_minimum, which puts -0 below +0 where the compare has them equal.
define float @at_most_zero(float %x) {
  %below = fcmp ule float %x, -0.0
  %r = select i1 %below, float %x, float -0.0
  ret float %r
}
