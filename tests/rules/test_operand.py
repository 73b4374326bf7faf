import pytest

from tests.support.commands import assert_llvm_accepts, llc
from tests.support.snippets import check, check_fix, fixed, mir, unmarked

WRONG = [
    (
        "gfx900",
        "$vgpr0 = V_ADD_U32_e64 $vgpr1, $vgpr2, implicit $exec",
        "takes 3 operands (src0, src1, clamp), not 2",
    ),
    ("gfx900", "$sgpr0 = S_MOV_B32 1, 2", "takes 1 operand (src0), not 2"),
    ("gfx900", "S_MOV_B32 $sgpr0", "has 1 result (sdst), not 0"),
    ("gfx900", "$sgpr0 = S_NOP 0", "has 0 results, not 1"),
    ("gfx900", "$sgpr0 = S_MOV_B32 $vgpr0", "must be a 32-bit SGPR, but `$vgpr0` is a 32-bit VGPR"),
    ("gfx900", "%0:vgpr_32 = S_MOV_B32 0", "`sdst` of `S_MOV_B32` must be a 32-bit SGPR"),
    ("gfx900", "$exec_hi = V_MOV_B32_e32 0, implicit $exec", "`$exec_hi` is a 32-bit SGPR"),
    ("gfx900", "$sgpr0 = S_MOV_B64 0", "must be a 64-bit SGPR"),
    ("gfx900", "$sgpr0 = S_MOV_B32 undef %0.sub0_sub1:sgpr_128", "is a 64-bit SGPR"),
    ("gfx900", "$sgpr0 = S_MOV_B32 undef %0.sub2:sreg_64", "has no `sub2`"),
    ("gfx900", "S_NOP $sgpr0", "cannot be a register"),
    ("gfx900", "$vgpr0 = V_ADD_U32_e32 1, 2, implicit $exec", "`src1` of `V_ADD_U32_e32` must be a register"),
    ("gfx1030", "$sgpr0_sgpr1 = V_CMP_EQ_U32_e64 0, $vgpr0, implicit $exec", "32-bit SGPR in wave32"),
    ("gfx90a", "$vgpr1_vgpr2 = GLOBAL_LOAD_DWORDX2 $vgpr4_vgpr5, 0, 0, implicit $exec", "even register"),
    ("gfx900", "%0 = S_MOV_B32 0", "has no register class"),
    ("gfx900", "$vgpr0 = V_MOV_B32_e32 0", "lacks `implicit $exec`"),
    ("gfx900", "S_NOP 0, implicit undef %0:sreg_32, implicit undef %0:vgpr_32", "cannot be both"),
    ("gfx900", "S_WAITCNT .Vmcnt_64", "`Vmcnt_N` below 63"),
    ("gfx900", "S_BRANCH 3", "must be a block, such as `%bb.3`"),
    ("gfx900", "$sgpr0:sreg_32 = S_MOV_B32 0", "takes no class"),
    ("gfx900", "%0:vreg_64 = REG_SEQUENCE $vgpr0, %subreg.sub0, $vgpr1", "takes pairs"),
    ("gfx900", "%0:vreg_64 = REG_SEQUENCE $vgpr0, $vgpr1", "takes pairs"),
    ("gfx900", "%0:vgpr_32 = PHI %bb.0, %0", "the block that it comes from"),
    ("gfx900", "%0:_(s64) = COPY $vgpr0", "has 64 bits, but `$vgpr0` has 32"),
]
RIGHT = [
    ("gfx900", "$sgpr30_sgpr31 = S_CALL_B64 0"),
    ("gfx900", "%0:vreg_64 = REG_SEQUENCE $vgpr0, 3, $vgpr1, %subreg.sub1"),
    ("gfx900", "$vgpr1_vgpr2 = GLOBAL_LOAD_DWORDX2 $vgpr4_vgpr5, 0, 0, implicit $exec"),
    ("gfx900", "$sgpr0 = S_MOV_B32 undef %0.sub1:sreg_64"),
    ("gfx900", "$exec_hi = S_MOV_B32 $vcc_hi"),
    ("gfx900", "S_NOP 0, csr_amdgpu"),
    ("gfx1030", "$sgpr0 = V_CMP_EQ_U32_e64 0, $vgpr0, implicit $exec"),
    ("gfx900", "%2:_(s64) = G_IMPLICIT_DEF\n%0:_(s32), %1:_(s32) = G_UNMERGE_VALUES %2"),
]


def on(cpu, line):
    return mir(line, f"-mcpu={cpu} -run-pass=none")


@pytest.mark.parametrize(("cpu", "line", "words"), WRONG)
def test_names_what_is_wrong(cpu, line, words):
    (found,) = check(on(cpu, f"{line} ; expect: operand"))
    assert words in found.message


@pytest.mark.parametrize(("cpu", "line"), RIGHT)
def test_accepts(cpu, line):
    check(on(cpu, line))


@pytest.mark.llvm
def test_llvm_agrees():
    assert [line for cpu, line, _ in WRONG if llc(on(cpu, line), "-run-pass=none").returncode == 0] == []
    for cpu, line in RIGHT:
        assert_llvm_accepts(on(cpu, line))


def test_takes_either_wave_size_when_it_is_unknown():
    body = """
        $sgpr0 = V_CMP_EQ_U32_e64 0, $vgpr0, implicit $exec
        $sgpr0_sgpr1 = V_CMP_EQ_U32_e64 0, $vgpr0, implicit $exec
    """
    check(mir(body, "-run-pass=none"))


def test_takes_the_vcc_lo_that_llc_prints_in_wave32():
    check(on("gfx1030", "V_CMP_EQ_U32_e32 0, $vgpr0, implicit-def $vcc_lo, implicit $exec"))


def test_adds_implicit_operands_before_memory_operands_and_comments():
    load = "$vgpr0 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 0, 0{} :: (load (s32)) ; first"
    check_fix(mir(load.format("") + " ; expect: operand"), mir(load.format(", implicit $exec")))


@pytest.mark.llvm
def test_adds_implicit_operands_to_an_opcode_with_no_others():
    assert_llvm_accepts(fixed(unmarked(mir("V_NOP_e32 pre-instr-symbol <mcsymbol a>")), "operand"))
