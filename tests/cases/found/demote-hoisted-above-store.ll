; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 %s -o -
; The demote is hoisted out of its loop, so a lane that it turns off loses the store that came before it.
define amdgpu_ps void @logged(ptr addrspace(8) inreg %log, i32 inreg %last, float %alpha) {
entry:
  %keeps = fcmp ogt float %alpha, 0.0
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %i, ptr addrspace(8) %log, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.wqm.demote(i1 %keeps)
  %next = add i32 %i, 1
  %again = icmp ult i32 %i, %last
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

declare void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32, ptr addrspace(8), i32, i32, i32)
declare void @llvm.amdgcn.wqm.demote(i1)
