"""Every rule follows a mask through copies, halves and spills. The mask goes from `FROM` to `TO`."""

import pytest

from tests.support.snippets import check, mir

FROM, TO = "$sgpr10_sgpr11", "$sgpr20_sgpr21"
SCC = "implicit-def dead $scc"
SLOT = "%stack.0, implicit $exec, implicit $sgpr32"
SCRATCH = "$sgpr0_sgpr1_sgpr2_sgpr3, $sgpr32, 0, 0, 0, implicit $exec"
INTO_LANES = """$vgpr40 = V_WRITELANE_B32 $sgpr10, 4, $vgpr40
    $vgpr40 = V_WRITELANE_B32 $sgpr11, 5, $vgpr40
    $vgpr40 = V_WRITELANE_B32 $sgpr30, 6, $vgpr40"""
CARRIERS = {
    "copy": f"{TO} = COPY {FROM}",
    "halves": f"""$sgpr20 = S_MOV_B32 $sgpr10, implicit {FROM}, implicit-def {TO}
        $sgpr21 = S_MOV_B32 $sgpr11, implicit {FROM}""",
    "inline assembly": f'INLINEASM &"s_mov_b64 vcc, $1\\0As_mov_b64 $0, vcc", 1, 10, def {TO}, 9, {FROM}, 12, implicit-def dead $vcc',
    "stack slot": f"SI_SPILL_S64_SAVE {FROM}, {SLOT}\n{TO} = SI_SPILL_S64_RESTORE {SLOT}",
    "lanes": f"{INTO_LANES}\n$sgpr20 = V_READLANE_B32 $vgpr40, 4\n$sgpr21 = V_READLANE_B32 $vgpr40, 5",
    "lanes by way of scratch": f"""{INTO_LANES}
        BUFFER_STORE_DWORD_OFFSET $vgpr40, {SCRATCH} :: (store (s32) into %stack.0, addrspace 5)
        $vgpr41 = BUFFER_LOAD_DWORD_OFFSET {SCRATCH} :: (load (s32) from %stack.0, addrspace 5)
        $sgpr20 = V_READLANE_B32 $vgpr41, 4
        $sgpr21 = V_READLANE_B32 $vgpr41, 5""",
}
STORE = "BUFFER_STORE_DWORD_OFFSET_exact $vgpr0, $sgpr4_sgpr5_sgpr6_sgpr7, 0, 0, 0, 0, implicit $exec"
WQM, EXACT = f"$exec = S_WQM_B64 $exec, {SCC}", f"$exec = S_AND_B64 $exec, {TO}, {SCC}"
COMPARE = f"{FROM} = V_CMP_LT_U32_e64 $vgpr0, $sgpr8, implicit $exec"
LOOP = f"""$sgpr12_sgpr13 = S_MOV_B64 0
    $sgpr8 = S_MOV_B32 0
    bb.1:
    $sgpr8 = S_ADD_I32 $sgpr8, 1, {SCC}
    {COMPARE}
    {{carrier}}
    $sgpr12_sgpr13 = S_OR_B64 $sgpr12_sgpr13, {FROM}, {SCC}
    $exec = S_ANDN2_B64 $exec, $sgpr12_sgpr13, {SCC}
    S_CBRANCH_EXECNZ %bb.1, implicit $exec
    bb.2:
    $exec = S_OR_B64 $exec, $sgpr12_sgpr13, {SCC}"""
PROGRAMS = {
    "negated": f"""{COMPARE}\n{FROM} = S_NOT_B64 {FROM}, {SCC}\n{{carrier}}\n$vcc = COPY {TO}
        S_CBRANCH_VCCNZ %bb.1, implicit $vcc ; expect: missing-exec-mask\nbb.1:""",
    "not negated": f"{COMPARE}\n{{carrier}}\n$vcc = COPY {TO}\nS_CBRANCH_VCCNZ %bb.1, implicit $vcc\nbb.1:",
    "late live mask": f"{WQM}\n{FROM} = COPY $exec\n{{carrier}}\n{EXACT}\n{STORE} ; expect: helper-lane-store",
    "live mask": f"{FROM} = COPY $exec\n{{carrier}}\n{WQM}\n{EXACT}\n{STORE}",
    "live mask before the initialisation": f"""{FROM} = COPY $exec ; expect: init-exec-order
        $exec = S_MOV_B64 15\n{{carrier}}\n{WQM}\n{EXACT}""",
    "whole-wave code": f"{FROM} = COPY $exec\n$exec = S_MOV_B64 -1\n{{carrier}}\n{STORE} ; expect: helper-lane-store\n$exec = COPY {TO}\n{STORE}",
    "out of a divergent loop": f"{LOOP}\n$vgpr1 = V_CNDMASK_B32_e64 0, 0, 0, 1, {TO}, implicit $exec ; expect: sgpr-after-divergent-loop",
    "merged in a divergent loop": f"{LOOP}\n$vgpr1 = V_CNDMASK_B32_e64 0, 0, 0, 1, $sgpr12_sgpr13, implicit $exec",
}


def function(body, cpu="gfx900"):
    lines = [line.strip() for line in f"bb.0:\n{body}\nS_ENDPGM 0".splitlines()]
    return mir(
        "\n".join(line if line.startswith("bb.") else f"  {line}" for line in lines),
        f"-mcpu={cpu} -start-after=machine-scheduler",
        fields="stack:\n  - { id: 0, type: spill-slot, size: 8, alignment: 4 }",
    )


@pytest.mark.parametrize("carrier", CARRIERS.values(), ids=CARRIERS)
@pytest.mark.parametrize("program", PROGRAMS.values(), ids=PROGRAMS)
def test_the_answer_is_the_same_however_the_mask_travels(program, carrier):
    check(function(program.format(carrier=carrier)))


@pytest.mark.parametrize("carrier", CARRIERS.values(), ids=CARRIERS)
def test_a_high_half_that_is_only_saved_is_not_used(carrier):
    saved = f"{FROM} = COPY $exec\n{carrier}"
    check(function(f"{saved}\n$exec = COPY {TO}", "gfx1030"))
    used = saved.replace("$exec\n", "$exec ; expect: ballot-wave-size\n", 1)
    check(function(f"{used}\n$sgpr8 = S_BCNT1_I32_B64 {TO}, {SCC}", "gfx1030"))


def test_another_lane_holds_another_mask():
    other = CARRIERS["lanes"].replace("$vgpr40, 4\n", "$vgpr40, 6\n").replace("$vgpr40, 5", "$vgpr40, 6")
    check(function(PROGRAMS["negated"].format(carrier=other).replace("; expect: missing-exec-mask", "")))


@pytest.mark.parametrize(
    ("text", "is_fault"),
    [
        ("s_wqm_b64 exec, exec", True),
        ("s_mov_b64 s[10:11], exec\\0As_wqm_b64 exec, exec\\0As_mov_b64 exec, s[10:11]", False),
        ("s_wqm_b64 exec, exec\\0As_and_b64 exec, exec, s[10:11]", False),
        ("s_mov_b64 exec, -1", False),
    ],
)
def test_mask_logic_in_assembly_is_read_as_in_mir(text, is_fault):
    asm = f'INLINEASM &"{text}", 1, 12, implicit-def dead $scc'
    check(function(f"{asm}\n{STORE}{' ; expect: helper-lane-store' * is_fault}"))
