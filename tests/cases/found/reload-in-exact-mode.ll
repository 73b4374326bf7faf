; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 -O0 %s -o -
; A coordinate is reloaded after the switch to exact, so the helper lanes lack it.
define amdgpu_ps float @twice(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %u) {
  %first = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %u, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  call void @llvm.amdgcn.kill(i1 true)
  %second = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 2, float %u, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %r = fadd float %first, %second
  ret float %r
}

declare float @llvm.amdgcn.image.sample.1d.f32.f32(i32, float, <8 x i32>, <4 x i32>, i1, i32, i32)
declare void @llvm.amdgcn.kill(i1)
