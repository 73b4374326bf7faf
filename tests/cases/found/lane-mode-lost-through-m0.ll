; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 %s -o -
; The lane goes to v_writelane in m0. The need for whole quads stops there, so the vote counts no helper lane.
define amdgpu_ps float @marked(float inreg %mark, float %x) {
  %lanes = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  %count = call i64 @llvm.ctpop.i64(i64 %lanes)
  %narrow = trunc i64 %count to i32
  %lane = sub i32 %narrow, 1
  %written = call float @llvm.amdgcn.writelane.f32(float %mark, i32 %lane, float %x)
  %r = call float @llvm.amdgcn.strict.wqm.f32(float %written)
  ret float %r
}

declare i64 @llvm.amdgcn.ballot.i64(i1)
declare i64 @llvm.ctpop.i64(i64)
declare float @llvm.amdgcn.writelane.f32(float, i32, float)
declare float @llvm.amdgcn.strict.wqm.f32(float)
