; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 %s -o -
; The select becomes a 32-bit v_ffbh_u32 of the widened byte, which counts 24 zeros too many.
define i8 @leading(i8 %x) {
  %count = call i8 @llvm.ctlz.i8(i8 %x, i1 false)
  %none = icmp eq i8 %x, 0
  %r = select i1 %none, i8 -1, i8 %count
  ret i8 %r
}
