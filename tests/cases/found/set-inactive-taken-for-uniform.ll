; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030 %s -o -
; `set.inactive` of two uniform values counts as uniform, so the whole wave gets lane 0's, also where that lane is off.
define amdgpu_ps float @marked(i32 inreg %a) {
  %all = call i32 @llvm.amdgcn.set.inactive.i32(i32 %a, i32 0)
  %next = add i32 %all, 1
  %own = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %next)
  switch i32 %own, label %drop [ i32 4, label %keep
                                 i32 0, label %keep ]
drop:
  call void @llvm.amdgcn.wqm.demote(i1 false)
  br label %keep
keep:
  ret float 1.0
}

declare i32 @llvm.amdgcn.set.inactive.i32(i32, i32)
declare i32 @llvm.amdgcn.strict.wwm.i32(i32)
declare void @llvm.amdgcn.wqm.demote(i1)
