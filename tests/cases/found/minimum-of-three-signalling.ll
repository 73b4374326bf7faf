; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a %s -o -
; `minimumnum` skips a signalling NaN too, but its operands go to v_min3_f32 without being quieted.
define float @least(float %x, float %y, float %z) {
  %two = call float @llvm.minimumnum.f32(float %x, float %y)
  %r = call float @llvm.minimumnum.f32(float %two, float %z)
  ret float %r
}

declare float @llvm.minimumnum.f32(float, float)
