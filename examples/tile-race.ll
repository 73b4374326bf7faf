; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 %s -o -
; Each row is reversed through LDS. A fast wave may refill the tile while a slow one still reads it.
@tile = addrspace(3) global [256 x float] poison

define amdgpu_kernel void @reverse_rows(ptr addrspace(1) %data, i32 %rows) #0 {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %other = sub i32 255, %id
  %mine = getelementptr float, ptr addrspace(3) @tile, i32 %id
  %theirs = getelementptr float, ptr addrspace(3) @tile, i32 %other
  br label %loop

loop:
  %row = phi i32 [ 0, %entry ], [ %next, %loop ]
  %cell = getelementptr [256 x float], ptr addrspace(1) %data, i32 %row, i32 %id
  %old = load float, ptr addrspace(1) %cell
  store float %old, ptr addrspace(3) %mine
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %new = load float, ptr addrspace(3) %theirs
  store float %new, ptr addrspace(1) %cell
  %next = add i32 %row, 1
  %again = icmp slt i32 %next, %rows
  br i1 %again, label %loop, label %done

done:
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="256,256" }
