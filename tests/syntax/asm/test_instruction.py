import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from amdgpu_ls.isa.mnemonics import dpp_pseudo
from amdgpu_ls.isa.registers import Register
from amdgpu_ls.isa.target import make_target
from amdgpu_ls.syntax.asm.instruction import AsmInstruction, read_instruction
from amdgpu_ls.syntax.asm.values import Symbol
from tools import assembly
from tools.corpus import codegen_tests


def target(name):
    cpu, _, wave = name.partition("/")
    return make_target("amdgcn", cpu or None, f"+wavefrontsize{wave}" if wave else "")


def as_mir(text, cpu):
    read = read_instruction(text, target(cpu))
    assert isinstance(read, AsmInstruction), read
    values = (each.name if isinstance(each, Register) else str(each) for each in read.operands)
    return " ".join([read.opcode.name, *values])


def rows(table):
    return [
        tuple(cell.strip() for cell in line.split(" | ", 1)[:1] + line.split(" | ", 1)[1].split(" => "))
        for line in table.strip().splitlines()
    ]


READINGS = rows("""
gfx900 | v_add_f32 v0, 1.0, v1 => V_ADD_F32_e32 vgpr0 1065353216 vgpr1
gfx900 | V_ADD_F32 v0 v1 s2 => V_ADD_F32_e64 vgpr0 0 vgpr1 0 sgpr2 0 0
gfx900 | v_add_f32 v0, -| v1 |, neg(0.5) div:2 clamp => V_ADD_F32_e64 vgpr0 3 vgpr1 1 1056964608 1 3
gfx900 | v_add_f32 v0, neg(1.0), v1 => V_ADD_F32_e32 vgpr0 -1082130432 vgpr1
gfx900 | v_add_f16 v0, -2.0, v1 => V_ADD_F16_e32 vgpr0 -16384 vgpr1
gfx900 | v_rcp_f64 v[0:1], 0x40080000 => V_RCP_F64_e32 vgpr0_vgpr1 4613937818241073152
gfx900 | v_cmp_lt_i64 vcc, 0xffffff00, v[0:1] => V_CMP_LT_I64_e32 -256 vgpr0_vgpr1
gfx900 | s_mov_b64 [s2, s3], -256 => S_MOV_B64 sgpr2_sgpr3 4294967040
gfx900 | s_mov_b32 s[1 + 1], 2 + 3 * 4 | 1 => S_MOV_B32 sgpr2 15
gfx900 | s_movk_i32 s0, 0xfffe => S_MOVK_I32 sgpr0 -2
gfx900 | s_mov_b32 s0, scc => S_MOV_B32 sgpr0 src_scc
gfx900 | v_cmp_eq_u32 v0, v1 => V_CMP_EQ_U32_e32 vgpr0 vgpr1
gfx803 | v_add_u32 v0, vcc, v1, v2 => V_ADD_CO_U32_e32 vgpr0 vgpr1 vgpr2
gfx1030 | v_add_nc_u32 v0, v1, v2 => V_ADD_U32_e32 vgpr0 vgpr1 vgpr2
gfx1030/64 | v_add_co_u32 v0, null, v1, v2 => V_ADD_CO_U32_e64 vgpr0 sgpr_null64 vgpr1 vgpr2 0
gfx900 | v_mac_f32 v0, v1, v2 => V_MAC_F32_e32 vgpr0 vgpr1 vgpr2 vgpr0
gfx900 | v_swap_b32 v0, v1 => V_SWAP_B32 vgpr0 vgpr1 vgpr1 vgpr0
gfx900 | v_ldexp_f16 v0, v1, sext(v2) src1_sel:BYTE_0 => V_LDEXP_F16_sdwa vgpr0 0 vgpr1 16 vgpr2 0 0 6 2 6 0
gfx900 | v_mov_b32 v0, sext(v1) src0_sel:BYTE_1 => V_MOV_B32_sdwa vgpr0 16 vgpr1 0 6 2 1
gfx900 | v_mov_b32 v0, v1 bound_ctrl:0 row_shr:1 => V_MOV_B32_dpp vgpr0 vgpr0 vgpr1 273 15 15 1
gfx1100 | v_mov_b32 v0, v1 row_mirror bound_ctrl:0 fi:0 => V_MOV_B32_dpp vgpr0 vgpr0 vgpr1 320 15 15 0
gfx1030 | v_mov_b32 v0, v1 dpp8:[1,0,0,0,0,0,0,0] => V_MOV_B32_dpp8_gfx10 vgpr0 vgpr0 vgpr1 1 233
gfx900 | v_pk_add_f16 v0, v1, v2 op_sel:[1,0] neg_hi:[0,1] => V_PK_ADD_F16 vgpr0 12 vgpr1 10 vgpr2 0 0 0 0 0
gfx1100 | v_add_f16 v0.h, v1.l, v2.h => V_ADD_F16_t16_e32 vgpr0_hi16 vgpr1_lo16 vgpr2_hi16
gfx1100 | v_add_f16 v0, v1, v2 => V_ADD_F16_fake16_e32 vgpr0 vgpr1 vgpr2
gfx1100 | v_ceil_f16_e64 v0.h, v1.h op_sel:[1,1] => V_CEIL_F16_t16_e64 vgpr0_hi16 0 vgpr1_hi16 0 0 0
gfx942 | v_accvgpr_read_b32 v0, a16 => V_ACCVGPR_READ_B32_e64 vgpr0 agpr16
gfx900 | s_load_dword s0, s[2:3] glc => S_LOAD_DWORD_IMM sgpr0 sgpr2_sgpr3 0 1
gfx700 | s_load_dword s0, s[2:3], 0x100 => S_LOAD_DWORD_IMM_ci sgpr0 sgpr2_sgpr3 256 0
gfx1100 | global_load_dword v0, v1, s[2:3] offset: -4 => GLOBAL_LOAD_DWORD_SADDR vgpr0 sgpr2_sgpr3 vgpr1 -4 0
gfx942 | global_atomic_add v0, v[2:3], v1, off sc1 sc0 => GLOBAL_ATOMIC_ADD_RTN vgpr0 vgpr2_vgpr3 vgpr1 0 17
gfx1200 | flat_store_b32 v[0:1], v2 scope:SCOPE_SYS th:TH_STORE_NT => FLAT_STORE_DWORD vgpr0_vgpr1 vgpr2 0 25
gfx803 | ds_read_b32 v0, v1 => DS_READ_B32 vgpr0 vgpr1 0 0
gfx900 | ds_read_b32 v0, v1 => DS_READ_B32_gfx9 vgpr0 vgpr1 0 0
gfx900 | ds_read_b32 v0, v1 gds => DS_READ_B32 vgpr0 vgpr1 0 1
gfx900 | ds_swizzle_b32 v0, v1 offset:swizzle(SWAP, 2) => DS_SWIZZLE_B32 vgpr0 vgpr1 2079 0
gfx900 | exp pos0 v0, v0, off, off done compr => EXP_DONE 12 vgpr0 None None None 0 1 3
gfx900 | s_waitcnt vmcnt(0) & lgkmcnt(1) => S_WAITCNT 368
gfx1100 | s_waitcnt lgkmcnt(1), vmcnt(0) => S_WAITCNT 23
 | s_waitcnt lgkmcnt(1) => S_WAITCNT .Lgkmcnt_1
 | ds_load_b32 v0, v1 => DS_READ_B32_gfx9 vgpr0 vgpr1 0 0
gfx1200 | s_wait_alu depctr_sa_sdst(0) => S_WAITCNT_DEPCTR 65438
gfx1100 | s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) => S_DELAY_ALU 17
gfx1200 | s_getreg_b32 s0, hwreg(HW_REG_MODE, 4, 2) => S_GETREG_B32 sgpr0 2305
gfx900 | s_sendmsg sendmsg(MSG_GS, GS_OP_EMIT, 1) => S_SENDMSG 290
gfx900 | s_branch 65533 => S_BRANCH -3
""")


@pytest.mark.parametrize(("cpu", "text", "expected"), READINGS)
def test_an_instruction_is_read_as_mir_has_it(cpu, text, expected):
    assert as_mir(text, cpu) == expected


@pytest.mark.llvm
def test_llvm_mc_reads_those_instructions_alike():
    for cpu in {cpu for cpu, _, _ in READINGS} - {""}:
        lines = [
            text for each, text, _ in READINGS if each == cpu and "v0.h" not in text and "i64" not in text
        ]
        lines = [text for text in lines if cpu != "gfx1100" or "f16" not in text]
        for text, theirs in zip(lines, assembly.assembled(lines, target(cpu)), strict=True):
            ours = read_instruction(text, target(cpu))
            # Unlike people, it wants modifiers in one order.
            assert theirs or " div:2 clamp" in text or "bound_ctrl:0 row_shr" in text or "SYS th" in text, (
                text
            )
            assert not theirs or not list(assembly.differences_from_assembler(ours, theirs)), text


@pytest.mark.parametrize(
    ("cpu", "text", "name"),
    rows("""
gfx900 | buffer_load_dword v0, v1, s[0:3], 0 offen => BUFFER_LOAD_DWORD_OFFEN
gfx1200 | buffer_load_b32 v0, v[1:2], s[0:3], null offen idxen => BUFFER_LOAD_DWORD_VBUFFER_BOTHEN
gfx942 | buffer_load_dword v1, s[0:3], 0 offen lds => BUFFER_LOAD_DWORD_LDS_OFFEN
gfx900 | buffer_atomic_add v0, off, s[0:3], 0 => BUFFER_ATOMIC_ADD_OFFSET
gfx900 | buffer_atomic_add v0, off, s[0:3], 0 glc => BUFFER_ATOMIC_ADD_OFFSET_RTN
gfx900 | tbuffer_load_format_x v0, off, s[0:3], dfmt:4, nfmt:7, s4 => TBUFFER_LOAD_FORMAT_X_OFFSET
gfx900 | image_sample v[0:3], v[4:5], s[0:7], s[8:11] dmask:0xf a16 => IMAGE_SAMPLE_V4_V2
gfx1030 | image_sample v0, [v4, v5], s[0:7], s[8:11] dmask:1 dim:2D => IMAGE_SAMPLE_V1_V2_nsa_gfx10
gfx1030 | image_atomic_add v0, v1, s[0:7] dmask:1 dim:1D => IMAGE_ATOMIC_ADD_NORTN_V1_V1_gfx10
gfx1100 | image_bvh64_intersect_ray v[0:3], [v[4:5], v6, v[7:9], v[10:12], v[13:15]], s[0:3] => IMAGE_BVH64_INTERSECT_RAY_nsa_gfx11
gfx942 | v_mfma_f32_32x32x2f32 a[0:15], v0, v1, a[0:15] => V_MFMA_F32_32X32X2F32_mac_e64
gfx942 | v_mfma_f32_32x32x2_f32 v[2:17], v0, v1, 0 => V_MFMA_F32_32X32X2F32_vgprcd_e64
gfx1100 | v_dual_mov_b32 v0, 1 :: v_dual_add_f32 v1, v2, v3 => V_DUAL_MOV_B32_e32_X_ADD_F32_e32_gfx11
gfx1100 | v_cmpx_eq_u32 v0, v1 => V_CMPX_EQ_U32_nosdst_e32
gfx1010 | v_interp_p1_f32 v2, v0, attr0.x => V_INTERP_P1_F32
gfx810 | v_interp_p1_f32 v2, v0, attr0.x => V_INTERP_P1_F32_16bank
gfx940 | v_mov_b64 v[0:1], 0 => V_MOV_B64_e32
gfx900 | s_cbranch_scc1 done => S_CBRANCH_SCC1
"""),
)
def test_the_operands_choose_the_opcode(cpu, text, name):
    assert as_mir(text, cpu).split()[0] == name


def test_dpp8_leads_to_the_pseudo_with_its_arithmetic():
    read = read_instruction("v_add_nc_u32 v0, v1, v2 dpp8:[0,1,2,3,4,5,6,7]", target("gfx1100"))
    assert dpp_pseudo(read.opcode).name == "V_ADD_U32_dpp"


def test_a_symbol_keeps_its_offset_and_relocation():
    read = read_instruction("s_add_u32 s4, s4, f@rel32@lo+4", target("gfx900"))
    assert read.operand("src1") == Symbol("f@rel32@lo+4", "f", 4, "rel32@lo")


def test_each_operand_knows_its_columns():
    text = "image_atomic_add v0, [v4,  v9], s[0:7] glc dim:2D slc"
    read = read_instruction(text, target("gfx1030"))
    shown = {
        slot.name: text[slice(*at)]
        for slot, at in zip(read.opcode.operands, read.columns(), strict=True)
        if at
    }
    assert shown == {
        **dict.fromkeys(["vdst", "vdata"], "v0"),
        "vaddr0": "v4",
        "vaddr1": "v9",
        "srsrc": "s[0:7]",
        "dim": "dim:2D",
        "cpol": "glc dim:2D slc",
    }


@pytest.mark.parametrize(
    ("cpu", "text", "marked", "message"),
    rows("""
gfx900 | v_ad_f32 v0, v1, v2 => v_ad_f32 => did you mean `v_add_f32`?
gfx900 | v_wmma_f32_16x16x16_f16 v0 => v_wmma_f32_16x16x16_f16 => on gfx900
gfx900 | s_add_u32 s0, s1 => s0, s1 => takes 3 operands, not 2
gfx900 | s_add_u32 s0, s0, v1 => v1 => expected a 32-bit SGPR
gfx900 | s_mov_b64 s[1:2], 0 => s[1:2] => is not aligned
gfx900 | s_mov_b32 s0, 0x123456789 => 0x123456789 => does not fit in 32 bits
gfx1100 | v_cmp_eq_u32_e32 vcc, v0, v1 => vcc => expected `vcc_lo`
gfx1200 | global_load_b32 v0, v[0:1], off glc => glc => takes no `glc`
gfx900 | global_atomic_add v0, v[2:3], v1, off => v0, v[2:3], v1, off => needs `glc`
gfx900 | ds_read_b32 v0, v1 offset:n => offset:n => the value of `n` is not known
gfx900 | ds_read_b32 v0, v1 offset:4 offset:8 => offset:8 => already sets this
gfx900 | s_waitcnt lgkmcnt(16) => lgkmcnt(16) => from 0 to 15
gfx900 | v_pk_add_f16 v0, -v1, v2 => -v1 => `neg_lo`
gfx900 | v_mov_b32 v0, $1 => $1 => what `$1` stands for
"""),
)
def test_a_problem_marks_its_cause(cpu, text, marked, message):
    problem = read_instruction(text, target(cpu))
    assert text[problem.start : problem.end] == marked
    assert message in problem.message


_NOISE = st.sampled_from(
    [*'[](){},:|-+*/"$@ .9x٣', "::", "v1", "s[", "glc", "1e999", "lit(", "a16", "off", ""]
)


@settings(max_examples=400)
@given(
    st.sampled_from(READINGS), st.lists(st.tuples(st.integers(0, 60), st.integers(0, 3), _NOISE), max_size=3)
)
def test_damaged_text_never_raises(reading, edits):
    cpu, text, _ = reading
    for start, length, noise in edits:
        text = text[:start] + noise + text[start + length :]
    read = read_instruction(text, target(cpu))
    columns = filter(None, read.columns()) if isinstance(read, AsmInstruction) else [read[:2]]
    assert all(0 <= start <= end <= len(text) for start, end in columns)


@pytest.mark.llvm
@pytest.mark.shared
@pytest.mark.parametrize("cpu", ["gfx950", "gfx1100", "gfx1200"])
def test_the_test_vectors_are_read_as_llvm_mc_reads_them(shared, cpu):
    records = (shared / "vectors" / f"{cpu}.jsonl").read_text().splitlines()
    lines = sorted({json.loads(record)["asm"] for record in records})
    answers = [assembly.assembled(lines, make_target("amdgcn", cpu, f"{on}real-true16")) for on in "+-"]
    for text, halves, whole in zip(lines, *answers, strict=True):
        ours = read_instruction(text, target(cpu))
        theirs = (whole if "_fake16" in ours.opcode.name else halves) or whole
        assert not list(assembly.differences_from_assembler(ours, theirs)), text


@pytest.mark.llvm
@pytest.mark.corpus
def test_what_llc_prints_is_read_as_llvm_mc_and_its_mir_have_it(corpus, sample):
    counts, differences = assembly.check_all(sample(codegen_tests(corpus), 60))
    assert counts["agrees with llvm-mc"] > 1000
    assert counts["agrees with MIR"] > 1000
    assert not differences
