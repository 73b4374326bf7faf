"""Has llc print instructions that are built from the tables, and compares its words with ours."""

import random
import re
import subprocess

import pytest

from amdgpu_ls.isa.immediates import describe, describe_asm_flags, describe_asm_operand
from amdgpu_ls.isa.opcodes import OperandType, opcode
from amdgpu_ls.isa.registers import Bank
from amdgpu_ls.isa.target import make_target

pytestmark = pytest.mark.llvm

GENERATIONS = [
    "gfx600",
    "gfx803",
    "gfx900",
    "gfx90a",
    "gfx942",
    "gfx1010",
    "gfx1030",
    "gfx1100",
    "gfx1200",
    "gfx1250",
]
SOME_WORDS = random.Random(1).sample(range(1 << 16), 300)
# The verifier refuses 0 for these.
DEFAULTS = {"dmask": 1, "dst_sel": 6, "src0_sel": 6, "src1_sel": 6, "en": 15}


def llc(cpu, instructions, *flags):
    body = "".join(f"    {instruction}\n" for instruction in instructions)
    mir = f"---\nname: f\nbody: |\n  bb.0:\n{body}...\n"
    command = ["llc-22", "-x", "mir", "-mtriple=amdgcn", f"-mcpu={cpu}", *flags]
    done = subprocess.run(command, input=mir, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def instruction(name, target, values):
    """Fills every operand that `values` leaves out with something valid."""
    found = opcode(name)
    texts = []
    for index, slot in enumerate(found.operands):
        if slot.name in values or slot.accepts is OperandType.IMMEDIATE or not slot.register_class(target):
            texts.append(str(values.get(slot.name, DEFAULTS.get(slot.name, 0))))
        elif slot.tied_to is not None:
            texts.append(texts[slot.tied_to])
        else:
            members = [m for m in slot.register_class(target).members() if re.match(r"[sva]gpr\d", m.name)]
            members = [member for member in members if member.bank is Bank.VGPR] or members
            texts.append("$" + members[min(2 * index, len(members) - 1)].name)
    implicit = [f"implicit-def ${n}" for n in found.implicit_defs] + [
        f"implicit ${n}" for n in found.implicit_uses
    ]
    defs, uses = texts[: found.def_count], texts[found.def_count :] + implicit
    return (
        f"{', '.join(defs)}{' = ' * bool(defs)}{name} {', '.join(uses)}{' :: (load (s32))' * found.is_image}"
    )


def printed(cpu, name, operand, values, **others):
    """Each value, our words for it, and llc's line of assembly."""
    target = make_target("amdgcn", cpu)
    template = instruction(name, target, {**others, operand: "{}"})
    assembly = llc(cpu, map(template.format, values), "-start-after=branch-relaxation")
    lines = re.findall(r"^\t([a-z].*?)\s*(?:;.*)?$", assembly, re.MULTILINE)
    return [
        (v, describe(opcode(name), operand, v, target), line) for v, line in zip(values, lines, strict=True)
    ]


def assert_same(rows, pattern):
    """`pattern` finds the words in llc's line. Where it finds none, we must have none."""
    theirs = [(value, " ".join(re.findall(pattern, line))) for value, _, line in rows]
    assert [(value, text or "") for value, text, _ in rows] == theirs
    assert any(words for _, words in theirs)


@pytest.mark.parametrize("cpu", ["gfx600", "gfx900", "gfx1010", "gfx1100"])
def test_counter_waits(cpu):
    assert_same(printed(cpu, "S_WAITCNT", "simm16", [v & ~0x0410 & ~1 for v in SOME_WORDS]), r"\w+cnt\(\d+\)")


@pytest.mark.parametrize(
    ("cpu", "used_bits"), [("gfx1010", 0xFF1F), ("gfx1030", 0xFF9F), ("gfx1200", 0xFF9F)]
)
def test_dependency_waits(cpu, used_bits):
    values = [v & used_bits for v in SOME_WORDS if v & used_bits != used_bits]
    assert_same(printed(cpu, "S_WAITCNT_DEPCTR", "simm16", values), r"depctr_(\w+\(\d+\))")


def test_alu_delays():
    rows = [
        row for row in printed("gfx1100", "S_DELAY_ALU", "simm16", range(2048)) if "invalid" not in row[2]
    ]
    assert_same(rows, r"instid.*|instskip.*")


@pytest.mark.parametrize("cpu", GENERATIONS)
def test_hardware_registers(cpu):
    assert_same(printed(cpu, "S_GETREG_B32", "simm16", [*range(0xF800, 0xF840), *SOME_WORDS]), r"hwreg\(.*\)")


@pytest.mark.parametrize("cpu", GENERATIONS)
def test_messages(cpu):
    assert_same(printed(cpu, "S_SENDMSG", "simm16", range(1024)), r"sendmsg\(MSG.*\)")


@pytest.mark.parametrize("cpu", GENERATIONS[2:])
@pytest.mark.parametrize(
    "name", ["GLOBAL_LOAD_DWORD", "GLOBAL_STORE_DWORD", "GLOBAL_ATOMIC_ADD", "S_LOAD_DWORD_IMM"]
)
def test_cache_policies(cpu, name):
    rows = printed(cpu, name, "cpol", range(64 if cpu == "gfx1250" else 32))
    assert_same(rows, r"\b(?:glc|slc|dlc|scc|sc0|sc1|nt|nv|th:\w+|scope:\w+)\b")


@pytest.mark.parametrize(
    "name",
    [
        "GLOBAL_LOAD_ASYNC_TO_LDS_B32",
        "GLOBAL_STORE_ASYNC_FROM_LDS_B32",
        "TENSOR_LOAD_TO_LDS_D2",
        "TENSOR_STORE_FROM_LDS_D2",
        "GLOBAL_PREFETCH_B8",
        "GLOBAL_WB",
    ],
)
def test_cache_policies_of_opcodes_that_load_and_store(name):
    assert_same(printed("gfx1250", name, "cpol", range(32)), r"th:\w+|scope:\w+")


@pytest.mark.parametrize(
    ("cpu", "controls"),
    [
        ("gfx900", [0x130, 0x134, 0x138, 0x13C, 0x142, 0x143]),
        ("gfx90a", [0x130, *range(0x150, 0x160)]),
        ("gfx1100", range(0x150, 0x170)),
    ],
)
def test_dpp_controls(cpu, controls):
    common = [value for value in range(0x130) if value < 0x100 or value % 16] + [0x140, 0x141]
    assert_same(printed(cpu, "V_MOV_B32_dpp", "dpp_ctrl", [*common, *controls]), r"v\d+ (\S+) row_mask")


@pytest.mark.parametrize("cpu", ["gfx803", "gfx1100"])
def test_swizzles(cpu):
    regular = [31 | flip << 10 for flip in range(32)] + list(range(1024)) + list(range(0x8000, 0x8100, 7))
    assert_same(printed(cpu, "DS_SWIZZLE_B32", "offset", regular + SOME_WORDS), r"swizzle\(.*\)")


@pytest.mark.parametrize(
    ("cpu", "name", "operand", "values", "pattern"),
    [
        ("gfx900", "V_ADD_F32_e64", "omod", range(4), r"(?:mul|div):\d"),
        ("gfx900", "V_ADD_F32_sdwa", "dst_sel", range(7), r"dst_sel:(\w+)"),
        ("gfx900", "V_ADD_F32_sdwa", "src0_sel", range(7), r"src0_sel:(\w+)"),
        ("gfx900", "V_ADD_F32_sdwa", "src1_sel", range(7), r"src1_sel:(\w+)"),
        ("gfx900", "V_ADD_F32_sdwa", "dst_unused", range(2), r"dst_unused:(\w+)"),
        ("gfx900", "V_OR_B32_sdwa", "src0_modifiers", [0, 16], r"sext"),
        ("gfx900", "V_ADD_F32_e64", "src0", [0x3F800000, -0x40000000, 0x3E22F983], r"-?\d\.\d+"),
        ("gfx900", "V_ADD_F64_e64", "src0", [0x3FE0000000000000, -0x3FF0000000000000], r"-?\d\.\d+"),
        ("gfx900", "V_ADD_F16_e64", "src0", [0x3C00, 0xC400], r"-?\d\.\d+"),
        ("gfx900", "S_SET_GPR_IDX_MODE", "simm16", range(16), r"gpr_idx\(.*\)"),
        ("gfx900", "EXP", "tgt", range(64), r"^exp (?!invalid)(\w+)"),
        ("gfx1100", "EXP", "tgt", range(64), r"^exp (?!invalid)(\w+)"),
        ("gfx1030", "IMAGE_LOAD_V1_V4_gfx10", "dim", [7], r"dim:(\w+)"),
        ("gfx1030", "IMAGE_LOAD_V1_V3_gfx10", "dim", [2, 3, 5, 6], r"dim:(\w+)"),
        ("gfx1030", "IMAGE_LOAD_V1_V2_gfx10", "dim", [1, 4], r"dim:(\w+)"),
        (
            "gfx900",
            "TBUFFER_LOAD_FORMAT_X_OFFSET",
            "format",
            [v for v in range(16, 128) if v % 16 != 1],
            r"format:\[(.*)\]",
        ),
        ("gfx1030", "TBUFFER_LOAD_FORMAT_X_OFFSET", "format", range(2, 128), r"format:\[(.*)\]"),
        ("gfx1100", "TBUFFER_LOAD_FORMAT_X_OFFSET", "format", range(2, 128), r"format:\[(.*)\]"),
        ("gfx1100", "V_MOV_B32_dpp8_gfx11", "dpp8", [0xFAC688, 0x53977, 0], r"dpp8:\S+"),
        ("gfx1100", "LDS_PARAM_LOAD", "attrchan", range(4), r"attr0\.(\w)"),
    ],
)
def test_other_operands(cpu, name, operand, values, pattern):
    assert_same(printed(cpu, name, operand, values), pattern)


@pytest.mark.parametrize(
    ("cpu", "name", "operands"),
    [
        ("gfx900", "DS_WRITE2_B32", "offset0 offset1 gds"),
        ("gfx900", "BUFFER_LOAD_DWORD_OFFSET", "offset"),
        ("gfx900", "EXP", "vm compr"),
        ("gfx900", "IMAGE_SAMPLE_V1_V2", "unorm da d16"),
        ("gfx900", "IMAGE_SAMPLE_V2_V2", "tfe lwe"),
        ("gfx1030", "IMAGE_LOAD_V1_V1_gfx10", "r128 a16"),
        ("gfx1030", "V_MOV_B32_dpp", "bound_ctrl"),
        ("gfx900", "V_INTERP_P1LL_F16", "high clamp"),
        ("gfx90a", "V_MFMA_F32_4X4X1F32_e64", "cbsz abid blgp"),
        ("gfx950", "V_BITOP3_B32_e64", "bitop3"),
        ("gfx1200", "V_CVT_F32_FP8_OP_SEL_e64", "byte_sel"),
        ("gfx1200", "DS_PARAM_LOAD", "waitvdst=wait_va_vdst waitvsrc=wait_vm_vsrc attr=attr1"),
        ("gfx1200", "V_INTERP_P10_F32_inreg", "waitexp=wait_exp"),
        ("gfx1250", "V_CVT_SCALE_PK16_BF16_BF6_e64", "scale_sel"),
        ("gfx1250", "V_SWMMAC_F16_16X16X128_BF8_BF8_w32_twoaddr", "index_key_32bit=index_key"),
        (
            "gfx1250",
            "V_WMMA_LD_SCALE_PAIRED_B32",
            "matrix_a_scale matrix_b_scale matrix_a_scale_fmt matrix_b_scale_fmt matrix_a_reuse matrix_b_reuse",
        ),
    ],
)
def test_operand_labels_match_the_assembly(cpu, name, operands):
    for pair in operands.split():
        operand, _, word = pair.partition("=")
        # Either flag adds a word to the result, which has to keep its size.
        needs = {"tfe": {"lwe": 1}, "lwe": {"tfe": 1}}.get(operand, {})
        (_, _, off), (_, _, on) = printed(cpu, name, operand, [0, 1], **needs)
        changed = " ".join(set(on.split()) - set(off.split()))
        assert re.search(rf"\b{word or operand}\b", changed), (operand, on)


def test_inline_assembly_flags():
    flags = [9 | number << 16 for number in range(1, 897, 7)] + [12, 13]
    registers = {12: "implicit-def early-clobber $vgpr0", 13: "0"}
    # Bit 2 stays clear: llc prints nothing for the Intel dialect.
    lines = [
        f'INLINEASM &"", {index % 128 & ~4}, {flag}, {registers.get(flag, "$vgpr0")}'
        for index, flag in enumerate(flags)
    ]
    comments = re.findall(r"(\d+) /\* (.*?) \*/, (\d+) /\* (.*?) \*/", llc("gfx900", lines, "-run-pass=none"))
    assert len(comments) == len(flags)
    for effects, effects_text, flag, flag_text in comments:
        assert (describe_asm_flags(int(effects)), describe_asm_operand(int(flag))) == (
            effects_text,
            flag_text,
        )
