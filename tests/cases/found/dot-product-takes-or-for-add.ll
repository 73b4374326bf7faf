; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 %s -o -
; The combine that makes v_dot4 of a sum of byte products takes an `or` for an `add`, though its operands share bits.
define i8 @odd_sum(i8 %a, i8 %b, i8 %c) {
  %first = mul i8 %a, %b
  %odd = or i8 %first, 1
  %second = mul i8 %c, %c
  %sum = add i8 %second, %odd
  ret i8 %sum
}
