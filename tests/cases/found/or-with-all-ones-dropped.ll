; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -global-isel %s -o -
; `x | -1` is folded to a move, of x and not of -1.
define <2 x i32> @set(<2 x i32> %x) {
  %r = or <2 x i32> %x, <i32 1, i32 -1>
  ret <2 x i32> %r
}
