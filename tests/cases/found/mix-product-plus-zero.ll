; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 %s -o -
; A narrowed product becomes v_fma_mixlo_f16 with +0 added, so a product of -0 gives +0.
define half @narrow_product(float %x, float %y) {
  %p = fmul float %x, %y
  %h = fptrunc float %p to half
  ret half %h
}
