; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -mattr=+real-true16 -O0 %s -o -
; Each word reaches v_perm_b32 through v_mov_b16, so its high half is what the register held before.
define i64 @swapped(i64 %x) {
  %r = call i64 @llvm.bswap.i64(i64 %x)
  ret i64 %r
}
