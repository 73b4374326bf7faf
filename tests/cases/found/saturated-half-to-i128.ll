; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 %s -o -
; Any finite half fits in 32 bits, so the conversion is done in those. An infinity then saturates at 32 bits.
define i128 @saturated(half %x) {
  %r = call i128 @llvm.fptosi.sat.i128.f16(half %x)
  ret i128 %r
}
