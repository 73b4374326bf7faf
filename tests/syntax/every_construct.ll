; One of each construct that LLVM 22 reads.
source_filename = "every construct.c"
target datalayout = "e-p:64:64-A5"
target triple = "amdgcn-amd-amdhsa"
module asm "first line
second; line"

%pair = type { i32, float }
%packed = type <{ i8, [2 x <4 x half>] }>
%"quoted name" = type opaque
%0 = type {}
%alias = type i32
%list = type { %list*, i8 addrspace(1)*, void (i32, ...)* }
$group = comdat any
$variable = comdat nodeduplicate
$"odd group" = comdat largest

@variable = internal thread_local(initialexec) unnamed_addr addrspace(1) externally_initialized global i32 7, section ".data", partition "p", comdat, align 4, !kind !0 #1
@external = external dso_local global [0 x i8], code_model "small", no_sanitize_address, align 1
@weak = extern_weak hidden global ptr
@0 = private constant [4 x i8] c"a;\22\00"
@"quoted global" = weak_odr dllexport global %pair { i32 -1, float 0x3FF0000000000000 }, comdat($"odd group")
@packed = global %packed <{ i8 u0xFF, [2 x <4 x half>] [<4 x half> splat (half 0xH3C00), <4 x half> <half 1.0, half -2.5e+00, half undef, half poison>] }>
@floats = global { bfloat, fp128, x86_fp80, ppc_fp128, double } { bfloat 0xR3F80, fp128 0xL00000000000000003FFF000000000000, x86_fp80 0xK3FFF8000000000000000, ppc_fp128 0xM3FF00000000000000000000000000000, double +1.e3 }
@empty = global { {}, [0 x i8], <{}> } { {} {}, [0 x i8] [], <{}> <{}> }
@table = appending global [2 x { i32, ptr }] [
  { i32, ptr } {
    i32 1,
    ptr getelementptr inbounds nuw inrange(-4, 8) (i8, ptr @external, i64 4)
  },
  { i32, ptr } zeroinitializer
]
@difference = global i32 trunc (i64 sub nsw (i64 ptrtoint (ptr dso_local_equivalent @callee to i64), i64 ptrtoaddr (ptr no_cfi @callee to i64)) to i32)
@lane = global i64 extractelement (<2 x i64> bitcast (i128 ptrtoint (ptr @0 to i128) to <2 x i64>), i32 0)
@signed = global ptr ptrauth (ptr @callee, i32 0, i64 1, ptr @weak)
@address = global ptr blockaddress(@branches, %second)
@first = global i1 true @second = global i1 false
@alias = weak alias i32, ptr addrspace(1) @variable, partition "p"
@cast_alias = alias i8, addrspacecast (ptr addrspace(1) @variable to ptr)
@indirect = ifunc void (), ptr @resolver

declare void @callee()
declare i32 @personality(...)
declare !kind !0 extern_weak cc 10 noundef range(i32 0, 64) i32 @ranged(ptr byval(%pair) align 8 %named, ptr noalias captures(address, ret: provenance) dereferenceable(4), float nofpclass(nan inf) "a"="b", ptr initializes((0, 4), (8, 12)) align(16)) addrspace(1) memory(argmem: read, inaccessiblemem: write) uwtable(sync) alignstack(8)
declare riscv_vls_cc(128) target("spirv.Image", float, 1, 0) @image(<vscale x 4 x i32>, x86_fp80) vscale_range(1,16)
declare ptr @allocate(i64) allockind("alloc,zeroed") allocsize(0)
declare void @takes_inalloca(ptr inalloca(i32))
declare i64 @llvm.read_register.i64(metadata)
declare float @llvm.experimental.constrained.fadd.f32(float, float, metadata, metadata)

define ptr @resolver() { ret ptr @callee }

define linkonce_odr protected amdgpu_gfx zeroext i8
@spread(i8 signext,
        <2 x ptr> %pointers,
        ...)
    local_unnamed_addr #0 section "text" comdat($group) align 16 gc "shadow-stack"
    prefix { i32, i8 } { i32 1, i8 2 } prologue i8 144 !kind !0
{
  %2 = add nuw nsw i8 %0,
           1
  %"3" =
     or disjoint i8 %2, s0x7
  add i8 %2, %"3"
  %9 = udiv exact i8 %3, 3 %last = freeze i8 %9 ret i8 %last
}

define void @values(ptr %p, <4 x float> %v, %pair %s, i64 %i) strictfp {
"entry block":
  %slot = alloca inalloca i32, i64 %i, align 4, addrspace(5), !kind !0
  %bare = alloca { i8, i8 }, addrspace(5)
  %a = load atomic volatile i32, ptr %p syncscope("agent") acquire, align 4, !range !{i32 0, i32 5}, !noundef !{}
  store atomic i32 %a, ptr %p release, align 4
  store volatile ptr
    getelementptr (i8, ptr @external, i64 1), ptr %p
    , align 8
  %b = cmpxchg weak volatile ptr %p, i32 %a, i32 0 syncscope("one-as") acq_rel monotonic, align 4
  %c = atomicrmw volatile sub ptr %p, i32 1 seq_cst
  %d = atomicrmw uinc_wrap ptr %p, i32 1 syncscope("workgroup") monotonic, align 4
  fence syncscope("wavefront") seq_cst
  %e = extractvalue { i32, i1 } %b, 1, !kind !0
  %f = insertvalue %pair %s, float 1.0, 1
  %g = shufflevector <4 x float> %v, <4 x float> poison, <2 x i32> <i32 0, i32 undef>
  %h = insertelement <4 x float> %v, float 0.0, i64 %i
  %j = fcmp fast true <4 x float> %v, %h
  %k = icmp samesign ult i32 %a, %c
  %l = select nnan <4 x i1> %j, <4 x float> %v, <4 x float> zeroinitializer
  %m = fneg reassoc nsz <4 x float> %l
  %n = getelementptr nusw [4 x i8], ptr %p, <2 x i64> zeroinitializer, i32 1
  %o = zext nneg i32 %a to i64
  %q = va_arg ptr %p, i32
  %r = getelementptr %list, %list* %p, i32 0, i32 1
  %t = call i64 @llvm.read_register.i64(metadata !{!"exec"})
  %u = notail call nnan float @llvm.experimental.constrained.fadd.f32(float 1.0, float 2.0, metadata !"round.dynamic", metadata !"fpexcept.strict") #2
  %w = tail call addrspace(0) i32 (...) @personality(i32 inreg 1) nounwind [ "deopt"(i32 %a, ptr null), "empty"() ]
  call void %p() /* an indirect
  call */ "key"="value"
  %x = call { i32, i32 } asm sideeffect alignstack inteldialect unwind "s_nop 0 ; a comment
    ret void
    s_nop 1", "=v,=s,~{memory}"()
  ret void
}

define void @forwards(ptr %p, ...) {
  musttail call void (ptr, ...) @forwards(ptr %p, ...)
  ret void
}

define i32 @branches(i32 %x, ptr %p) {
  switch i32 %x, label %first [
    i32 0, label %second
    i32 1, label %second i32 2, label %-odd.$name
  ], !kind !0
first: indirectbr ptr %p, [label %second, label %7]
second:
  %y = phi i32 [ 0, %0 ], [ 0, %0 ],
               [ %x, %first ], !kind !0
  callbr void asm "", "!i"()
      to label %7 [label %-odd.$name]
-odd.$name:
  unreachable
7:
  %sum = add i32 %x, %x
  br label %8
  ret i32 %sum
  uselistorder i32 %x, { 1, 0, 2, 3 }
}
uselistorder_bb @branches, %-odd.$name, { 1, 0 }

define void @unwinds() personality ptr @personality {
  invoke void @callee() #0
          to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 }
          cleanup
          catch ptr null
          filter [1 x ptr] [ptr @weak]
  resume { ptr, i32 } %caught
done:
  ret void
}

define void @funclets() personality ptr @personality {
  invoke void @callee() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %tidy
handler:
  %catch = catchpad within %switch [ptr null, i32 64]
  catchret from %catch to label %done
tidy:
  %cleanup = cleanuppad within none []
  cleanupret from %cleanup unwind to caller
done:
  ret void
}

define void @debugged(i32 %x) !dbg !5 {
    #dbg_value(i32 %x, !7, !DIExpression(DW_OP_plus_uconst, 3, DW_OP_stack_value), !9)
    #dbg_value(!DIArgList(i32 %x, i32 1), !7, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus), !9)
    #dbg_label(!10, !9)
  ret void, !dbg !DILocation(line: 2, scope: !5)
}

attributes #0 = { nounwind alignstack=4 "target-cpu"="gfx900" "flag" }
attributes #1 = { "bss-section"="b" }
attributes #2 = { strictfp
  memory(inaccessiblemem: readwrite) }

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!1}
!odd\20name = !{!0, !11, !12, !13, !14, !DIExpression()}
!0 = distinct !{!0, null, !"text", ptr @callee, !{}, float 1.0}
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = distinct !DICompileUnit(language: DW_LANG_C99, file: !3, isOptimized: false, emissionKind: FullDebug, nameTableKind: None)
!3 = !DIFile(filename: "a.c", directory: "/", checksumkind: CSK_MD5, checksum: "00000000000000000000000000000000")
!5 = distinct !DISubprogram(name: "debugged", scope: !3,
    type: !DISubroutineType(cc: DW_CC_normal, types: !{null}),
    flags: DIFlagPrototyped | DIFlagArtificial, spFlags: DISPFlagDefinition, unit: !2)
!7 = !DILocalVariable(name: "x", arg: 1, scope: !5, type: !8, align: 32)
!8 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!9 = !DILocation(line: 1, column: 2, scope: !5, inlinedAt: null)
!10 = !DILabel(scope: !5, name: "here", file: !3, line: 1)
!11 = !GenericDINode(tag: DW_TAG_entry_point, header: "h", operands: {!8, null, !"s"})
!12 = !GenericDINode(tag: 3, operands: {})
!13 = !DITemplateValueParameter(name: "N", type: !8, value: i32 -7)
!14 = !DISubrange(count: -1, lowerBound: !DIExpression(DW_OP_constu, 18446744073709551615))

^0 = module: (path: "a.o", hash: (0, 0, 0, 0, 0))
^1 = gv: (name: "resolver", summaries: (function: (module: ^0,
  flags: (linkage: external), insts: 1)))
^2 = flags: 8
^3 = blockcount: 0
