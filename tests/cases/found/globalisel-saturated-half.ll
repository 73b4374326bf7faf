; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 -global-isel %s -o -
; The conversion is narrowed to 32 bits, and its signed result is then extended with zeros.
define i64 @saturated(half %x) {
  %r = call i64 @llvm.fptosi.sat.i64.f16(half %x)
  ret i64 %r
}
