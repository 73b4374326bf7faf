; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 %s -o -
; With nnan but no nsz the select becomes v_min, which puts -0 below +0.
define float @lesser(float %x, float %y) {
  %less = fcmp nnan olt float %x, %y
  %r = select nnan i1 %less, float %x, float %y
  ret float %r
}
