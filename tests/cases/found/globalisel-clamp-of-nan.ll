; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 -mattr=-real-true16 -global-isel %s -o -
; max(min(x, 1), 0) is 1 for a NaN, but it becomes a clamp, which gives 0.
define float @clamped(float %x) {
  %below = call float @llvm.minnum.f32(float %x, float 1.0)
  %r = call float @llvm.maxnum.f32(float %below, float 0.0)
  ret float %r
}
