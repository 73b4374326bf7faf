; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -O0 %s -o -
; A phi of `i1` is read after its loop, and the lanes that left early get the last iteration's bit.
define i1 @last(i1 %next, i1 %leaves) {
entry:
  br label %loop
loop:
  %flag = phi i1 [ false, %entry ], [ %next, %test ], [ false, %left ]
  %again = xor i1 %flag, true
  br i1 %leaves, label %right, label %test
test:
  br i1 %again, label %loop, label %left
left:
  br i1 false, label %loop, label %right
right:
  br i1 false, label %left, label %exit
exit:
  ret i1 %flag
}
