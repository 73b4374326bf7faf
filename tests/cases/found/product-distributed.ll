; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx906 %s -o -
; (x + 1) * y becomes x * y + y with no `reassoc` or `contract`. That rounds otherwise, and gives +0 for -0.
define float @scaled(float %x, float %y) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %sum = fadd ninf float %x, 1.0
  %r = fmul float %sum, %y
  ret float %r
}
