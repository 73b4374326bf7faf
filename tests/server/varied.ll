; Its dumps have a frame object, a loop, inline assembly, a call, a bundle and source positions.
@lds = addrspace(3) global [4 x i32] poison
declare i32 @llvm.amdgcn.workitem.id.x()
declare void @ext(i32)
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n, <2 x i32> %v) #0 !dbg !3 {
entry:
  %a = alloca [8 x i32], addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%j, %loop]
  %g = getelementptr i32, ptr addrspace(5) %a, i32 %i
  store volatile i32 %i, ptr addrspace(5) %g, !dbg !4
  %x = call i32 asm sideeffect "v_mov_b32 $0, $1 ; c\0A s_nop 0", "=v,s,~{vcc}"(i32 %n), !srcloc !5
  call void asm "s_nop", ""()
  %j = add i32 %i, %x
  %c = icmp ult i32 %j, %id
  br i1 %c, label %loop, label %"way out"
"way out":
  %l = load i32, ptr addrspace(1) %p, !range !6
  store i32 %l, ptr addrspace(3) @lds
  call void @ext(i32 %l), !dbg !4
  ret void
}
attributes #0 = { nounwind "target-features"="+wavefrontsize64" }
!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "a.c", directory: "/")
!3 = distinct !DISubprogram(name: "k", unit: !1, file: !2, spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 3, scope: !3)
!5 = !{i32 1}
!6 = !{i32 0, i32 5}
