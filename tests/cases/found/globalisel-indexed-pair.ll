; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030 -global-isel %s -o -
; s_movreld_b64 counts words, but m0 gets the index of the element.
define amdgpu_cs i64 @inserted(<16 x i64> inreg %v, i64 inreg %x, i32 inreg %n) {
  %index = and i32 %n, 15
  %new = insertelement <16 x i64> %v, i64 %x, i32 %index
  %r = extractelement <16 x i64> %new, i32 2
  ret i64 %r
}
