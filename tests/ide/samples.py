"""Two small valid files that hold every kind of name."""

IR = """\
target triple = "amdgcn-amd-amdhsa"
%pair = type { i32, float }
$table = comdat any
@table = addrspace(1) global %pair zeroinitializer, comdat
@target = addrspace(1) global ptr blockaddress(@sum, %loop)

declare i32 @llvm.amdgcn.workitem.id.x()

define i32 @sum(i32 %count, ptr addrspace(1) %"größe 𝛼") #0 {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x(), !range !0
  %pair = load %pair, ptr addrspace(1) %"größe 𝛼", !note !0
  %field = extractvalue %pair %pair, 1
  %scaled = fmul float %field, 0x3FB99999A0000000
  br label %loop

loop:
  ; CHECK: %index
  ; CHECK: %next
  %index = phi i32 [ %lane, %entry ], [ %next, %loop ]
  %next = add i32 %index, 1
  %done = icmp eq i32 %next, %count
  br i1 %done, label %exit, label %loop

exit:
  ret i32 %next
}

define i32 @numbered(i32 noundef, i32 %1) #0 {
  call i32 @sum(i32 %0, ptr addrspace(1) @table)
  br label %4
4:
  %5 = phi i32 [ %3, %2 ]
  %next = add i32 %5, %1
  ret i32 %next
}

attributes #0 = { nounwind }
!0 = !{i32 0, i32 64}
"""

MIR = """\
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=none %s -o - | FileCheck %s
--- |
  @lds = addrspace(3) global i32 poison
  define void @main(ptr addrspace(1) %out) {
  entry:
    %slot = alloca i32, addrspace(5)
    br label %body
  body:
    br label %0
  0:
    ret void
  }
...
---
name: main
tracksRegLiveness: true
registers:
  - { id: 0, class: vgpr_32 }
  - { id: 1, class: vreg_64 }
  - { id: 2, class: sreg_32 }
liveins:
  - { reg: '$vgpr0', virtual-reg: '%0' }
stack:
  - { id: 0, name: slot, size: 4, alignment: 4 }
body: |
  bb.0.entry:
    successors: %bb.1.body, %bb.2
    liveins: $vgpr0, $sgpr0_sgpr1
    %0 = COPY $vgpr0
    undef %1.sub0 = V_MOV_B32_e32 %stack.0.slot, implicit $exec
    %1.sub1 = V_MOV_B32_e32 1065353216, implicit $exec
    %2 = S_MOV_B32 target-flags(amdgpu-abs32-lo) @lds
    $sgpr2_sgpr3 = S_MOV_B64 $sgpr0_sgpr1
    S_CMP_EQ_U32 %2, 0, implicit-def $scc
    S_CBRANCH_SCC1 %bb.2, implicit $scc

  bb.1.body:
    liveins: $sgpr2_sgpr3
    $sgpr3 = S_MOV_B32 7
    %sum:vgpr_32 = V_ADD_F32_e64 1, %0, 0, %0, 0, 0, implicit $mode, implicit $exec
    GLOBAL_STORE_DWORD %1, %sum, 16, 1, implicit $exec :: (store (s32) into %ir.out, addrspace 1)

  bb.2 (%ir-block.0):
    liveins: $sgpr2_sgpr3
    ; CHECK: S_WAITCNT 49279
    S_WAITCNT 3953
    S_NOP 0, implicit $sgpr3, implicit $sgpr2
    S_ENDPGM 0
...
"""

ASSEMBLY = """\
	.amdgcn_target "amdgcn-amd-amdhsa--gfx1030"
	.set sum, 4
	.type	shade,@function
shade:                                  ; @shade
	.file	1 "src" "shade.hlsl"
	.loc	1 7 3                           ; shade.hlsl:7:3 @[ shade.hlsl:20:1 ]
	s_mov_b32 s12, exec_lo
	s_wqm_b32 exec_lo, exec_lo
	global_load_dwordx2 v[2:3], v[0:1], off
	v_mov_b32_e32 v[sum], 0x3fb8aa3b
.LBB0_1:
	s_waitcnt 0x3f70
	v_add_f32_e64 v[sum], -v3, v4
	s_cbranch_scc1 .LBB0_1
	s_and_b32 exec_lo, exec_lo, s12
	image_sample v[0:3], v[4:5], s[0:7], s[8:11] dmask:0xf dim:SQ_RSRC_IMG_2D
	s_waitcnt vmcnt(0)
	exp mrt0 v0, v1, v2, v3 done vm
	s_endpgm
.Lfunc_end0:
	.size	shade, .Lfunc_end0-shade
"""
