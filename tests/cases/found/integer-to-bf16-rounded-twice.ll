; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx906 %s -o -
; The conversion goes by way of f32, so 0xff7ffff0 is rounded up to a tie, and then up again.
define bfloat @converted(i32 %x) {
  %r = uitofp i32 %x to bfloat
  ret bfloat %r
}
