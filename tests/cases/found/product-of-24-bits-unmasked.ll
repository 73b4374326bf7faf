; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1010 %s -o -
; The masks go, as a 24-bit product needs none. Then the product becomes v_mad_u64_u32, which reads all 32 bits.
define i48 @product(i24 %a, i24 %b) {
  %x = zext i24 %a to i48
  %y = zext i24 %b to i48
  %p = mul i48 %x, %y
  %r = add i48 %p, 1
  ret i48 %r
}
