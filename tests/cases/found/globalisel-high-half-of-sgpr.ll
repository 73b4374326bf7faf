; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 -mattr=+real-true16 -global-isel %s -o -
; With true16, the second element of a vector in an SGPR is read from its low half.
define <2 x float> @widened(<2 x half> inreg %x) {
  %r = fpext <2 x half> %x to <2 x float>
  ret <2 x float> %r
}
