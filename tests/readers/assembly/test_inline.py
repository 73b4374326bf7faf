import pytest

from amdgpu_ls.isa.target import make_target
from amdgpu_ls.machine.inline_asm import Role
from amdgpu_ls.machine.registers import EXEC, SCC, physical
from amdgpu_ls.model.ir.inline_asm import assembly_of
from tests.support.snippets import document, ir, mir


def instructions(text):
    opened = document(text)
    (section,) = opened.source.functions()
    return opened.context(section).function.instructions


def in_mir(*lines):
    return instructions(mir("\n".join(lines)))[-1].decoded


def in_ir(call, cpu="gfx900"):
    found = instructions(ir(f"define void @f(i32 %a, ptr addrspace(1) %p) {{\n  {call}\n  ret void\n}}"))[0]
    return assembly_of(found, make_target("amdgcn", cpu))


def shown(assembly):
    decoded = (each.decoded for each in assembly.statements)
    return [
        " ".join([each.name or "?", *(operand.spelling for operand in each.explicit)]) for each in decoded
    ]


def statements(*lines):
    return in_mir('INLINEASM &"{}", 1'.format("\\0A".join(lines))).assembly


@pytest.mark.parametrize(
    ("text", "machine"),
    [
        ("s_add_u32 s0, s1, 5", "$sgpr0 = S_ADD_U32 $sgpr1, 5, implicit-def $scc"),
        ("v_cmp_eq_u32 vcc, 0, v1", "V_CMP_EQ_U32_e32 0, $vgpr1, implicit-def $vcc, implicit $exec"),
        ("ds_read_b64 v[0:1], v2 offset:8", "$vgpr0_vgpr1 = DS_READ_B64_gfx9 $vgpr2, 8, 0, implicit $exec"),
        (
            "v_mov_b32 v0, v1 dst_sel:WORD_1",
            "$vgpr0 = V_MOV_B32_sdwa 0, $vgpr1, 0, 5, 2, 6, implicit $exec, implicit $vgpr0(tied-def 0)",
        ),
        ("s_mov_b32 s0, g@gotpcrel32@lo-4", "$sgpr0 = S_MOV_B32 target-flags(amdgpu-gotprel32-lo) @g - 4"),
    ],
)
def test_assembly_and_mir_decode_alike(text, machine):
    def facts(decoded):
        operands = [(each.name, each.value, each.offset, each.target_flag) for each in decoded.explicit]
        return decoded.opcode, operands, set(decoded.reads), set(decoded.writes)

    assert facts(statements(text).statements[0].decoded) == facts(in_mir(machine))


def test_only_code_is_a_statement():
    found = statements(
        "s_nop 0 ; s_nop 9", "// s_nop 9", "/* s_nop 9", "*/ .p2align 2", "n = 1 + 2", "top${:uid}: s_nop n",
        ".pushsection .rodata", ".long 1", ".popsection", ".long 0", ".macro s_trap x", "s_nop 9", ".endm", "s_trap 1",
    )  # fmt: skip
    assert shown(found) == ["S_NOP 0", "S_NOP 3", "?", "?"]
    assert [each.has_label for each in found.statements] == [False, True, False, False]


def test_what_a_conditional_holds_is_uncertain():
    found = statements(".set n, 1", ".if x", "s_nop n", ".set n, 2", ".endif", "s_nop n", "s_nop 4")
    assert shown(found) == ["S_NOP 1", "?", "S_NOP 4"]
    assert [each.is_certain for each in found.statements] == [False, True, True]


@pytest.mark.parametrize(
    "flags", [("1", "1835018", "9", "13", "12"), ("sideeffect", "regdef:SReg_32", "reguse", "imm", "clobber")]
)
def test_operand_groups_fill_the_placeholders(flags):
    line = 'INLINEASM &"s_add_u32 $0, $1, ${{2:n}}", {}, {}, def $sgpr0, {}, $vcc_hi, {}, 7, {}, implicit-def $scc'
    found = in_mir(line.format(*flags)).assembly
    assert shown(found) == ["S_ADD_U32 $sgpr0 $vcc_hi -7"]
    assert found.statements[0].references == {0: (0,), 1: (1,), 2: (2,)}
    assert found.declares_write(SCC)


def test_the_class_of_a_virtual_register_decides_the_opcode():
    asm = 'INLINEASM &"v_add_f32 $0, 1.0, -$1\\0Av_add_f32 $0, 1.0, $2", 1, 10, def %2:vgpr_32, 9, %0.sub1, 9, %1'
    found = in_mir("%0:sreg_64 = IMPLICIT_DEF", "%1:vgpr_32 = IMPLICIT_DEF", asm).assembly
    assert shown(found) == ["V_ADD_F32_e64 %2 0 1065353216 1 %0.sub1 0 0", "V_ADD_F32_e32 %2 1065353216 %1"]


def test_a_write_of_exec_counts_though_it_is_not_declared():
    assert in_mir('INLINEASM &"v_cmpx_eq_u32 vcc, 0, v0", 1').writes.overlaps(EXEC)
    assert not in_mir('INLINEASM &"s_mov_b64 s[0:1], exec", 1').writes.overlaps(EXEC)


def test_a_line_that_does_not_fit_still_tells_its_opcode_and_registers():
    (found,) = statements("s_add_u32 s[4:5], v7, unknown").statements
    assert (found.decoded.is_known, found.opcode.name) == (False, "S_ADD_U32")
    assert set(found.named) == {*physical("$sgpr4_sgpr5"), *physical("$vgpr7")}


def test_ir_constraints_and_types_fill_the_placeholders():
    text = "global_load_dwordx2 $0, $2, $3 offset:$4\\0As_not_b32 $1, $5"
    found = in_ir(
        f'%r = call {{ i64, i32 }} asm "{text}", "=&v,=s,v,s,n,{{s7}},~{{SCC}}"'
        "(i32 %a, ptr addrspace(1) %p, i32 16, i32 5)"
    )
    assert shown(found) == ["GLOBAL_LOAD_DWORDX2_SADDR %0 %3 %2 16 0", "S_NOT_B32 %1 $sgpr7"]
    assert [each.role for each in found.operands] == [Role.OUTPUT] * 2 + [Role.INPUT] * 4 + [Role.CLOBBER]
    assert found.declares_write(SCC)
    assert not found.declares_write(physical("$sgpr7"))
