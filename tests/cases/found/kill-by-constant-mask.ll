; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 %s -o -
; A constant lane mask is folded into the kill, which takes any immediate but 0 for "keep all lanes".
define amdgpu_ps float @first_quad() {
  %stays = call i1 @llvm.amdgcn.inverse.ballot.i64(i64 15)
  call void @llvm.amdgcn.kill(i1 %stays)
  ret float 1.0
}
