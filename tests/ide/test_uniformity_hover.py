"""The hover on uniformity, through the real server."""

from tests.support.snippets import assembly, ir, mir

KERNEL = """
define amdgpu_kernel void @f(i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %first = call i32 @llvm.amdgcn.readfirstlane(i32 %id)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, %n
  %more = icmp ult i32 %next, %id
  br i1 %more, label %loop, label %out
out:
  store i32 %next, ptr addrspace(1) null
  ret void
}"""


async def test_ir_values(editor):
    file = editor.open(ir(KERNEL))
    assert "**Uniform**: it is passed in scalar registers" in await file.hover("%n")
    assert "one result for the whole wave" in await file.hover("%first")
    shown = await file.hover("%more")
    assert "**Divergent**" in shown
    assert f"`%id` on [line 4]({file.uri}#L4) is the work-item's own ID" in shown
    assert "Uniform" not in await file.hover("%loop")


async def test_a_value_is_uniform_in_its_loop_and_divergent_after_it(editor):
    file = editor.open(ir(KERNEL))
    assert "**Uniform**" in await file.hover("%next", 2)
    shown = await file.hover("%next", 3)
    assert "lanes leave in different iterations" in shown
    assert "`br` on [line 11]" in shown


async def test_virtual_registers(editor):
    file = editor.open(
        mir("""
        %in:vgpr_32 = COPY $vgpr0
        %sum:vgpr_32 = V_ADD_U32_e32 1, %in, implicit $exec
        %mask:sreg_64 = V_CMP_EQ_U32_e64 0, %sum, implicit $exec
        S_ENDPGM 0""")
    )
    assert "`%in` on [line 6]" in await file.hover("%sum", 1)
    assert "a mask with a bit for each lane" in await file.hover("%mask")


async def test_nothing_is_called_uniform_while_a_line_does_not_parse(editor):
    file = editor.open(ir(KERNEL.replace("workitem.id.x()", "workitem.id.x(")))
    assert "Uniform" not in await file.hover("%more")


async def test_other_targets_have_no_lanes(editor):
    file = editor.open('target triple = "x86_64"\ndefine i32 @f(i32 %a) {\n  ret i32 %a\n}\n')
    assert "Divergent" not in await file.hover("%a")


async def test_a_branch_says_whether_it_is_divergent_and_why(editor):
    file = editor.open(ir(KERNEL))
    shown = await file.hover("br i1")
    assert shown.startswith("**Divergent branch**")
    assert f"`%id` on [line 4]({file.uri}#L4) is the work-item's own ID" in shown
    assert "branch" not in await file.hover("br label")
    assert [hint.position.line for hint in await file.hints() if hint.label == "divergent"] == [10]
    file.replace("%next, %id", "%next, %first")
    assert (await file.hover("br i1")).startswith("**Uniform branch**")
    assert "divergent" not in [hint.label for hint in await file.hints()]


async def test_machine_branches(editor):
    file = editor.open(
        mir("""
        bb.0:
          S_CBRANCH_SCC1 %bb.2, implicit undef $scc
        bb.1:
          S_CBRANCH_EXECZ %bb.0, implicit $exec
          S_BRANCH %bb.2
        bb.2:
          S_ENDPGM 0""")
    )
    assert "**Uniform branch**" in await file.hover("S_CBRANCH_SCC1")
    assert "**Divergent branch**" in await file.hover("S_CBRANCH_EXECZ")
    marked = [hint.position.line for hint in await file.hints() if hint.label == "divergent"]
    assert marked == [file.at("EXECZ").line]


async def test_a_scalar_branch_in_assembly_is_uniform_though_it_does_not_name_its_condition(editor):
    body = """
        s_cmp_eq_u32 s0, 0
        s_cbranch_scc1 .Ljoin
        s_cmp_eq_u32 s1, 0
        .Ljoin:
        s_cbranch_scc0 .Lend
        v_cmp_eq_u32_e32 vcc, 0, v0
        s_cbranch_vccnz .Lend
        s_cbranch_execz .Lend
        v_mov_b32 v0, 0
        .Lend:
        s_endpgm"""
    file = editor.open(assembly(body), "amdgpu-asm", "file:///project/branches.amdgcn")
    assert "**Uniform branch**" in await file.hover("s_cbranch_vccnz")
    marked = [hint.position.line for hint in await file.hints() if hint.label == "divergent"]
    assert marked == [file.at("execz").line]
