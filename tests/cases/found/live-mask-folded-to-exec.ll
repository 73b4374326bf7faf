; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030 %s -o -
; In a short entry block, the saved live mask is replaced by exec below s_wqm, so helper lanes stay on.
define amdgpu_ps void @shade(i32 inreg %n, float %u) {
  %w = call float @llvm.amdgcn.wqm.f32(float %u)
  call void @llvm.amdgcn.exp.f32(i32 0, i32 1, float %w, float poison, float poison, float poison, i1 true, i1 true)
  %skips = icmp eq i32 %n, 0
  br i1 %skips, label %done, label %rest

rest:
  call void @llvm.amdgcn.s.sleep(i32 1)
  br label %done

done:
  ret void
}

declare float @llvm.amdgcn.wqm.f32(float)
declare void @llvm.amdgcn.exp.f32(i32, i32, float, float, float, float, i1, i1)
declare void @llvm.amdgcn.s.sleep(i32)
