; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030 -global-isel %s -o -
; After init.exec.from.input the live mask is saved below s_wqm, so helper lanes stay on to the end.
define amdgpu_ps float @slope(i32 inreg %count, float %x, float %y) {
  call void @llvm.amdgcn.init.exec.from.input(i32 %count, i32 8)
  %d = fsub float %x, %y
  %r = call float @llvm.amdgcn.wqm.f32(float %d)
  ret float %r
}
