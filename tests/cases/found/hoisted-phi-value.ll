; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 %s -o -
; A free instruction is hoisted out of one case of a switch, and the phi then gives that case another's value.
define i32 @pick(i32 %which, <4 x i32> %v) {
entry:
  switch i32 %which, label %other [
    i32 3, label %three
    i32 1, label %one
  ]
other:
  %a = extractelement <4 x i32> %v, i32 0
  br label %done
three:
  br label %done
one:
  %b = extractelement <4 x i32> %v, i32 1
  br label %done
done:
  %r = phi i32 [ %a, %other ], [ 7, %three ], [ %b, %one ]
  ret i32 %r
}
