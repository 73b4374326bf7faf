; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 %s -o -
; The predicate `one` of llvm.amdgcn.fcmp is selected as v_cmp_neq, which also holds for a NaN.
define i64 @nonzero_lanes(float %x) {
  %lanes = call i64 @llvm.amdgcn.fcmp.i64.f32(float %x, float 0.0, i32 6)
  ret i64 %lanes
}
