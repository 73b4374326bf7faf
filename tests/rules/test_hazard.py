"""How the rule follows control flow and inline assembly, when it holds, and where its fixes go."""

import random
from pathlib import Path

import pytest

from amdgpu_ls.text.buffer import edited
from tests.analysis.hazards.programs import POOLS, program
from tests.analysis.hazards.shorthand import GFX11_WAVE64, after_llc, hazards_in, late
from tests.support.cases import MISCOMPILES
from tests.support.snippets import document, markers, unmarked
from tools.corpus import run_uncached

WRITE = "$vgpr0 = V_MOV_B32_e32 0, !"
DPP = "$vgpr1 = V_MOV_B32_dpp $vgpr1, $vgpr0, 273, 15, 15, 0, !"
MASK_READ = "$vgpr0 = V_CNDMASK_B32_e64 0, 0, 0, 1, $s[2:3], !"
MFMA = "$a[0:3] = V_MFMA_F32_16X16X16F16_e64 $v[0:1], $v[2:3], $a[0:3], 0, 0, 0, ~, !"
HERE = " ; expect: hazard"


def lines(*statements):
    text = "\n".join(each if each.startswith("bb.") else f"  {each}" for each in statements)
    return text if text.startswith("bb.") else f"bb.0:\n{text}"


def check(*statements, cpu="gfx900", **parts):
    text = late(lines(*statements), cpu, **parts)
    found = hazards_in(text)
    assert [(each.span.line + 1, "hazard") for each in found] == markers(text)
    return found


def check_fix(before, after, cpu="gfx900"):
    [found] = check(*before, cpu=cpu)
    assert edited(unmarked(late(lines(*before), cpu)), found.fix_edits()) == late(lines(*after), cpu)
    check(*after, cpu=cpu)


def asm(text, *operands):
    groups = [f"{10 if operand.startswith('def') else 9}, {operand}" for operand in operands]
    return ", ".join([f'INLINEASM &"{text}"'.replace("\n", "\\0A"), "1", *groups])


def test_the_message_says_what_is_at_risk_and_points_at_the_cause():
    [found] = check(WRITE, "S_NOP 0", DPP + HERE)
    assert found.message == (
        "this may read `$vgpr0` before `V_MOV_B32_e32` has written it: it needs 2 wait states between them and has 1"
    )
    assert [(span.line, why) for span, why in found.related] == [
        (found.span.line - 2, "`$vgpr0` is written here")
    ]


def test_a_mask_write_points_at_the_write_and_at_the_mask_read():
    [found] = check(MASK_READ, "$sgpr2 = S_MOV_B32 0", "$sgpr4 = S_MOV_B32 $sgpr2" + HERE, cpu=GFX11_WAVE64)
    assert [found.span.line - span.line for span, _ in found.related] == [1, 2]


@pytest.mark.parametrize(
    ("stage", "cpu", "severities"),
    [
        ("-start-before=post-RA-hazard-rec", GFX11_WAVE64, []),
        ("-run-pass=post-RA-hazard-rec", GFX11_WAVE64, []),
        ("", GFX11_WAVE64, []),
        ("-start-after=post-RA-hazard-rec", GFX11_WAVE64, ["warning"]),
        ("-run-pass=amdgpu-insert-delay-alu", GFX11_WAVE64, ["hint"]),
        ("-start-after=post-RA-hazard-rec", "gfx1100", []),
        ("-start-after=post-RA-hazard-rec", "gfx1201 -mattr=+wavefrontsize64", []),
        ("-start-after=amdgpu-wait-sgpr-hazards", "gfx1201 -mattr=+wavefrontsize64", ["warning"]),
        ("-start-after=branch-relaxation -amdgpu-sgpr-hazard-wait=0", "gfx1201 -mattr=+wavefrontsize64", []),
        ("-start-after=branch-relaxation", "", []),
    ],
)
def test_it_holds_once_the_remedy_is_due(stage, cpu, severities):
    text = late(lines(MASK_READ, "$sgpr2 = S_MOV_B32 0", "$sgpr4 = S_MOV_B32 $sgpr2"), cpu, stage)
    assert [each.severity for each in document(text).diagnostics() if each.code == "hazard"] == severities


def test_the_shortest_path_counts():
    branch = "S_CBRANCH_SCC1 %bb.2, implicit $scc"
    check(WRITE, branch, "bb.1:", "S_NOP 7", "bb.2:", DPP + HERE)
    check(WRITE, "S_NOP 0", branch, "bb.1:", "bb.2:", DPP)


def test_a_back_edge_counts():
    check("bb.0:", "bb.1:", DPP + HERE, WRITE, "S_CBRANCH_SCC1 %bb.1, implicit $scc", "bb.2:", "S_ENDPGM 0")


def test_what_emits_no_code_gives_no_wait_state():
    check(WRITE, "$vgpr7 = IMPLICIT_DEF", "WAVE_BARRIER", "BUNDLE {", "  S_NOP 0", f"  {DPP}{HERE}", "}")


def test_halves_and_liveness_operands_are_no_overlap():
    root = "$vgpr0_lo16 = V_RCP_F16_t16_e64 0, $vgpr1_lo16, 0, 0, 0, ~, !"
    check(root, "$vgpr2_lo16 = V_MOV_B16_t16_e64 0, $vgpr0_hi16, 0, !", cpu="gfx1100")
    check(root, "$vgpr2 = V_MOV_B32_e32 $vgpr0, !" + HERE, cpu="gfx1100")
    check("$vgpr3 = V_MOV_B32_e32 0, !, implicit-def $v[0:3]", DPP)


@pytest.mark.parametrize("between", ["S_FUTURE_NOP", "S_NOP", "$vgpr5 = = 1"])
def test_what_cannot_be_read_is_no_evidence(between):
    check(WRITE, between, DPP)
    check(MASK_READ, "$sgpr2 = S_MOV_B32 0", between, "$sgpr4 = S_MOV_B32 $sgpr2", cpu=GFX11_WAVE64)


def test_an_undef_read_is_no_evidence():
    check(WRITE, DPP.replace("$vgpr0", "undef $vgpr0"))


def test_a_run_of_loads_is_safe_without_xnack():
    loads = ("$sgpr4 = S_LOAD_DWORD_IMM $s[0:1], 0, 0", "$sgpr0 = S_LOAD_DWORD_IMM $s[2:3], 0, 0")
    check(*loads, cpu="gfx900 -mattr=-xnack")
    check(*loads, cpu="gfx1030")


@pytest.mark.parametrize("between", [4, 5])
def test_a_run_that_is_too_long_for_llc_is_as_harmful_as_a_short_one(between):
    loads = [f"$sgpr{n} = S_LOAD_DWORD_IMM $s[2:3], 0, 0" for n in range(10, 10 + between)]
    first, last = "$sgpr4 = S_LOAD_DWORD_IMM $s[0:1], 0, 0", "$sgpr0 = S_LOAD_DWORD_IMM $s[2:3], 0, 0"
    (found,) = document(late(lines(first, *loads, last), "gfx942")).diagnostics()
    assert (found.severity, found.related[0].span.line) == ("warning", found.span.line - between - 1)


def test_a_register_offset_saves_one_state_after_a_wide_store():
    store = "BUFFER_STORE_DWORDX4_OFFSET $v[0:3], $s[0:3], $sgpr4, 0, 0, 0, !"
    check(store, WRITE, cpu="gfx90a")
    check(store.replace("$sgpr4", "undef $sgpr4"), WRITE, cpu="gfx90a")
    check_fix([store, WRITE + HERE], [store, "S_NOP 0", WRITE], cpu="gfx950")


def test_only_the_first_write_after_a_mask_read_is_at_risk():
    write, read = "$sgpr2 = S_MOV_B32 0", "$sgpr4 = S_MOV_B32 $sgpr2"
    check(MASK_READ, write, "S_WAITCNT_DEPCTR .SaSdst_0", write, read, cpu=GFX11_WAVE64)
    check(MASK_READ, "$sgpr2 = S_LOAD_DWORD_IMM $s[0:1], 0, 0", write, read, cpu=GFX11_WAVE64)
    check(MASK_READ, "S_WAITCNT_DEPCTR 65534", write, "S_WAITCNT_DEPCTR 65437", read + HERE, cpu=GFX11_WAVE64)
    check(MASK_READ, write, "$sgpr4 = S_MOV_B32 $sgpr3", "S_ENDPGM 0", cpu=GFX11_WAVE64)


@pytest.mark.parametrize(("convention", "marker"), [("amdgpu_kernel", ""), ("amdgpu_gfx", HERE)])
def test_on_gfx12_a_caller_may_have_read_any_sgpr(convention, marker):
    module = f"define {convention} void @f() {{ ret void }}"
    check("$sgpr2 = S_MOV_B32 0", "$sgpr4 = S_MOV_B32 $sgpr2" + marker, cpu="gfx1200", ir=module)


@pytest.mark.parametrize(("cull", "marker"), [(0, HERE), (1, "")])
def test_on_gfx12_a_callee_may_have_read_any_sgpr_unless_it_clears_up(cull, marker):
    check(
        *("$s[30:31] = S_SWAPPC_B64 $s[0:1]", "$sgpr2 = S_LOAD_DWORD_IMM $s[0:1], 0, 0"),
        *("$sgpr3 = S_MOV_B32 0", "$sgpr4 = S_MOV_B32 $sgpr3" + marker),
        cpu=f"gfx1200 -amdgpu-sgpr-hazard-boundary-cull={cull}",
    )


def test_on_gfx12_the_wait_is_due_before_a_return():
    [found] = check("$sgpr2 = S_MOV_B32 0", "S_SETPC_B64_return $s[30:31]" + HERE, cpu="gfx1200")
    assert found.message.startswith("the code that runs next may read `$sgpr2`")


@pytest.mark.parametrize(
    ("cpu", "statements"),
    [
        ("gfx900", [WRITE, asm("v_mov_b32 $0, $1 row_shr:1", "def $vgpr1", "$vgpr0") + HERE]),
        ("gfx900", [WRITE, asm("s_nop 1\nv_mov_b32_dpp $0, $1 row_shr:1", "def $vgpr1", "$vgpr0")]),
        ("gfx900", [WRITE, asm("v_mov_b32 $0, $1", "def $vgpr1", "$vgpr0")]),
        ("gfx900", [WRITE, asm("s_nop 0x1"), DPP]),
        ("gfx900", [WRITE, asm("s_nop 0 ; s_nop 7"), DPP + HERE]),
        ("gfx900", [WRITE, asm(".rept 4\ns_nop 0\n.endr"), DPP]),
        ("gfx900", [asm("v_add_u32 v0, v2, v3"), DPP + HERE]),
        ("gfx900", [asm("v_add_u32 v2, v0, v0"), DPP]),
        ("gfx900", [asm("v_readfirstlane_b32 s4, v0\nbuffer_load_dword v1, off, s[0:3], s4") + HERE]),
        ("gfx900", [asm("v_cmp_eq_u32_e32 vcc, v0, v1\nv_div_fmas_f32 v0, v1, v2, v3") + HERE]),
        ("gfx900", [asm("global_store_dwordx4 v[4:5], v[0:3], off"), WRITE + HERE]),
        ("gfx900", [asm("global_store_dwordx2 v[4:5], v[0:1], off"), WRITE]),
        (
            "gfx900",
            [asm("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1"), "$sgpr0 = S_GETREG_B32 1, ~" + HERE],
        ),
        ("gfx900", ["$m0 = S_MOV_B32 0", asm("s_sendmsg sendmsg(MSG_INTERRUPT)") + HERE]),
        ("gfx900", ["$m0 = S_MOV_B32 0", asm("buffer_load_dword v0, s[0:3], 0 offen lds") + HERE]),
        ("gfx900", [asm("v_readfirstlane_b32 s4, v0"), asm("global_load_dword v1, v0, s[4:5]") + HERE]),
        ("gfx900", [asm("global_load_dword v2, v[0:1], off\nglobal_load_dword v3, v[0:1], off offset:4")]),
        ("gfx942", [MFMA, asm("v_accvgpr_read_b32 $0, $1", "def $vgpr4", "$agpr1") + HERE]),
        ("gfx942", [MFMA, asm("s_nop 6\nv_accvgpr_read_b32 $0, $1", "def $vgpr4", "$agpr1")]),
        ("gfx942", [MFMA, asm("; keeps $0 alive", "$agpr1")]),
        ("gfx942", [asm("v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3]"), MFMA]),
        ("gfx942", [asm("v_mov_b32 $0, 0", "def $vgpr0"), "$vgpr1 = V_MOV_B32_e32 $vgpr0, !"]),
        ("gfx942", [asm("v_exp_f32 $0, 1.0", "def $vgpr0"), "$vgpr1 = V_MOV_B32_e32 $vgpr0, !" + HERE]),
        ("gfx942", [asm("v_fma_f16 v0, v1, v2, v3 op_sel:[0,0,0,1]\nv_mov_b32 v1, v0") + HERE]),
        ("gfx1010", [asm("v_cmpx_eq_u32 v0, v1\nv_permlane16_b32 v0, v1, s0, s1") + HERE]),
        (GFX11_WAVE64, [MASK_READ, asm("s_mov_b32 s2, 0"), "$sgpr4 = S_MOV_B32 $sgpr2" + HERE]),
        (
            GFX11_WAVE64,
            [MASK_READ, asm("s_mov_b32 s2, 0\ns_waitcnt_depctr 0xfffe"), "$sgpr4 = S_MOV_B32 $sgpr2"],
        ),
        ("gfx1200", [asm("s_mov_b32 s2, 0\ns_wait_alu depctr_sa_sdst(0)\ns_mov_b32 s4, s2")]),
        ("gfx1200", [asm("s_mov_b32 s2, 0\ns_wait_alu depctr_va_vcc(0)\ns_mov_b32 s4, s2") + HERE]),
    ],
)
def test_inline_assembly_is_read(cpu, statements):
    check(*statements, cpu=cpu)


def test_no_fix_can_part_two_instructions_of_one_assembly():
    [found] = check(asm("v_mov_b32 v0, 0\nv_mov_b32 v1, v0 row_shr:1") + HERE)
    assert found.message.startswith("this `v_mov_b32` may read `$vgpr0` before the assembly's `v_mov_b32`")
    assert not found.fix


def test_the_fix_grows_a_nop_that_is_there():
    check_fix([WRITE, "S_NOP 0 ; padding", DPP + HERE], [WRITE, "S_NOP 1 ; padding", DPP])


def test_the_fix_joins_a_wait_that_is_there():
    start, read = [MASK_READ, "$sgpr2 = S_MOV_B32 0"], "$sgpr4 = S_MOV_B32 $sgpr2"
    check_fix(
        [*start, "S_WAITCNT_DEPCTR .VaVcc_0", read + HERE],
        [*start, "S_WAITCNT_DEPCTR .VaVcc_0_SaSdst_0", read],
        GFX11_WAVE64,
    )


def test_the_fix_stays_above_the_terminators():
    start, copy, read = (
        [MASK_READ, "$sgpr2 = S_MOV_B32 0"],
        "$sgpr5 = S_MOV_B32_term 0",
        "$sgpr4 = S_MOV_B32_term $sgpr2",
    )
    check_fix([*start, copy, read + HERE], [*start, "S_WAITCNT_DEPCTR 65438", copy, read], GFX11_WAVE64)


def test_the_fix_between_two_terminators_makes_the_first_plain():
    read = "$sgpr4 = S_MOV_B32_term $sgpr2"
    check_fix(
        [MASK_READ, "$sgpr2 = S_MOV_B32_term 0", read + HERE],
        [MASK_READ, "$sgpr2 = S_MOV_B32 0", "S_WAITCNT_DEPCTR 65438", read],
        GFX11_WAVE64,
    )


def test_the_fix_in_a_bundle_keeps_pc_relative_addresses_right():
    def bundle(wait, low, high, marker=""):
        return [
            MASK_READ,
            "BUNDLE implicit-def $s[2:3] {",
            "  $s[2:3] = S_GETPC_B64",
            *wait,
            f"  $sgpr2 = S_ADD_U32 $sgpr2, target-flags(amdgpu-rel32-lo) @f + {low}, implicit-def $scc{marker}",
            f"  $sgpr3 = S_ADDC_U32 $sgpr3, target-flags(amdgpu-rel32-hi) @f + {high}, implicit-def $scc, implicit $scc",
            "}",
        ]

    check_fix(bundle([], 4, 12, HERE), bundle(["  S_WAITCNT_DEPCTR 65438"], 8, 16), GFX11_WAVE64)


@pytest.mark.parametrize(("cpu", "mattr"), POOLS)
def test_the_fixes_leave_no_hazard_in_random_code_with_loops(cpu, mattr):
    text = program(1, cpu, mattr, functions=8, blocks=4)
    assert not hazards_in(edited(text, [edit for found in hazards_in(text) for edit in found.fix_edits()]))


@pytest.mark.parametrize(("cpu", "mattr"), POOLS)
def test_half_typed_lines_do_not_crash_it(cpu, mattr):
    rng = random.Random(cpu)
    rows = program(2, cpu, mattr, functions=8).split("\n")
    cut = [
        ", ".join(word for n, word in enumerate(row.split(", ")) if not n or rng.random() < 0.9)
        for row in rows
    ]
    assert "internal-error" not in {found.code for found in document("\n".join(cut)).diagnostics()}


@pytest.mark.llvm
@pytest.mark.parametrize(("name", "count"), [("wide-store-hazard.ll", 1), ("wide-store-hazard.ok.ll", 0)])
def test_the_wide_store_case_as_llc_compiles_it(name, count):
    source = (MISCOMPILES / name).read_text()
    flags = ["-mtriple=amdgcn-amd-amdpal", "-mcpu=gfx942"]
    output = run_uncached(["llc-22", *flags, "-stop-after=stack-frame-layout", "-o=-"], source).output
    assert (
        len(hazards_in(f"# RUN: llc {' '.join(flags)} -start-after=branch-relaxation %s\n{output}")) == count
    )


WIDE_C = "$v[0:3] = V_WMMA_BF16F32_16X16X32_BF16_w32_threeaddr 8, $v[8:15], 8, $v[8:15], 8, $v[16:23], 0, 0, 0, 0, !"
LEFT_BY_LLC = {
    "a WMMA's accumulator input is overwritten": ("gfx1250", [WIDE_C, "$vgpr17 = V_MOV_B32_e32 0, !"]),
    "a transcendental reads a WMMA's result": ("gfx1250", [WIDE_C, "$vgpr30 = V_RCP_F32_e32 $vgpr0, ~, !"]),
    "only the faster of two WMMAs that feed a third is measured": (
        "gfx1250",
        [
            "$v[0:7] = V_WMMA_F32_16X16X32_F16_w32_twoaddr 8, $v[16:23], 8, $v[16:23], 8, $v[0:7], 0, 0, 0, 0, !",
            "$v[8:15] = V_WMMA_I32_16X16X64_IU8_w32_twoaddr 8, $v[16:23], 8, $v[16:23], $v[8:15], 0, 0, 0, 0, !",
            "$v[24:31] = V_WMMA_F32_16X16X32_F16_w32_twoaddr 8, $v[0:7], 8, $v[8:15], 8, $v[24:31], 0, 0, 0, 0, !",
        ],
    ),
    "a run of loads is checked only five instructions back": (
        "gfx900 -mattr=+xnack",
        [
            "GLOBAL_STORE_DWORD $v[0:1], $vgpr9, 0, 0, !",
            *(f"$vgpr{n} = GLOBAL_LOAD_DWORD $v[0:1], {4 * n}, 0, !" for n in range(2, 10)),
        ],
    ),
    "an MFMA in inline assembly": (
        "gfx908",
        [
            asm("v_mfma_f32_4x4x1f32 $0, v0, v1, 0", "def $a[0:3]"),
            "$vgpr0 = V_ACCVGPR_READ_B32_e64 $agpr0, !",
        ],
    ),
    "a branch that is not reached counts as a wait state": (
        "gfx900",
        [WRITE, "S_CBRANCH_SCC1 %bb.2, implicit $scc", "S_BRANCH %bb.1", "bb.1:", "S_ENDPGM 0", "bb.2:", DPP],
    ),
    "a join is first reached by the longer path": (
        "gfx942",
        [
            *(MFMA, "bb.1:", "S_CBRANCH_SCC1 %bb.3, implicit $scc", "bb.2:", "S_NOP 3", "S_BRANCH %bb.4"),
            *("bb.3:", "bb.4:", "$vgpr0 = V_ACCVGPR_READ_B32_e64 $agpr0, !"),
        ],
    ),
    "only one of two MFMAs that reach a join is measured": (
        "gfx942",
        [
            *(MFMA, "S_CBRANCH_SCC1 %bb.2, implicit $scc", "bb.1:"),
            "$a[0:3] = V_MFMA_F32_4X4X1F32_e64 $vgpr0, $vgpr1, 0, 0, 0, 0, ~, !",
            *("bb.2:", "$vgpr0 = V_ACCVGPR_READ_B32_e64 $agpr0, !"),
        ],
    ),
}


@pytest.mark.llvm
@pytest.mark.parametrize("fault", LEFT_BY_LLC)
def test_hazards_that_llc_22_leaves(fault):
    cpu, statements = LEFT_BY_LLC[fault]
    assert len(hazards_in(after_llc(late(lines(*statements), cpu)))) == 1


@pytest.mark.parametrize(
    ("cpu", "counts"),
    [
        ("gfx1250", [1, 1, 4, 4, 8, 2, 4, 2, 1, 4, 4, 4]),
        ("gfx1251", [8, 8, 16, 16, 16, 8, 16, 8, 8, 16, 8, 16]),
    ],
)
def test_a_wmma_needs_the_v_nops_that_llvm_24_inserts(cpu, counts):
    text = (
        (Path(__file__).parents[1] / "analysis/hazards/wmma-shapes.mir").read_text().replace("gfx1251", cpu)
    )
    assert [edited(text, each.fix_edits()).count("V_NOP") for each in hazards_in(text)] == counts


@pytest.mark.parametrize(
    ("cpu", "concerned", "other"),
    [
        ("gfx1150", "EXP 0, $vgpr0, $vgpr0, $vgpr0, $vgpr0, 0, 0, 15, !", WRITE),
        ("gfx90a", *(f"$v[0:1] = V_LSHLREV_B64_e64 $vgpr{n}, $v[0:1], !" for n in (7, 6))),
        ("gfx1250", *(f"S_SETREG_IMM32_B32 0, {n}, implicit-def $mode, ~" for n in (1, 2074))),
        ("gfx1250", "$sgpr0 = S_MOV_B32 $src_flat_scratch_base_lo", WRITE),
    ],
)
def test_a_hazard_with_no_rule_is_said_to_be_unchecked(cpu, concerned, other):
    codes = [[each.code for each in document(late(line, cpu)).diagnostics()] for line in (concerned, other)]
    assert codes == [["not-checked"], []]
