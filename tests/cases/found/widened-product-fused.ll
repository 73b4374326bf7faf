; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -global-isel %s -o -
; GlobalISel fuses a half product into v_mad_mix with no contract flag, which skips its rounding.
define float @accumulate(half %x, half %y, float %sum) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %p = fmul half %x, %y
  %w = fpext half %p to float
  %r = fadd float %w, %sum
  ret float %r
}
