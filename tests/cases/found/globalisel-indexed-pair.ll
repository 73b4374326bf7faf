; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030 -global-isel %s -o -
; m0 gets the index of the element, but by the ISA manual s_movrels_b64 counts words. So does s_movreld_b64.
define amdgpu_cs i64 @picked(<16 x i64> inreg %v, i32 inreg %n) {
  %index = and i32 %n, 14
  %r = extractelement <16 x i64> %v, i32 %index
  ret i64 %r
}
