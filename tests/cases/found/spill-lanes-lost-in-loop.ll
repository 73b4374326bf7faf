; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 -O0 %s -o -
; A second VGPR for spilt SGPRs is declared undefined in a loop header, so its lanes are not reloaded on the back edge.
define i32 @tangled(i1 %v4, i1 %v10, i32 %a0, i32 %a1, i32 %a2, i32 inreg %a3) {
entry:
  br label %b0
b0:
  %v3 = phi i32 [ 0, %entry ], [ %v13, %b2 ]
  %v5 = icmp sge i32 %a1, %a2
  br i1 %v5, label %b2, label %b4
b2:
  %v6 = phi i32 [ %v3, %b0 ], [ %v19, %b4 ], [ %v26, %b5 ]
  %v7 = phi i1 [ %v4, %b0 ], [ %v15, %b4 ], [ %v23, %b5 ]
  %v8 = xor i1 %v7, false
  %v11 = icmp ult i32 %v6, 3
  %v12 = and i1 %v10, %v11
  %v13 = add i32 %v6, 1
  br i1 %v12, label %b0, label %b4
b4:
  %v14 = phi i32 [ %v3, %b0 ], [ %v13, %b2 ]
  %v15 = phi i1 [ %v4, %b0 ], [ %v8, %b2 ]
  %v16 = icmp ult i32 %a3, 2
  %v17 = icmp ult i32 %v14, 3
  %v18 = and i1 %v16, %v17
  %v19 = add i32 %v14, 1
  br i1 %v18, label %b2, label %b5
b5:
  %v22 = icmp ult i32 %a2, %a0
  %v23 = xor i1 %v15, %v22
  %v24 = icmp ult i32 %v19, 3
  %v25 = and i1 %v15, %v24
  %v26 = add i32 %v19, 1
  br i1 %v25, label %b2, label %b6
b6:
  %v93 = select i1 %v23, i32 %a0, i32 3
  %v94 = select i1 %v23, i32 %v93, i32 524032
  ret i32 %v94
}
