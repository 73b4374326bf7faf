; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx906 %s -o -
; (x + 1) * y becomes fma(x, y, y) with no nsz, so -0 comes out as +0.
define float @scaled(float %x, float %y) {
  %s = fadd ninf contract float %x, 1.0
  %p = fmul ninf contract float %s, %y
  ret float %p
}
