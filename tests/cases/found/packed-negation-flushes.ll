; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 %s -o -
; `fneg` only flips a bit, but becomes an addition, which flushes a denormal.
define <2 x float> @negated(<2 x float> %a) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %r = fneg <2 x float> %a
  ret <2 x float> %r
}
