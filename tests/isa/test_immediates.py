import random

import pytest

from amdgpu_ls.isa.immediates import address_space_name, describe, describe_asm_flags, describe_asm_operand
from amdgpu_ls.isa.opcodes import mir_opcode_names, opcode
from amdgpu_ls.isa.target import make_target


@pytest.mark.parametrize(
    ("cpu", "name", "operand", "value", "text"),
    [
        ("gfx900", "S_WAITCNT", "simm16", 3953, "vmcnt(1)"),
        (None, "S_WAITCNT", "simm16", 3953, None),
        (None, "S_WAITCNT_DEPCTR", "simm16", ".VaVcc_0", "va_vcc(0)"),
        (
            "gfx1100",
            "S_DELAY_ALU",
            "simm16",
            ".id0_VALU_DEP_1_skip_SAME_id1_SALU_CYCLE_1",
            "instid0(VALU_DEP_1) | instid1(SALU_CYCLE_1)",
        ),
        ("gfx1100", "S_DELAY_ALU", "simm16", ".id0_VALU_DEP_9", None),
        ("gfx900", "S_NOP", "simm16", 3, "4 wait states"),
        ("gfx900", "GLOBAL_LOAD_DWORD", "cpol", 3, "glc slc"),
        ("gfx942", "GLOBAL_LOAD_DWORD", "cpol", 17, "sc0 sc1"),
        ("gfx1200", "GLOBAL_STORE_DWORD", "cpol", 25, "th:TH_STORE_NT scope:SCOPE_SYS"),
        ("gfx1200", "GLOBAL_STORE_DWORD", "cpol", 0, None),
        ("gfx900", "GLOBAL_LOAD_DWORD", "offset", 4096, None),
        (None, "V_ADD_F32_e64", "src0_modifiers", 3, "neg abs"),
        (None, "V_PK_ADD_F16", "src0_modifiers", 10, "neg_hi op_sel_hi"),
        (None, "V_ADD_F32_e64", "src0", 1069066811, "1.442695"),
        (None, "V_ADD_F32_e64", "src0", -1082130432, "-1.0"),
        (None, "V_ADD_F32_e64", "src0", 1, None),
        (None, "V_ADD_F16_e64", "src0", 0x7BFF, "65500.0"),
        (None, "V_ADD_F16_e64", "src0", 0xFC00, "-inf"),
        (None, "V_ADD_F64_e64", "src0", 0x3FB999999999999A, "0.1"),
        (None, "V_PK_ADD_F16", "src0", 0x40003C00, "<1.0, 2.0>"),
        (None, "V_COS_BF16_e32", "src0", 0x4049, "3.14"),
        (None, "V_MOV_B32_e32", "src0", 1065353216, "1.0"),
        (None, "V_MOV_B32_e32", "src0", 1078530011, "0x40490fdb (3.1415927)"),
        (None, "S_AND_B32", "src1", 65535, "0xffff"),
        (None, "V_CMP_CLASS_F32_e64", "src1", 0x204, "-inf | +inf"),
        (None, "IMAGE_SAMPLE_V4_V2", "dmask", 11, "xyw"),
        (None, "V_MOV_B32_dpp", "row_mask", 10, "rows 1,3"),
        (None, "V_MOV_B32_dpp", "bank_mask", 15, "all banks"),
        (None, "V_MOV_B32_e32", "cpol", 1, None),
    ],
)
def test_descriptions(cpu, name, operand, value, text):
    assert describe(opcode(name), operand, value, make_target("amdgcn", cpu)) == text


def test_no_value_makes_a_decoder_raise():
    chance = random.Random(1)
    targets = [make_target("amdgcn", cpu) for cpu in (None, "gfx600", "gfx942", "gfx1100", "gfx1250")]
    names = chance.sample(mir_opcode_names(), 200) + [
        n for n in mir_opcode_names() if n.startswith(("S_SE", "DS_SWI", "S_DELAY"))
    ]
    for found in map(opcode, names):
        for slot in found.operands:
            for value in (
                ".x",
                -1,
                -(2**63),
                10**400,
                chance.getrandbits(16),
                chance.getrandbits(32),
                chance.getrandbits(64),
            ):
                assert describe(found, slot.name, value, chance.choice(targets)) != ""


def test_inline_assembly_flags():
    assert describe_asm_flags(57) == "sideeffect mayload maystore isconvergent attdialect"
    assert describe_asm_operand(2147549193) == "reguse tiedto:$1"
    assert describe_asm_operand(262158) == "mem:m"
    assert describe_asm_operand(0) is None


def test_address_spaces():
    assert [address_space_name(n) for n in (1, 3, 99, -1)] == ["global", "local (LDS)", None, None]
