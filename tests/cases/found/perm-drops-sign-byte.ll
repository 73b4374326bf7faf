; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 %s -o -
; The sign bytes of an extended byte are taken for zeros when the or becomes v_perm_b32.
define i32 @packed(i64 %x, i16 %y) {
  %low = zext i16 %y to i32
  %moved = lshr i64 %x, 24
  %byte = trunc i64 %moved to i8
  %signed = sext i8 %byte to i32
  %middle = shl i32 %signed, 16
  %top = shl i32 %low, 24
  %part = or i32 %low, %middle
  %r = or i32 %part, %top
  ret i32 %r
}
