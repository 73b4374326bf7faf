; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 -O3 %s -o -
; %more reuses the mask of %low after the loop that sets it, when the lanes that left early have lost their bits.
define i32 @counted(i32 %trips, i32 %start, i32 %limit, i32 %step) {
entry:
  br label %outer
outer:
  %i = phi i32 [ 0, %entry ], [ %next, %middle ], [ %next, %last ]
  %x = phi i32 [ %start, %entry ], [ %start, %middle ], [ %less, %last ]
  br label %inner
inner:
  %j = phi i32 [ 0, %outer ], [ %j.next, %inner ]
  %j.next = add i32 %j, 1
  %spins = icmp ult i32 %j, %trips
  br i1 %spins, label %inner, label %middle
middle:
  %next = add i32 %i, 1
  %small = icmp ult i32 %start, %step
  %low = icmp ult i32 %i, %limit
  %again = and i1 %small, %low
  br i1 %again, label %outer, label %last
last:
  %less = sub i32 %x, %step
  %more = icmp ult i32 %i, %limit
  br i1 %more, label %outer, label %exit
exit:
  ret i32 %less
}
