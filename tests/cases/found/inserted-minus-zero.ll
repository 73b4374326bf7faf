; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 %s -o -
; -0 is taken for a half with no bit set.
define <2 x half> @padded(<2 x half> %a) {
  %r = insertelement <2 x half> %a, half 0xH8000, i32 0
  ret <2 x half> %r
}
