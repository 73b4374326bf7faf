"""What the operand frame decides, and the integer instructions that llc's output seldom reaches."""

import pytest

from amdgpu_ls.simulator.run import UnsupportedError
from tests.simulator.machine_code import held, run
from tests.support.comparing import AFTER_ISEL, FINAL_MIR, assert_same

EXEC = "implicit $exec"


@pytest.mark.parametrize(
    ("cpu", "instruction", "result"),
    [
        ("gfx900", "V_ADD_U16_e32 $vgpr1, $vgpr1", 0x00000004),
        ("gfx900", "V_ADD_I16_e64 0, $vgpr1, 0, $vgpr1, 0, 0", 0xAAAA0004),
        ("gfx900", "V_ADD_I16_e64 12, $vgpr1, 0, $vgpr1, 0, 0", 0x0003BBBB),
        ("gfx1030", "V_ADD_NC_U16_e64 0, $vgpr1, 0, $vgpr1, 0, 0", 0xAAAA0004),
        ("gfx900", "V_PK_ADD_U16 8, $vgpr1, 8, -1, 0, 0, 0, 0, 0", 0x00000001),
        ("gfx900", "V_PK_ADD_U16 8, $vgpr1, 8, 1, 0, 0, 0, 0, 0", 0x00010003),
        ("gfx900", "V_PK_SUB_U16 4, $vgpr1, 8, $vgpr1, 1, 0, 0, 0, 0", 0x00010000),
        ("gfx900", "V_SUB_U32_sdwa 0, $vgpr1, 0, $vgpr1, 0, 1, 1, 5, 4", 0xFFFFFF00),
        ("gfx900", "V_SUB_U32_sdwa 0, $vgpr1, 0, $vgpr1, 0, 1, 0, 5, 4", 0x0000FF00),
        ("gfx900", "V_SUB_U32_sdwa 0, $vgpr1, 0, $vgpr1, 0, 1, 2, 5, 4", 0xAAAAFFBB),
        ("gfx900", "V_LERP_U8_e64 $vgpr1, 0, 65536", 0x00010001),
        ("gfx900", "V_MUL_U32_U24_e32 -1, $vgpr1", 0xFFFFFF * 0x10002 & 0xFFFFFFFF),
    ],
)
def test_what_a_result_leaves_in_its_register(cpu, instruction, result):
    waves = run(f"$vgpr0 = {instruction}, {EXEC}", cpu, vgpr0=[0xAAAABBBB], vgpr1=[0x00010002])
    assert held(waves, "vgpr0", 1) == [result]


def test_a_carry_is_clear_in_the_lanes_that_are_off():
    waves = run(f"$vgpr0, $sgpr0_sgpr1 = V_ADD_CO_U32_e64 $vgpr0, -1, 0, {EXEC}", exec_=0b0111, vgpr0=[1, 0])
    assert (held(waves, "vgpr0"), held(waves, "sgpr0")) == ([0, 0xFFFFFFFF, 0, 0], 0b0101)


def test_both_components_of_a_dual_instruction_read_before_either_writes():
    dual = "V_DUAL_MOV_B32_e32_X_MOV_B32_e32_gfx11"
    waves = run(f"$vgpr0, $vgpr1 = {dual} $vgpr1, $vgpr0, {EXEC}", "gfx1100", vgpr0=[1], vgpr1=[2])
    assert (held(waves, "vgpr0", 1), held(waves, "vgpr1", 1)) == ([2], [1])


def test_undefined_bits_spoil_only_what_depends_on_them():
    body = f"""$vgpr0 = V_LSHL_OR_B32_e64 $vgpr9, 8, 5, {EXEC}
        $vgpr0 = V_ADD_U32_e32 2, $vgpr0, {EXEC}
        $vgpr1 = V_BFE_U32_e64 $vgpr0, 0, 8, {EXEC}
        $vgpr2 = V_BFE_U32_e64 $vgpr0, 1, 8, {EXEC}"""
    waves = run(body)
    assert (held(waves, "vgpr1", 1), held(waves, "vgpr2", 1)) == ([7], [None])


def test_an_index_past_the_tuple_reads_no_value():
    body = "$sgpr4 = S_MOVRELS_B32 $sgpr0, implicit $m0, implicit $sgpr0_sgpr1"
    assert [held(run(body, m0=index, sgpr0=10, sgpr1=11, sgpr2=12), "sgpr4") for index in range(3)] == [
        10,
        11,
        None,
    ]


def test_a_modifier_with_no_semantics_is_refused():
    with pytest.raises(UnsupportedError, match="with `neg` or `abs` on an integer"):
        run(f"$vgpr0 = V_PK_ADD_U16 9, $vgpr1, 8, $vgpr1, 0, 0, 0, 0, 0, {EXEC}")


INDEXING = """
define i32 @picked(<16 x i32> %v, i32 %n) {
  %low = and i32 %n, 7
  %index = add nuw i32 %low, 3
  %r = extractelement <16 x i32> %v, i32 %index
  ret i32 %r
}
define <16 x i32> @placed(<16 x i32> %v, i32 %x, i32 inreg %n) {
  %low = and i32 %n, 7
  %index = add nuw i32 %low, 3
  %r = insertelement <16 x i32> %v, i32 %x, i32 %index
  ret <16 x i32> %r
}
define i32 @scalar(<10 x i32> inreg %v, i32 inreg %n) {
  %index = and i32 %n, 7
  %new = insertelement <10 x i32> %v, i32 %n, i32 %index
  %other = xor i32 %index, 1
  %r = extractelement <10 x i32> %new, i32 %other
  ret i32 %r
}
"""
# Those that the generator of programs does not use.
RARE_INTRINSICS = """
define { i64, i64, <4 x i32> } @sliding(i64 %a, i32 %b, i64 %c, <4 x i32> %sums) {
  %plain = call i64 @llvm.amdgcn.qsad.pk.u16.u8(i64 %a, i32 %b, i64 %c)
  %masked = call i64 @llvm.amdgcn.mqsad.pk.u16.u8(i64 %a, i32 %b, i64 %c)
  %wide = call <4 x i32> @llvm.amdgcn.mqsad.u32.u8(i64 %a, i32 %b, <4 x i32> %sums)
  %one = insertvalue { i64, i64, <4 x i32> } poison, i64 %plain, 0
  %two = insertvalue { i64, i64, <4 x i32> } %one, i64 %masked, 1
  %r = insertvalue { i64, i64, <4 x i32> } %two, <4 x i32> %wide, 2
  ret { i64, i64, <4 x i32> } %r
}
define i64 @masks(i32 inreg %a) {
  %quads = call i32 @llvm.amdgcn.s.quadmask.i32(i32 %a)
  %r = call i64 @llvm.amdgcn.s.bitreplicate(i32 %quads)
  ret i64 %r
}
"""


@pytest.mark.llvm
@pytest.mark.parametrize(
    "flags",
    [
        "-mcpu=gfx900",
        f"-mcpu=gfx900 {FINAL_MIR}",
        f"-mcpu=gfx900 -global-isel {AFTER_ISEL}",
        "-mcpu=gfx1030 -stop-before=finalize-isel",
        f"-mcpu=gfx1100 -global-isel {FINAL_MIR}",
        "-mcpu=gfx1100",
    ],
)
def test_indexed_registers_and_rare_intrinsics_agree_with_llc(flags):
    assert_same(INDEXING + RARE_INTRINSICS, flags)
