"""The rules of final code, on assembly."""

from textwrap import dedent

import pytest

from tests.support.snippets import alarms, assembly, check, check_fix, document, fixed, unmarked
from tools.corpus import run

AS_LLC_PRINTS = "; %bb.0:\n"
DESCRIPTOR = ".amdhsa_kernel f\n.amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 8\n.end_amdhsa_kernel\n"

# Each has a line `-` that draws the finding or gives way to the fix, and the lines `+` of that fix.
FIXES = {
    "gfx900: a new wait": """
        global_load_dword v2, v[0:1], off
        global_load_dword v3, v[0:1], off offset:4
      + s_waitcnt vmcnt(1)
        v_add_u32 v4, 1, v2 ; expect: missing-wait""",
    "gfx900: a tighter wait": """
        global_load_dword v2, v[0:1], off
      - s_waitcnt lgkmcnt(0) // for nothing
      + s_waitcnt vmcnt(0) lgkmcnt(0) // for nothing
        v_add_u32 v4, 1, v2 ; expect: missing-wait""",
    "gfx1200: split counters": """
        global_load_b32 v2, v[0:1], off
        ds_load_b32 v3, v0
      + s_wait_loadcnt_dscnt 0x0
        v_add_nc_u32 v4, v3, v2 ; expect: missing-wait""",
    "gfx1100: above a clause": """
        s_load_b64 s[0:1], s[4:5], 0
      + s_waitcnt lgkmcnt(0)
        s_clause 0x1
        global_load_b32 v2, v0, s[2:3]
        global_load_b32 v3, v0, s[0:1] ; expect: missing-wait""",
    "gfx900: a longer nop": """
        v_readfirstlane_b32 s0, v0
      - s_nop 1
      + s_nop 4
        global_load_dword v1, v0, s[0:1] ; expect: hazard""",
    "gfx1100: a dependency wait": """
        v_exp_f32 v0, v1
      + s_waitcnt_depctr depctr_va_vdst(0)
        v_add_f32 v2, v0, v0 ; expect: hazard""",
    "gfx1200: an offset from the program counter": """
        v_mov_b32 v0, s0
        s_getpc_b64 s[0:1]
      + s_wait_alu depctr_sa_sdst(0)
      - s_add_co_u32 s0, s0, g@rel32@lo+4 ; expect: hazard
      + s_add_co_u32 s0, s0, g@rel32@lo + 8""",
    "gfx900: a mask": """
        v_cmp_lt_u32 s[0:1], v0, 16
        s_not_b64 s[0:1], s[0:1]
      - s_mov_b64 vcc, s[0:1]
      + s_and_b64 vcc, exec, s[0:1]
        s_cbranch_vccnz f ; expect: missing-exec-mask""",
    "gfx900: helper lanes": """
        s_mov_b64 s[12:13], exec
        s_wqm_b64 exec, exec
      + s_and_b64 exec, exec, s[12:13]
        exp mrt0 v0, v1, v2, v3 done vm ; expect: helper-lane-store""",
    "gfx900: a late restore": """
        v_cmp_lt_u32 vcc, v0, v1
        s_and_saveexec_b64 s[0:1], vcc
        s_cbranch_execz join
        v_mov_b32 v1, 1
        join:
      + s_or_b64 exec, exec, s[0:1]
        v_mov_b32 v2, 2 ; expect: code-before-exec-restore
      - s_or_b64 exec, exec, s[0:1]""",
}


def sides(name):
    lines = [line.strip() for line in FIXES[name].strip("\n").split("\n")] + ["s_endpgm"]
    before, after = ("\n".join(e.lstrip("+- ") for e in lines if e[0] != sign) for sign in "+-")
    return assembly(before, name.partition(":")[0]), unmarked(assembly(after, name.partition(":")[0]))


@pytest.mark.parametrize("name", FIXES)
def test_a_fix_is_in_assembly_syntax(name):
    check_fix(*sides(name))


@pytest.mark.llvm
@pytest.mark.parametrize("name", FIXES)
def test_a_fixed_file_assembles(name):
    command = ["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={name.partition(':')[0]}"]
    assert run(command, sides(name)[1]).errors == ""


def test_findings_speak_of_registers_and_opcodes_as_assembly_does():
    (found,) = alarms(sides("gfx900: a longer nop")[0])
    assert "may read `s0` before `v_readfirstlane_b32` has written it" in found.message


def test_no_fix_moves_the_end_of_a_branch_that_counts_words():
    code = "s_load_dword s0, s[4:5], 0\ns_cbranch_scc0 1\ns_mov_b32 s1, s0 ; expect: missing-wait\ns_endpgm"
    listing = "".join(f"{line.split(';')[0]} // {4 * n:012X}:\n" for n, line in enumerate(code.split("\n")))
    assert [(each.code, each.fix) for each in alarms(listing, mcpu="gfx900")] == [("missing-wait", None)]


def test_a_sleep_may_be_written_in_32_bits_and_a_constant_may_not():
    check(assembly("s_sleep 0xffff8000\ns_movk_i32 s0, 0xffff8000 ; expect: syntax"))


def test_syntax_errors_cost_one_line_each():
    found = check(
        assembly("""
        v_ad_f32 v0, v1, v2 ; expect: syntax
        s_load_dword s0, s[4:5], 0
        s_mov_b32 s1, s0 ; expect: missing-wait
        again:
        again: ; expect: syntax
        s_branch agian ; expect: syntax
        """)
    )
    assert "did you mean `v_add_f32`" in found[0].message
    assert "`again`" in found[-1].message


@pytest.mark.parametrize("leader", [";", "//"])
def test_an_ignore_comment(leader):
    check(assembly(f"s_load_dword s0, s[4:5], 0\ns_mov_b32 s1, s0 {leader} amdgpu-ls: ignore[missing-wait]"))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("s_load_dword s0, s[4:5], 0\ns_endpgm\n", "no processor is named"),
        (assembly("s_nop 0\n.long 0xbf800000\ns_endpgm"), "what `.long` puts in the code"),
        (assembly("s_load_dword s0, s[4:5], 0\nv_add_f32 X, v0, v1") + "#define X v0\n", "not known"),
        (
            assembly("s_setpc_b64 s[0:1]\nsomewhere:\ns_mov_b32 s0, 0") + ".type f,@function\n",
            "no branch leads",
        ),
    ],
)
def test_what_is_not_checked_is_said(text, reason):
    assert [(each.code, reason in each.message) for each in document(text).diagnostics()] == [
        ("not-checked", True)
    ]


@pytest.mark.parametrize("code", ["hazard", "missing-wait"])
def test_selecting_a_code_keeps_the_gap_that_it_shares_with_another(code):
    (found,) = document("s_load_dword s0, s[4:5], 0\ns_endpgm\n", select=(code,)).diagnostics()
    assert "no processor is named" in found.message


def test_the_file_s_target_wins_over_the_options():
    check(assembly("v_mfma_f32_4x4x1_16b_f32 a[0:3], v0, v1, a[0:3]"), mcpu="gfx1100")


def test_a_test_of_the_assembler_is_no_whole_program():
    code = "s_load_dword s0, s[4:5], 0\ns_mov_b32 s1, s0\n"
    (found,) = document(
        f"// RUN: llvm-mc -triple=amdgcn -mcpu=gfx900 -show-encoding %s\n{code}"
    ).diagnostics()
    assert (found.code, found.severity) == ("missing-wait", "hint")


SELECT = "v_cmp_eq_u32 vcc, v0, v1\nv_cndmask_b32 v2, v0, v1, vcc\n"


def test_llvm_s_caution_is_a_warning_only_in_its_own_output():
    (by_hand,), (printed,) = (document(assembly(lead + SELECT)).diagnostics() for lead in ("", AS_LLC_PRINTS))
    assert (by_hand.severity, printed.severity) == ("info", "warning")
    assert "LLVM pads this out of caution" in by_hand.message


def test_a_caution_hides_no_hazard_behind_it():
    check(assembly(SELECT + "v_mov_b32 v3, vcc_lo ; expect: hazard"))


def test_a_pattern_is_reported_and_mended_once():
    text = assembly("v_readfirstlane_b32 s0, v0\nv_mov_b32 v1, s0\n" * 30)
    (found,) = alarms(text)
    assert "in 29 other places" in found.message
    check(fixed(text, "hazard"))


FILL = "s_mov_b32 m0, {}\ns_nop 0\nbuffer_load_dword v1, s[0:3], 0 offen lds\n"
EARLIER = FILL.format("s9") + "s_waitcnt vmcnt(0)\n"


@pytest.mark.parametrize(
    ("code", "codes"),
    [
        (FILL.format("s8") + "ds_read_b32 v2, v3", ["missing-wait"]),
        (EARLIER + FILL.format("s8") + "ds_read_b32 v2, v3", ["not-checked"]),
        (
            EARLIER + FILL.format(4096) + "v_lshlrev_b32 v3, 2, v0\nds_read_b32 v2, v3 offset:4096",
            ["missing-wait"],
        ),
        (FILL.format(4096) + "v_lshlrev_b32 v3, 2, v0\nds_read_b32 v2, v3", []),
    ],
    ids=["nothing else wrote", "pipelined", "same bytes", "other bytes"],
)
def test_a_load_into_lds_needs_evidence_of_overlap(code, codes):
    found = document(assembly(code, "gfx900") + DESCRIPTOR, select=("missing-wait",)).diagnostics()
    assert [each.code for each in found] == codes


@pytest.mark.parametrize(("lead", "later", "count"), [("", 15, 0), ("", 14, 1), (AS_LLC_PRINTS, 15, 1)])
def test_a_counter_cannot_pass_its_maximum(lead, later, count):
    reads = "".join(f"ds_read_b32 v{n + 1}, v0\n" for n in range(later + 1))
    assert len(alarms(assembly(f"{lead}{reads}v_mov_b32 v0, v1"))) == count


def test_a_barrier_is_held_to_the_function_s_others():
    store, wait = "ds_write_b32 v0, v1\n", "s_waitcnt lgkmcnt(0)\n"
    check(assembly(f"{store}{wait}s_barrier\n{store}s_barrier ; expect: missing-wait"))
    check(assembly(f"{store}s_barrier\n{store}s_barrier"))


def test_an_invalidate_waits_for_the_atomic_above_it():
    check(assembly("global_atomic_swap v0, v1, s[0:1]\nbuffer_inv sc1 ; expect: missing-wait"))
    check(assembly("global_store_dword v0, v1, s[0:1]\nbuffer_inv sc1"))


def test_a_flat_access_is_taken_for_a_global_one_where_there_is_no_other():
    code = "flat_load_dword v2, v[0:1]\ns_waitcnt vmcnt(0)\nv_mov_b32 v3, v2"
    check(assembly(code, "gfx803"))
    check(assembly(f"{code} ; expect: missing-wait", "gfx900"))


def test_only_a_function_that_shows_a_caller_may_have_been_handed_a_hazard():
    code = "s_sub_co_i32 s2, s2, s3\nv_mov_b32 v0, s2"
    check(assembly(f"{code}\ns_endpgm", "gfx1200"))
    waits = "".join(
        f"s_wait_{each} 0\n" for each in ("loadcnt_dscnt", "expcnt", "samplecnt", "bvhcnt", "kmcnt")
    )
    check(assembly(f"{AS_LLC_PRINTS}{waits}{code} ; expect: hazard\ns_endpgm", "gfx1200"))


def test_llc_s_comment_shows_a_caller_where_no_return_does():
    check(assembly("s_mov_b32 s4, s5 ; expect: missing-wait\ns_setpc_b64 s[4:5]") + "; Function info:\n")


def test_scc_is_lost_only_if_it_was_made_for_a_reader():
    rest = "s_or_saveexec_b64 s[4:5], -1\ns_cbranch_scc1 f"
    check(assembly(f"s_cmp_eq_u32 s0, 0\n{rest} ; expect: scc-clobbered"))
    check(assembly(f"s_lshl_b32 s0, s0, 1\nv_mov_b32 v0, s0\n{rest}"))


def test_a_shader_hands_its_epilog_results_that_are_ready():
    load, leave = assembly("buffer_load_dword v0, off, s[0:3], 0"), "\t; return to shader part epilog\n"
    assert fixed(load + leave, "missing-wait") == f"{load}\ts_waitcnt vmcnt(0)\n{leave}"


def test_nothing_flows_through_null():
    loop = """
        s_mov_b32 s0, 0
        again:
        s_add_u32 s4, s4, 1
        v_add_co_u32 v0, null, v0, 1
        v_cmp_lt_u32 vcc_lo, v1, v0
        s_or_b32 s0, vcc_lo, s0
        s_andn2_b32 exec_lo, exec_lo, s0
        s_cbranch_execnz again
        s_or_b32 exec_lo, exec_lo, s0
        """
    check(assembly(f"{loop}v_mov_b32 v2, s4 ; expect: sgpr-after-divergent-loop", "gfx1030"))
    check(assembly(f"{loop}s_load_dword s4, s[6:7], null\ns_waitcnt 0\nv_mov_b32 v2, s4", "gfx1030"))


def test_llc_reads_a_saved_exec_as_a_number_only_for_an_undefined_operand():
    waterfall = """
        .LBB0_1:
        v_readfirstlane_b32 s4, v0
        v_cmp_eq_u32 vcc, s4, v0
        s_and_saveexec_b64 s[0:1], vcc
        s_xor_b64 exec, exec, s[0:1]
        s_cbranch_execnz .LBB0_1
        s_mov_b64 exec, s[2:3]
        v_add_f32 v1, s0, v1
        v_add_f32 v1, s4, v1 ; expect: sgpr-after-divergent-loop
        """
    check(assembly(AS_LLC_PRINTS + dedent(waterfall), "gfx900"))


def test_a_mask_in_vcc_is_followed_though_only_the_opcode_names_it():
    loop = """
        again:
        v_add_u32 v0, 1, v0
        v_cmp_eq_u32 vcc, v0, v1
        s_andn2_b64 exec, exec, vcc
        s_cbranch_execnz again
        s_mov_b64 exec, s[2:3]
        v_cndmask_b32 v2, v3, v4, vcc ; expect: sgpr-after-divergent-loop
        """
    check(assembly(loop, "gfx900"))


def test_the_habits_of_hand_written_kernels_are_no_faults():
    check(
        assembly(
            """
            buffer_load_dword v1, v0, s[0:3], 0 offen
            s_barrier
            s_mov_b64 exec, -1
            buffer_store_dword v2, v0, s[0:3], 0 offen
            s_add_u32 s8, s9, 1
            s_andn2_b32 s10, s11, s12
            s_addc_u32 s10, s13, 0
            """,
            "gfx906",
        )
    )


def test_a_shader_that_opens_with_a_wait_has_no_caller():
    code = assembly("; %bb.0:\ns_waitcnt vmcnt(0)\ns_endpgm\n.Lfunc_end0:\n; -- End function")
    check(code + "; Kernel info:\n")
