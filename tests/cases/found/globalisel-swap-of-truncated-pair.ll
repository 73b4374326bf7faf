; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -global-isel %s -o -
; The swap of a truncated pair is dropped.
define <2 x i16> @swapped(<2 x i32> %a, <2 x i16> %b) {
  %masked = and <2 x i32> %a, <i32 65280, i32 65280>
  %low = trunc <2 x i32> %masked to <2 x i16>
  %r = shufflevector <2 x i16> %low, <2 x i16> %b, <2 x i32> <i32 1, i32 0>
  ret <2 x i16> %r
}
