; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -global-isel %s -o -
; The negation moves into the operands, but with a NaN v_med3 gives the minimum either way.
define float @negated_median(float %x, float %y, float %z) {
  %m = call float @llvm.amdgcn.fmed3.f32(float %x, float %y, float %z)
  %n = fneg float %m
  ret float %n
}
