; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -mattr=-real-true16 -O0 %s -o -
; The two halves of a 16-bit product come from v_mad_i64_i32, whose halves have 32 bits.
define i16 @product(i16 %x, i16 %y) {
  %r = call i16 @llvm.smul.fix.sat.i16(i16 %x, i16 %y, i32 7)
  ret i16 %r
}
