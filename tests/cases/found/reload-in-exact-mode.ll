; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1200 -O0 %s -o -
; A coordinate is reloaded between the switch to exact and the switch back, so the helper lanes lack it.
define amdgpu_ps float @late(ptr addrspace(8) inreg %log, <8 x i32> inreg %image, <4 x i32> inreg %sampler, float %u) {
entry:
  %again = icmp eq i32 0, 1
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 0, ptr addrspace(8) %log, i32 0, i32 0, i32 0)
  br label %loop
loop:
  br i1 %again, label %loop, label %next
next:
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 1, ptr addrspace(8) %log, i32 0, i32 0, i32 0)
  %first = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %u, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %second = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %first, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret float %second
}
