; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 -O0 %s -o -
; Exec is switched to exact above the end of the loop, which then turns the helper lanes on again.
define amdgpu_ps float @looped(float %x, float %y) {
entry:
  %start = call float @llvm.amdgcn.wqm.f32(float %x)
  br label %loop
loop:
  %old = phi float [ %start, %entry ], [ 2.0, %loop ]
  %value = call float @llvm.amdgcn.wqm.f32(float %old)
  %again = fcmp olt float %value, 1.5
  br i1 %again, label %loop, label %exit
exit:
  ret float %y
}
