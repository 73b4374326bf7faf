; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 %s -o -
; The conversion is done in 32 bits and then extended, so 2^62 gives 2^31 - 1.
define i64 @saturated(bfloat %x) {
  %r = call i64 @llvm.fptosi.sat.i64.bf16(bfloat %x)
  ret i64 %r
}

declare i64 @llvm.fptosi.sat.i64.bf16(bfloat)
