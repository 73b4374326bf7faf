; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 %s -o -
; The negation moves into an operand, but a legacy product with zero is always +0.
define float @negated_product(float %x, float %y) {
  %p = call float @llvm.amdgcn.fmul.legacy(float %x, float %y)
  %n = fneg float %p
  ret float %n
}
