import pytest

from tests.support.cases import MISCOMPILES
from tests.support.commands import assert_llvm_accepts, llc
from tests.support.snippets import alarms, check, check_fix, fixed, mir, unmarked

CODE = "helper-lane-store"
STORE = "BUFFER_STORE_DWORD_OFFSET_exact $vgpr0, $sgpr0_sgpr1_sgpr2_sgpr3, 0, 0, 0, 0, implicit $exec"
BAD_STORE = f"{STORE} ; expect: {CODE}"
WQM = "$exec = S_WQM_B64 $exec, implicit-def dead $scc"
SAVE = "$sgpr4_sgpr5 = S_MOV_B64 $exec"
EXACT = "$exec = S_AND_B64 $exec, $sgpr4_sgpr5, implicit-def dead $scc"
VALU = "$vgpr0 = V_MOV_B32_e32 0, implicit $exec"
ALL_ON = "$sgpr6_sgpr7 = S_OR_SAVEEXEC_B64 -1, implicit-def $exec, implicit-def dead $scc, implicit $exec"


def lowered(*lines, cpu="gfx900"):
    return mir("\n".join([*lines, "S_ENDPGM 0"]), f"-mcpu={cpu} -start-after=machine-scheduler")


def test_a_live_mask_saved_in_wqm_is_moved_up():
    check_fix(lowered(WQM, VALU, SAVE, EXACT, BAD_STORE), lowered(SAVE, WQM, VALU, EXACT, STORE))


def test_it_stays_if_its_register_is_in_use_above():
    use = "$vgpr0 = V_MOV_B32_e32 $sgpr4, implicit $exec"
    (found,) = check(lowered(WQM, use, SAVE, EXACT, BAD_STORE))
    assert found.fix is None
    assert [related.span.line + 1 for related in found.related] == [6, 8, 9]


def test_a_dropped_switch_is_put_back():
    check_fix(lowered(SAVE, WQM, VALU, BAD_STORE), lowered(SAVE, WQM, VALU, EXACT, STORE))


@pytest.mark.parametrize(
    "lines",
    [
        [SAVE, WQM, BAD_STORE, VALU],
        [SAVE, WQM, "$sgpr4 = S_MOV_B32 0", BAD_STORE],
        [SAVE, WQM, "S_CMP_EQ_U32 $sgpr0, 0, implicit-def $scc", BAD_STORE, "$sgpr0 = S_CSELECT_B32 1, 0, implicit $scc"],
    ],
    ids=["wqm may be needed later", "the mask is gone", "scc is live"],
)  # fmt: skip
def test_no_fix_where_it_could_change_other_code(lines):
    assert [found.fix for found in check(lowered(*lines))] == [None]


@pytest.mark.llvm
def test_with_virtual_registers_the_fix_returns_to_wqm():
    enter = "$exec_lo = S_WQM_B32 $exec_lo, implicit-def dead $scc"
    text = fixed(lowered("%live:sreg_32 = COPY $exec_lo", enter, STORE, VALU, cpu="gfx1030"), CODE)
    assert f"{STORE}\n    $exec_lo = COPY %wqm_exec\n" in text
    check(text)
    assert_llvm_accepts(text)


def test_a_join_brings_helper_lanes_back():
    check(
        mir(
            f"""
            bb.0:
              {SAVE}
              {WQM}
              V_CMP_EQ_U32_e32 0, $vgpr0, implicit-def $vcc, implicit $exec
              $sgpr6_sgpr7 = S_AND_SAVEEXEC_B64 $vcc, implicit-def $exec, implicit-def $scc, implicit $exec
              S_CBRANCH_EXECZ %bb.2, implicit $exec
            bb.1:
              {BAD_STORE}
              {EXACT}
              {STORE}
            bb.2:
              $exec = S_OR_B64 $exec, $sgpr6_sgpr7, implicit-def $scc
              EXP_DONE 0, $vgpr0, $vgpr0, $vgpr0, $vgpr0, -1, 0, 15, implicit $exec ; expect: {CODE}
              S_ENDPGM 0"""
        )
    )


def test_whole_wave_code_is_no_place_for_a_store():
    check(lowered(ALL_ON, BAD_STORE, "$exec = S_MOV_B64 $sgpr6_sgpr7", STORE))


def test_whole_wave_code_that_is_never_left():
    check(lowered(VALU, ALL_ON, BAD_STORE))


def test_a_return_in_wqm_is_named_when_it_is_alone():
    check(mir(f"{SAVE}\n{WQM}\nSI_RETURN_TO_EPILOG $vgpr0 ; expect: {CODE}"))


@pytest.mark.parametrize(
    "lines",
    [
        [WQM, EXACT, STORE],
        [WQM, "$exec = S_MOV_B64 0", STORE],
        [WQM, 'INLINEASM &"s_and_b64 exec, exec, s[4:5]", 1', STORE],
        [WQM, "GLOBAL_STORE_DWORD $vgpr2_vgpr3, $vgpr0, 0, 0, implicit $exec"],
        ["$exec = S_MOV_B64 -1", STORE],
        [ALL_ON, STORE],
        [*["$exec = S_NOT_B64 $exec, implicit-def $scc"] * 2, STORE],
    ],
    ids=["live-in", "no lanes", "inline asm", "global", "init.exec", "init.whole.wave", "negated twice"],
)
def test_quiet_without_evidence(lines):
    assert [found for found in alarms(lowered(*lines)) if found.code in (CODE, "internal-error")] == []


@pytest.mark.llvm
@pytest.mark.parametrize("stop", ["si-wqm", "virtregrewriter,2", "stack-frame-layout"])
@pytest.mark.parametrize(("name", "count"), [("wqm-live-mask.ll", 1), ("wqm-live-mask.ok.ll", 0)])
def test_on_what_llc_makes_of_init_exec(name, count, stop):
    output = llc(unmarked((MISCOMPILES / name).read_text()), f"-stop-after={stop}").stdout
    assert "S_WQM" in output
    assert [found.code for found in alarms(output, mcpu="gfx900")].count(CODE) == count
