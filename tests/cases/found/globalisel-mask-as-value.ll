; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 -mattr=-real-true16 -global-isel %s -o -
; A lane mask is an operand of v_or_b32, so each lane gets lane 0's bit.
define i1 @implies(i1 %a, i32 inreg %n) {
  %zero = icmp eq i32 %n, 0
  %r = select i1 %a, i1 %zero, i1 true
  ret i1 %r
}
