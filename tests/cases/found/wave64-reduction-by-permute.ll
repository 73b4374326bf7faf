; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -mattr=+wavefrontsize64 %s -o -
; The halves of the wave are joined with `ds_permute_b32`, which on GFX10 and GFX11 stays within each half.
define i32 @all(i32 %x) {
  %r = call i32 @llvm.amdgcn.wave.reduce.and.i32(i32 %x, i32 0)
  ret i32 %r
}
