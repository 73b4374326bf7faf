; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 %s -o -
; A uniform loop counts in a VGPR. A kill above it turns off all the lanes of its branch, and then it never ends.
define amdgpu_ps float @spins(ptr addrspace(8) inreg %log, i32 %key) {
entry:
  switch i32 %key, label %kill [ i32 3, label %exit
                                 i32 1, label %store ]
kill:
  call void @llvm.amdgcn.kill(i1 false)
  br label %loop
loop:
  %i = phi i32 [ 0, %kill ], [ %next, %loop ]
  %next = add i32 %i, 1
  %again = icmp ult i32 %i, 1
  br i1 %again, label %loop, label %exit
store:
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 7, ptr addrspace(8) %log, i32 0, i32 0, i32 0)
  br label %exit
exit:
  ret float 1.0
}

declare void @llvm.amdgcn.kill(i1)
declare void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32, ptr addrspace(8), i32, i32, i32)
