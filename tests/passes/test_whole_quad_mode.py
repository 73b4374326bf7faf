import re

import pytest

from amdgpu_ls.passes.registry import built_in_passes
from tests.support.cases import CASES
from tests.support.commands import assert_llvm_accepts, cli, llc
from tests.support.snippets import after_pass, check, document, mir, unmarked

NAME = "whole-quad-mode"
STORE = "BUFFER_STORE_DWORD_OFFSET_exact $vgpr0, $sgpr0_sgpr1_sgpr2_sgpr3, 0, 0, 0, 0, implicit $exec"
WQM = "$vgpr0 = WQM $vgpr0, implicit $exec"
KILL = "SI_KILL_I1_TERMINATOR $sgpr4_sgpr5, 0, implicit-def $exec, implicit-def $scc, implicit $exec"


def shader(body, cpu="gfx900", **more):
    return mir(body, f"-mcpu={cpu} -run-pass=si-wqm", **more)


def lowered(text):
    """The body's lines, without implicit operands and classes."""
    result = after_pass(NAME, text)
    assert after_pass(NAME, result) == result
    check(result)
    lines = result.partition("body: |\n")[2].splitlines()[1:-1]
    return [line.strip().partition(", implicit")[0].replace(":sreg_64_xexec", "") for line in lines]


def test_exec_is_initialised_then_saved_then_widened():
    text = shader(
        f"$vgpr0 = V_MOV_B32_e32 0, implicit $exec\nSI_INIT_EXEC 5, implicit-def $exec ; two lanes\n{WQM}\n{STORE}"
    )
    assert after_pass(NAME, text).count("; two lanes") == 1
    assert lowered(text.replace("$vgpr0 = V_MOV_B32_e32 0, implicit $exec", "$sgpr9 = S_MOV_B32 0"))[:8] == [
        "$exec = S_MOV_B64 5",
        "%live = COPY $exec",
        "$sgpr9 = S_MOV_B32 0",
        "; two lanes",
        "$exec = S_WQM_B64 $exec",
        "$vgpr0 = COPY $vgpr0",
        "$exec = S_AND_B64 $exec, %live",
        STORE.partition(", implicit")[0],
    ]


@pytest.mark.llvm
def test_the_shader_that_llc_gets_wrong():
    source = unmarked((CASES / "miscompiles" / "wqm-live-mask.ll").read_text())
    before = (
        "# RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 -run-pass=si-wqm %s\n"
        + llc(source, "-stop-before=si-wqm").stdout
    )
    result = after_pass(NAME, before)
    assert result.index("$exec = S_MOV_B64 5") < result.index("= COPY $exec") < result.index("S_WQM_B64")
    check(result)
    assert_llvm_accepts(result)


def test_scc_is_saved_where_no_place_is_free_of_it():
    body = f"S_CMP_EQ_U32 $sgpr0, 0, implicit-def $scc\n{WQM}\n{STORE}\n$sgpr0 = S_CSELECT_B32 1, 0, implicit $scc"
    assert lowered(shader(body))[1:7] == [
        "$exec = S_WQM_B64 $exec",
        "S_CMP_EQ_U32 $sgpr0, 0",
        "$vgpr0 = COPY $vgpr0",
        "%saved_scc:sreg_32_xm0 = COPY $scc",
        "$exec = S_AND_B64 $exec, %live",
        "$scc = COPY %saved_scc",
    ]


@pytest.mark.parametrize(
    ("code", "fails"), [(1, "NEQ"), (2, "NLT"), (7, "U"), (8, "O"), (12, "LE"), (22, "NLG")]
)
def test_a_float_kill_keeps_scc_and_removes_the_lanes_that_fail(code, fails):
    body = f"""
        bb.0:
          S_CMP_EQ_U32 $sgpr0, 0, implicit-def $scc
          SI_KILL_F32_COND_IMM_TERMINATOR $vgpr0, 0, {code}, implicit-def $vcc, implicit $exec
        bb.1:
          liveins: $scc
          $sgpr0 = S_CSELECT_B32 1, 0, implicit $scc"""
    lines = lowered(shader(body))
    assert lines[2:4] == ["%saved_scc:sreg_32_xm0 = COPY $scc", f"V_CMP_{fails}_F32_e32 0, $vgpr0"]
    assert lines[6:8] == ["$exec = S_ANDN2_B64 $exec, $vcc", "$scc = COPY %saved_scc"]


def test_a_demote_in_wqm_keeps_helpers_in_live_quads():
    demote = "SI_DEMOTE_I1 $sgpr4_sgpr5, 0, implicit-def $exec, implicit-def $scc, implicit $exec"
    assert lowered(shader(f"{demote}\n{WQM}", fields="isSSA: false"))[2:7] == [
        "%gone = S_ANDN2_B64 $exec, $sgpr4_sgpr5",
        "%live = S_ANDN2_B64 %live, %gone",
        "SI_EARLY_TERMINATE_SCC0 implicit $exec",
        "%live_quads = S_WQM_B64 %live",
        "$exec = S_AND_B64 $exec, %live_quads",
    ]


ODD_SHAPES = {
    "a kill in one arm": f"""
        bb.0:
          S_CBRANCH_SCC0 %bb.2, implicit undef $scc
        bb.1:
          {KILL}
        bb.2:
          %0:sreg_64 = SI_LIVE_MASK implicit $exec
          S_ENDPGM 0, implicit %0""",
    "an entry block that loops": f"""
        bb.0:
          {WQM}
          {STORE}
          {KILL}
          S_CBRANCH_EXECNZ %bb.0, implicit $exec
        bb.1:
          {STORE}
          S_ENDPGM 0""",
    "a kill below another terminator": f"""
        bb.0:
          $sgpr6 = S_MOV_B32_term 0
          {KILL}
          {KILL}
        bb.1:
          S_ENDPGM 0""",
    "a bundle at the end of a strict region": """
        bb.0:
          BUNDLE implicit-def $vgpr0, implicit $exec {
            $vgpr1 = V_MOV_B32_e32 0, implicit $exec
            $vgpr0 = V_MOV_B32_e32 1, implicit $exec
          }
        bb.1:
          early-clobber $vgpr2 = STRICT_WWM $vgpr0, implicit $exec
          S_ENDPGM 0""",
    "an initialisation from an input": """
        bb.0:
          %0:sgpr_32 = COPY $sgpr0
          SI_INIT_EXEC_FROM_INPUT %0, 8, implicit-def $exec
          %1:sreg_64 = SI_PS_LIVE implicit $exec
          S_ENDPGM 0, implicit %1""",
}


@pytest.mark.llvm
@pytest.mark.parametrize("body", ODD_SHAPES.values(), ids=ODD_SHAPES)
@pytest.mark.parametrize("fields", ["tracksRegLiveness: true", "isSSA: true\nnoPhis: true"])
def test_valid_code_stays_valid(body, fields):
    liveins = "liveins: $vgpr0, $sgpr0_sgpr1_sgpr2_sgpr3, $sgpr4_sgpr5"
    text = mir(re.sub(r"( +)bb\.\d:", rf"\g<0>\n\1  {liveins}", body), fields=fields)
    assert_llvm_accepts(text)
    result = after_pass(NAME, text)
    assert not any(pseudo in result for pseudo in ("SI_KILL", "LIVE", "SI_INIT", "= WQM", "= STRICT"))
    assert_llvm_accepts(result)
    check(result)


@pytest.mark.llvm
def test_ssa_code_gets_a_phi_for_the_live_mask():
    body = ODD_SHAPES["a kill in one arm"].replace("$sgpr4_sgpr5", "0")
    result = after_pass(NAME, mir(body, fields="tracksRegLiveness: true\nisSSA: true"))
    assert "isSSA: true" in result
    assert "%live3:sreg_64_xexec = PHI %live, %bb.0, %live2, %bb.1" in result
    assert_llvm_accepts(result)


def test_each_change_has_a_reason():
    opened = document((CASES / "core" / "wqm-needs.mir").read_text())
    rewrite = built_in_passes()[NAME].run(opened.context(list(opened.source.functions())[-1]))
    reasons = " ".join(reason for _, reason in rewrite.reasons)
    assert all(
        words in reasons for words in ("live mask", "whole quad mode", "whole wave mode", "exact mode")
    )


@pytest.mark.parametrize(
    ("body", "reason"),
    [("$exec = S_WQM_B64 $exec, implicit-def $scc", "already lowered"), ("%0:_(s32) = G_IMPLICIT_DEF", "not selected")],
)  # fmt: skip
def test_it_says_why_it_does_not_apply(body, reason):
    opened = document(mir(body))
    (section,) = opened.source.functions()
    assert reason in built_in_passes()[NAME].why_not(opened.context(section))


@pytest.mark.llvm
@pytest.mark.parametrize("name", [NAME, "si-wqm"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_assembly_is_lowered_only_once(name, level):
    text = (
        (CASES / "defaults" / "lowered-twice.mir")
        .read_text()
        .replace("-start-after", f"{level} -start-after")
    )
    assembly = cli("run", "--pass", name, "--assembly", "-", stdin=text).stdout
    above, _, below = assembly.partition("s_wqm_b64")
    assert re.search(r"s_mov_b64 s\S+, exec", above)
    assert not re.search(r"s_wqm_b64|s_mov_b64 s\S+, exec", below)
    assert "image_sample" in below


def test_it_says_when_the_run_line_would_lower_its_result_again():
    text = (CASES / "defaults" / "lowered-twice.mir").read_text()
    assert "lower the result again" in cli("run", "--pass", NAME, "-", stdin=text).stderr
    alone = text.replace("-start-after=finalize-isel", "-run-pass=si-wqm")
    assert cli("run", "--pass", NAME, "-", stdin=alone).stderr == ""
