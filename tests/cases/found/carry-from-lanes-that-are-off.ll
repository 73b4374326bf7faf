; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 %s -o -
; A scalar carry is whether any bit of a lane mask is set, and the mask has bits for lanes that are off.
define i32 @differ(i64 inreg %a, i64 inreg %b, i32 inreg %n) {
  %greater = icmp sgt i64 %a, %b
  %zero = icmp eq i32 %n, 0
  %both = xor i1 %greater, %zero
  %carry = zext i1 %both to i32
  %r = add i32 %n, %carry
  ret i32 %r
}
