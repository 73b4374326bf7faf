; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -global-isel %s -o -
; A mask and the sign extension under it fold into one SDWA operand, whose sign then fills the other half.
define <2 x i16> @scaled(<2 x i16> %a) {
  %both = call { <2 x i16>, <2 x i1> } @llvm.smul.with.overflow.v2i16(<2 x i16> %a, <2 x i16> <i16 1, i16 3>)
  %r = extractvalue { <2 x i16>, <2 x i1> } %both, 0
  ret <2 x i16> %r
}

declare { <2 x i16>, <2 x i1> } @llvm.smul.with.overflow.v2i16(<2 x i16>, <2 x i16>)
