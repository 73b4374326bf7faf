; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 %s -o -
; The compare is in a WWM region. The switch to exact follows that region's end, and overwrites SCC before the branch.
define amdgpu_ps float @counted(<8 x i32> inreg %img, <4 x i32> inreg %smp, float inreg %x, i32 inreg %mode, <4 x i32> inreg %log) {
entry:
  %texel = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float 0.0, <8 x i32> %img, <4 x i32> %smp, i1 false, i32 0, i32 0)
  call void @llvm.amdgcn.exp.f32(i32 1, i32 3, float %x, float %texel, float %x, float %x, i1 false, i1 true)
  %all = call float @llvm.amdgcn.set.inactive.f32(float %x, float 0.0)
  %own = call float @llvm.amdgcn.strict.wwm.f32(float %all)
  %counts = icmp ult i32 %mode, 2
  br i1 %counts, label %count, label %exit
count:
  call void @llvm.amdgcn.raw.buffer.store.i32(i32 1, <4 x i32> %log, i32 0, i32 0, i32 0)
  br label %exit
exit:
  ret float %own
}
