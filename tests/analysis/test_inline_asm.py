import pytest

from amdgpu_ls.analysis.inline_asm import Role, named_registers, read_assembly, read_instructions
from tests.support.snippets import document, ir, mir


def assembly_in(text):
    opened = document(text)
    (section,) = opened.source.functions()
    return next(filter(None, map(read_assembly, opened.context(section).function.instructions)))


@pytest.mark.parametrize(
    ("text", "opcodes"),
    [
        ("S_LSHL_B32 s0, s1, 2", ["S_LSHL_B32"]),
        ("s_and_not1_b32 s0, s1, s2\n\ts_add_co_u32 s0, s0, 1", ["S_ANDN2_B32", "S_ADD_U32"]),
        ("v_add_nc_u32_e32 v0, v1, v2", ["V_ADD_U32_e64"]),
        ("v_mov_b32_dpp v0, v1 row_shr:1", ["V_MOV_B32_dpp"]),
        ("v_dual_mov_b32 v0, v1 :: v_dual_add_f32 v1, v2, v3", ["V_MOV_B32_e64", "V_ADD_F32_e64"]),
        ("s_nop 0 ; s_add_u32 s0, s0, 1\n// s_not_b32 s0, s0\n/* s_cmp_eq_u32\n*/", ["S_NOP"]),
        ("top${:uid}: s_mov_b32 s0, 0\n.long 0\nmy_macro 1\ns_abs_i32 = 4", ["S_MOV_B32", "", ""]),
    ],
)
def test_mnemonics_become_opcodes(text, opcodes):
    assert [each.opcode.name for each in read_instructions(text)] == opcodes


def test_labels_and_conditional_assembly():
    found = read_instructions("a:\ns_nop 0\n.if 0\ns_nop 1\n.endif\ns_waitcnt vmcnt(0) lgkmcnt(0)")
    real = [(each.has_label, each.is_certain, each.operands) for each in found if each.opcode.name]
    assert real == [(True, True, ("0",)), (False, False, ("1",)), (False, True, ("vmcnt(0)", "lgkmcnt(0)"))]


def test_register_spellings():
    assert named_registers("s[4:5]") == (("$sgpr4", 3), ("$sgpr5", 3))
    assert named_registers("-|v3.h|") == (("$vgpr3", 2),)
    assert named_registers("VCC") == (("$vcc_lo", 3), ("$vcc_hi", 3))
    assert named_registers("offset:4") == named_registers("off") == ()


def test_ir_constraints():
    body = 'call i32 asm "s_add_u32 $0, $1, ${2:x}\\0As_nop 0", "=&s,0,{s7},~{SCC}"(i32 %a, i32 5)'
    found = assembly_in(ir(f"define i32 @f(i32 %a) {{\n  %r = {body}\n  ret i32 %r\n}}"))
    assert [each.role for each in found.operands] == [Role.OUTPUT, Role.INPUT, Role.INPUT, Role.CLOBBER]
    assert (found.operands[1].tied_to, found.operands[1].value.name) == (0, "a")
    assert found.parts(found.instructions[0].operands[2]) == (("$sgpr7", 3),)
    assert found.declares_write("$scc")
    assert not found.declares_write("$sgpr7")


@pytest.mark.parametrize(
    "flags", [("1", "1835018", "9", "12"), ("sideeffect", "regdef:SReg_32", "reguse", "clobber")]
)
def test_mir_groups(flags):
    line = 'INLINEASM &"s_not_b32 $0, $1", {}, {}, def $sgpr0, {}, $sgpr1, {}, implicit-def $scc'.format(
        *flags
    )
    found = assembly_in(mir(line))
    assert [found.parts(word) for word in found.instructions[0].operands] == [
        (("$sgpr0", 3),),
        (("$sgpr1", 3),),
    ]
    assert found.operands[0].constraint == "SReg_32"
    assert found.declares_write("$scc")
