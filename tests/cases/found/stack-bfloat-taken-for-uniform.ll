; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 -mattr=-real-true16 %s -o -
; A bfloat argument on the stack is loaded into a high half, and what uses it is selected as uniform: all lanes get the first's.
define bfloat @square(<16 x i32> %a, <16 x i32> %b, bfloat %x) {
  %r = fmul bfloat %x, %x
  ret bfloat %r
}
