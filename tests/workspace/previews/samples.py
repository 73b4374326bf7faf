SHADERS = """\
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=si-wqm %s -o -
---
name: first
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $vgpr0
    %a:vgpr_32 = COPY $vgpr0 ; größe
    %sum:vgpr_32 = V_ADD_U32_e32 11, %a, implicit $exec
    %quad:vgpr_32 = WQM %sum, implicit $exec
    $vgpr0 = COPY %quad
    SI_RETURN_TO_EPILOG $vgpr0
...
---
name: second
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $vgpr0
    %b:vgpr_32 = V_ADD_U32_e32 22, $vgpr0, implicit $exec
    %wide:vgpr_32 = WQM %b, implicit $exec
    $vgpr0 = COPY %wide
    SI_RETURN_TO_EPILOG $vgpr0
...
""".replace(
    "---\nname: first",
    """--- |
  define amdgpu_ps void @first() { ret void }
  define amdgpu_ps void @second() { ret void }
...
---
name: first""",
)

LOOP = """\
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s -o -
define amdgpu_ps float @quad(float %a, i32 %n) {
entry:
  %same = add i32 %n, 0 ; folds away
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = phi float [ %a, %entry ], [ %y, %loop ]
  %y = fmul float %x, %a
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %same
  br i1 %more, label %loop, label %exit
exit:
  %w = call float @llvm.amdgcn.wqm.f32(float %y)
  ret float %w
}

define i32 @other(i32 %n) {
  %twice = mul i32 %n, 2
  ret i32 %twice
}
"""

NARROW_BALLOT = """\
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s -o -
define amdgpu_cs i64 @vote(i1 %over) {
  %votes = call i32 @llvm.amdgcn.ballot.i32(i1 %over) ; größe
  %all = zext i32 %votes to i64
  ret i64 %all
}
"""


def unwaited(loads, *processors):
    runs = [
        f"# RUN: llc -mtriple=amdgcn -mcpu={cpu} -start-after=si-insert-waitcnts %s\n" for cpu in processors
    ]
    pair = """\
    $vgpr2 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 0, 0, implicit $exec
    $vgpr3 = V_MOV_B32_e32 $vgpr2, implicit $exec
"""
    head = "---\nname: f\nmachineFunctionInfo:\n  isEntryFunction: true\nbody: |\n  bb.0:\n"
    return "".join(runs) + head + pair * loads + "    S_ENDPGM 0\n...\n"
