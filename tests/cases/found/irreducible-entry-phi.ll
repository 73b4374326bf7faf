; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 %s -o -
; The phi of an entry of an irreducible cycle moves to the guard block, and no longer sees its edge from inside the cycle.
define i32 @counted(i1 %skips, i1 %again) {
entry:
  br i1 %skips, label %third, label %first
first:
  %a = phi i32 [ 0, %entry ], [ %b.next, %second ]
  %a.next = add i32 %a, 1
  br label %second
second:
  %b = phi i32 [ %a.next, %first ], [ %c.next, %third ]
  %b.low = icmp ult i32 %b, 3
  %back = and i1 %skips, %b.low
  %b.next = add i32 %b, 1
  br i1 %back, label %first, label %third
third:
  %c = phi i32 [ 0, %entry ], [ %b.next, %second ]
  %c.next = add i32 %c, 1
  %c.low = icmp ult i32 %c.next, 3
  %round = and i1 %again, %c.low
  br i1 %round, label %second, label %exit
exit:
  ret i32 %c
}
