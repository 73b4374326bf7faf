; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a %s -o -
; The pattern becomes v_fract, which gives a NaN for an infinity where minnum gives the bound.
define float @fraction(float %x) {
  %whole = call float @llvm.floor.f32(float %x)
  %part = fsub float %x, %whole
  %bounded = call float @llvm.minnum.f32(float %part, float 0x3FEFFFFFE0000000)
  %nan = fcmp uno float %x, 0.0
  %r = select i1 %nan, float %x, float %bounded
  ret float %r
}
