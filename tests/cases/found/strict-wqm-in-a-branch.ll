; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 %s -o -
; Whole quads write a register in one arm of a branch, while the lanes of the other arm still need what it holds.
define amdgpu_ps float @either(ptr addrspace(8) inreg %log, i32 %a, float %b, i32 %which) {
entry:
  %logs = icmp ne i32 %which, 0
  br i1 %logs, label %store, label %quads
store:
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %a, ptr addrspace(8) %log, i32 0, i32 0, i32 0)
  br label %join
quads:
  %next = add i32 %a, 1
  %whole = call i32 @llvm.amdgcn.strict.wqm.i32(i32 %next)
  %cast = bitcast i32 %whole to float
  br label %join
join:
  %r = phi float [ %b, %store ], [ %cast, %quads ]
  ret float %r
}
