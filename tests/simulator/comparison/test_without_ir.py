"""Machine code against machine code, where no IR says what it takes and gives."""

import pytest

from tests.support.comparing import AFTER_ISEL, HSA, PAL, compared, compiled
from tests.support.snippets import mir

RETURN = "s_setpc_b64 s[30:31]"
FUNCTIONS = """
define i16 @narrow(i16 %a, i16 %b) {
  %m = mul i16 %a, %b
  %s = lshr i16 %m, 3
  ret i16 %s
}
define i32 @low_half(i32 %a, i32 %b, i32 %c) {
  %m = mul i32 %a, %b
  %s = add i32 %m, %c
  ret i32 %s
}
define i32 @spills(i32 %a, i1 %c) {
  br i1 %c, label %then, label %end
then:
  %b = xor i32 %a, 77
  br label %end
end:
  %r = phi i32 [%a, %0], [%b, %then]
  ret i32 %r
}
define amdgpu_kernel void @restrict(ptr addrspace(1) noalias readonly %x, ptr addrspace(1) noalias writeonly %y) {
  %x1 = getelementptr i32, ptr addrspace(1) %x, i32 1
  %y1 = getelementptr i32, ptr addrspace(1) %y, i32 1
  %a = load i32, ptr addrspace(1) %x
  store i32 %a, ptr addrspace(1) %y1
  %b = load i32, ptr addrspace(1) %x1
  store i32 %b, ptr addrspace(1) %y
  ret void
}
"""
STAGED = """
declare i32 @outside(i32)
define i16 @calls(i32 %a) {
  %r = call i32 @outside(i32 %a)
  %t = trunc i32 %r to i16
  ret i16 %t
}
define amdgpu_ps float @second(float %unused, float %x) {
  %y = fmul float %x, 3.0
  ret float %y
}
define amdgpu_ps float @first(float %x) {
  %y = fadd float %x, 3.0
  ret float %y
}
"""


def edited(body, old, new):
    text = "f:\n" + body.replace(";", "\n") + "\n"
    assert old in text
    return compared(text, text.replace(old, new.replace(";", "\n")), (".amdgcn",) * 2, mcpu="gfx900")["f"]


def test_two_compilations_of_one_source_do_not_differ():
    slow, fast = (compiled(FUNCTIONS, HSA, "-mcpu=gfx900", level) for level in ("-O0", "-O2"))
    found = {name: each.verdict for name, each in compared(fast, slow, (".s", ".s")).items()}
    assert found == {"narrow": "same", "low_half": "unknown", "spills": "same", "restrict": "same"}


def test_mir_tells_what_its_assembly_takes_and_gives():
    early, late = (compiled(STAGED, PAL, "-mcpu=gfx1200", *stop) for stop in ([AFTER_ISEL], []))
    for found in (compared(early, late, (".mir", ".s")), compared(late, early, (".s", ".mir"))):
        assert [each.verdict for each in found.values()] == ["same"] * 3


def test_a_result_that_a_loop_also_reads_is_compared():
    loop = f"s_mov_b32 s4, 3; l:; v_add_u32 v0, v0, v1; s_sub_u32 s4, s4, 1; s_cbranch_scc0 l; {RETURN}"
    assert edited(loop, "v_add_u32", "v_sub_u32").verdict == "differs"
    assert edited(loop, "s4", "s5")[1:3] == ("same", "with no IR, it is taken to return v0")


def test_a_callee_saved_register_is_no_temporary():
    body = f"v_add_u32 v2, v0, v1; v_xor_b32 v0, v2, v1; {RETURN}"
    assert edited(body, "v2", "v3").verdict == "same"
    assert "does not restore the callee-saved register `v40`" in edited(body, "v2", "v40").reason


def test_a_wave_reads_lds_after_its_own_writes():
    body = (
        "s_mov_b64 exec, -1; v_mbcnt_lo_u32_b32 v2, -1, 0; v_mbcnt_hi_u32_b32 v2, -1, v2;"
        f"v_lshlrev_b32 v2, 2, v2; ds_write_b32 v2, v2; ds_read_b32 v0, v2 offset:4; {RETURN}"
    )
    assert edited(body, "offset:4", "offset:8").verdict == "differs"


@pytest.mark.parametrize(
    ("new", "verdict"), [("v_sub_u32 v1, v0, v2", "unknown"), ("v_add_u32 v1, v2, v0", "same")]
)
def test_code_that_shows_nothing_is_same_only_if_its_registers_are(new, verdict):
    assert edited("v_add_u32 v1, v0, v2; s_endpgm", "v_add_u32 v1, v0, v2", new).verdict == verdict


def test_same_says_when_no_result_is_defined():
    text = mir("%0:vgpr_32 = IMPLICIT_DEF\nS_ENDPGM 0, implicit %0")
    (found,) = compared(text, text, (".mir", ".mir"), mcpu="gfx900").values()
    assert found[1:3] == ("same", "the first side returns and stores nothing that is defined")


def test_what_a_nop_keeps_alive_is_a_result():
    text = mir("%0:vgpr_32 = V_ADD_U32_e32 5, $vgpr0, implicit $exec\nS_NOP 0, implicit %0\nS_ENDPGM 0")
    (found,) = compared(
        text, text.replace("ADD", "XOR").replace("U32", "B32"), (".mir",) * 2, mcpu="gfx900"
    ).values()
    assert found.reason.startswith("`%0` is 4 instead of 6")


def test_an_address_whose_symbol_is_lost_is_unknown():
    body = f"s_getpc_b64 s[4:5]; s_add_u32 s4, s4, 0x120; s_addc_u32 s5, s5, 0; global_load_dword v0, v0, s[4:5]; {RETURN}"
    assert edited(body, "0x120", "0x140").verdict == "unknown"


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [
        ("target-flags(amdgpu-rel32-lo) @g", "target-flags(amdgpu-rel32-hi) @g", "same"),
        ("target-flags(amdgpu-rel32-lo) @g + 4", "target-flags(amdgpu-rel32-hi) @g + 12", "same"),
        ("@g + 4", "@g + 12", "unknown"),
    ],
)
def test_written_offsets_from_the_program_counter_mean_what_llc_makes_of_them(low, high, verdict):
    text = f"""--- |
  @g = addrspace(1) global [2 x i32] [i32 5, i32 6]
  define void @f() {{ ret void }}
...
---
name: f
body: |
  bb.0:
    $sgpr4_sgpr5 = SI_PC_ADD_REL_OFFSET {low}, {high}, implicit-def $scc
    $sgpr6 = S_LOAD_DWORD_IMM $sgpr4_sgpr5, 0, 0
    $vgpr0 = V_MOV_B32_e32 $sgpr6, implicit $exec
    SI_RETURN implicit $vgpr0
...
"""
    assembly = compiled(text, HSA, "-mcpu=gfx1100", "-x=mir", "-start-before=prologepilog")
    assert compared(text, assembly, (".mir", ".s"))["f"].verdict == verdict
