; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 %s -o -
; The median of 0, 1 and a NaN is 0. It becomes a clamp, which in this mode lets the NaN through.
define float @median(float %x) "amdgpu-dx10-clamp"="false" {
  %m = call float @llvm.amdgcn.fmed3.f32(float 0.0, float 1.0, float %x)
  ret float %m
}

declare float @llvm.amdgcn.fmed3.f32(float, float, float)
