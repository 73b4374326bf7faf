; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 %s -o -
; Only the low 32 bits of each element reach the callee.
define internal i48 @first(<2 x i48> %pair) noinline {
  %r = extractelement <2 x i48> %pair, i32 0
  ret i48 %r
}

define i48 @through(i48 %x) {
  %pair = insertelement <2 x i48> zeroinitializer, i48 %x, i32 0
  %r = call i48 @first(<2 x i48> %pair)
  ret i48 %r
}
