; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030 %s -o -
; This shader is right, but llc 22 saves its live mask too late, so the store also runs in helper lanes.
define amdgpu_ps float @refract(<8 x i32> inreg %image, <4 x i32> inreg %sampler, <4 x i32> inreg %log, float %u) {
  call void @llvm.amdgcn.init.exec(i64 5)
  %start = fmul float %u, 2.0
  %bend = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %start, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %bent = fadd float %u, %bend
  %texel = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %bent, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %colour = fmul float %texel, 0.5
  call void @llvm.amdgcn.raw.buffer.store.f32(float %colour, <4 x i32> %log, i32 0, i32 0, i32 0)
  ret float %colour
}
