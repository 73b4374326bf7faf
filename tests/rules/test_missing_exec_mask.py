from textwrap import dedent, indent

import pytest

from tests.support.batches import assert_llvm_accepts_all
from tests.support.cases import CASES
from tests.support.snippets import after_pass, alarms, check, fixed, mir, unmarked

CODE = "missing-exec-mask"
LOW = "%low:sreg_64 = V_CMP_LT_U32_e64 $vgpr0, 16, implicit $exec"
ODD = "%odd:sreg_64 = V_CMP_EQ_U32_e64 $vgpr0, 7, implicit $exec"
HIGH = f"{LOW}\n%high:sreg_64 = S_NOT_B64 %low, implicit-def dead $scc"
SCC = "implicit-def dead $scc"
PHYSICAL = f"V_CMP_LT_U32_e32 16, $vgpr0, implicit-def $vcc, implicit $exec\n$vcc = S_NOT_B64 $vcc, {SCC}"
COMPARE = "S_CMP_EQ_U32 $sgpr0, 0, implicit-def $scc"


def branching(body, *, faulty, cpu="gfx900", then="", target="S_ENDPGM 0"):
    """The body, a vcc branch to bb.9, and the instructions `then` on the other way."""
    body = "\n".join(line.strip() for line in body.strip().splitlines())
    branch = "S_CBRANCH_VCCNZ %bb.9, implicit $vcc" + f" ; expect: {CODE}" * faulty
    lines = []
    for block in f"bb.0:\n{body}\n{branch}\nbb.8:\n{then}\nS_ENDPGM 0\nbb.9:\n{target}".split("\nbb."):
        label, *code = filter(None, block.splitlines())
        read = [name for name in ("$vcc", "$scc") if f"implicit {name}" in code[0]] if code else []
        liveins = ", ".join(
            [
                *(["$vgpr0", "$sgpr0_sgpr1", "$sgpr4", "$sgpr5"] if "PHI" not in body or not lines else []),
                *read,
            ]
        )
        lines += [
            f"bb.{label.removeprefix('bb.')}",
            *(f"  {line}" for line in (f"liveins: {liveins}".rstrip(), *code)),
        ]
    return mir(
        "\n".join(lines),
        f"-mcpu={cpu} -run-pass=none",
        fields="tracksRegLiveness: true" + "\nisSSA: false" * ("PHI" not in body) + "",
    )


def faulty(body, **options):
    return branching(body, faulty=True, **options)


FAULTY = {
    "not": faulty(f"{HIGH}\n$vcc = COPY %high"),
    **{
        logic: faulty(f"{LOW}\n{ODD}\n$vcc = S_{logic}_B64 %low, %odd, {SCC}")
        for logic in ("ORN2", "NAND", "NOR", "XNOR")
    },
    "minus one first": faulty(f"{LOW}\n$vcc = S_ANDN2_B64 -1, %low, {SCC}"),
    "minus one in a register": faulty(
        f"{LOW}\n%all:sreg_64 = S_MOV_B64 -1\n$vcc = S_XOR_B64 %all, %low, {SCC}"
    ),
    "or with a live-in": faulty(f"{HIGH}\n$vcc = S_OR_B64 %high, $sgpr0_sgpr1, {SCC}"),
    "uniform value": faulty(
        f"{LOW}\n{COMPARE}\n%flag:sreg_64 = S_CSELECT_B64 -1, 0, implicit $scc\n$vcc = S_XOR_B64 %flag, %low, {SCC}"
    ),
    "select": faulty(f"{HIGH}\n{COMPARE}\n$vcc = S_CSELECT_B64 %high, %low, implicit $scc"),
    "carry": faulty(
        f"%sum:vgpr_32, %c:sreg_64 = V_ADD_CO_U32_e64 $vgpr0, 1, 0, implicit $exec\n$vcc = S_NOT_B64 %c, {SCC}"
    ),
    "physical": faulty(PHYSICAL),
    "high half": faulty(
        f"V_CMP_LT_U32_e32 16, $vgpr0, implicit-def $vcc, implicit $exec\n$vcc_hi = S_NOT_B32 $vcc_hi, {SCC}"
    ),
    "halves": faulty(f"""{LOW}
        %a:sreg_32 = S_NOT_B32 %low.sub0, {SCC}
        %b:sreg_32 = S_NOT_B32 %low.sub1, {SCC}
        %both:sreg_64 = REG_SEQUENCE %b, %subreg.sub1, %a, %subreg.sub0
        $vcc = COPY %both"""),
    "inside a tuple": faulty(f"{HIGH}\nundef %t.sub2_sub3:sgpr_128 = COPY %high\n$vcc = COPY %t.sub2_sub3"),
    "spilled to a lane": faulty(f"""{PHYSICAL}
        $vgpr1 = V_WRITELANE_B32 $vcc_lo, 0, undef $vgpr1
        $vgpr1 = V_WRITELANE_B32 0, 1, $vgpr1
        $vcc = S_MOV_B64 0
        $vcc_lo = V_READLANE_B32 $vgpr1, 0"""),
    "wave32": faulty(
        f"%low:sreg_32 = V_CMP_LT_U32_e64 $vgpr0, 16, implicit $exec\n$vcc_lo = S_XOR_B32 %low, 4294967295, {SCC}",
        cpu="gfx1030",
    ),
    "phi": faulty(f"""{HIGH}
        S_CBRANCH_SCC0 %bb.2, implicit undef $scc
        bb.1:
        bb.2:
        %mask:sreg_64 = PHI %low, %bb.0, %high, %bb.1
        $vcc = COPY %mask"""),
    "second time round a loop": faulty(f"""{LOW}
        bb.1:
        %mask:sreg_64 = PHI %low, %bb.0, %next, %bb.1
        %next:sreg_64 = S_NOT_B64 %mask, {SCC}
        S_CBRANCH_SCC0 %bb.1, implicit undef $scc
        bb.2:
        $vcc = COPY %mask"""),
    "made in another block": faulty(f"{PHYSICAL}\nbb.1:"),
    "narrowed since": faulty(
        f"{HIGH}\n%old:sreg_64 = S_AND_SAVEEXEC_B64 %low, implicit-def $exec, {SCC}, implicit $exec\n$vcc = COPY %high"
    ),
    "after whole-wave code": faulty(f"""
        $sgpr4_sgpr5 = S_OR_SAVEEXEC_B64 -1, implicit-def $exec, {SCC}, implicit $exec
        $exec = S_MOV_B64 $sgpr4_sgpr5
        {PHYSICAL}"""),
    "bundle": faulty(
        f"BUNDLE implicit-def $vcc, implicit $exec, implicit $vgpr0, implicit-def $scc {{\n{PHYSICAL.replace('B64 ', 'B64 internal ')}\n}}"
    ),
    "terminator copy": faulty(f"{HIGH}\n$vcc = S_MOV_B64_term %high"),
    "terminator": faulty(f"{LOW}\n$vcc = S_XOR_B64_term %low, -1, {SCC}"),
    "SCC made later": faulty(f"{PHYSICAL}\n{COMPARE}", then="$sgpr1 = S_CSELECT_B32 1, 2, implicit $scc"),
    "SCC made earlier": faulty(
        f"{HIGH}\n{COMPARE}\n$vcc = COPY %high", then="$sgpr1 = S_CSELECT_B32 1, 2, implicit $scc"
    ),
    "SCC, after allocation": faulty(
        f"{PHYSICAL}\n$sgpr2_sgpr3 = COPY $vcc\n{COMPARE}\n$vcc = COPY $sgpr2_sgpr3",
        then="$sgpr1 = S_CSELECT_B32 $sgpr4, 2, implicit $scc",
    ),
    "vcc read later": faulty(f"{HIGH}\n$vcc = COPY %high", target="S_ENDPGM 0, implicit $vcc"),
    "vcc read later, after allocation": faulty(PHYSICAL, target="S_ENDPGM 0, implicit $vcc, implicit $sgpr5"),
    "both read later": faulty(
        f"{HIGH}\n{COMPARE}\n$vcc = COPY %high", target="S_ENDPGM 0, implicit $vcc, implicit $scc"
    ),
}

SOUND = {
    "compare": f"{LOW}\n$vcc = COPY %low",
    "masked": f"{HIGH}\n$vcc = S_AND_B64 %high, $exec, {SCC}",
    "masked by a compare": f"{HIGH}\n{ODD}\n$vcc = S_AND_B64 %high, %odd, {SCC}",
    "masked by a copy of exec": f"{HIGH}\n%on:sreg_64 = COPY $exec\n$vcc = S_AND_B64 %high, %on, {SCC}",
    "negated within exec": f"{LOW}\n$vcc = S_ANDN2_B64 $exec, %low, {SCC}",
    "xor with exec": f"{LOW}\n$vcc = S_XOR_B64 %low, $exec, {SCC}",
    "negated twice": f"{HIGH}\n$vcc = S_NOT_B64 %high, {SCC}",
    "the same in every lane": "$vcc = S_MOV_B64 -1",
    "a negated uniform value": f"{COMPARE}\n%f:sreg_64 = S_CSELECT_B64 -1, 0, implicit $scc\n$vcc = S_NOT_B64 %f, {SCC}",
    "or with all ones": f"{HIGH}\n$vcc = S_OR_B64 %high, -1, {SCC}",
    "a negated live-in": f"$vcc = S_NOT_B64 $sgpr0_sgpr1, {SCC}",
    "and with a live-in": f"{HIGH}\n$vcc = S_AND_B64 %high, $sgpr0_sgpr1, {SCC}",
    "undef": f"{HIGH}\n$vcc = COPY undef %high",
    "overwritten": f"{PHYSICAL}\nV_CMP_LT_U32_e32 3, $vgpr0, implicit-def $vcc, implicit $exec",
    "every lane on": f"$exec = S_MOV_B64 -1\n{PHYSICAL}",
    "every lane on again": f"""SI_INIT_EXEC -1, implicit-def $exec
        {LOW}
        %old:sreg_64 = SI_IF %low, %bb.2, implicit-def $exec, {SCC}, implicit $exec
        bb.1:
        bb.2:
        SI_END_CF %old, implicit-def $exec, {SCC}, implicit $exec
        {PHYSICAL}""",
}


@pytest.mark.parametrize("text", FAULTY.values(), ids=FAULTY)
def test_is_found_and_fixed(text):
    (found,) = check(text)
    assert found.related
    assert fixed(text, CODE) == after_pass("mask-branches", text)
    check(fixed(text, CODE))


@pytest.mark.llvm
def test_llvm_accepts_each_fix():
    assert_llvm_accepts_all(fixed(text, CODE) for text in FAULTY.values())


@pytest.mark.parametrize("body", SOUND.values(), ids=SOUND)
def test_is_left_alone(body):
    text = branching(body, faulty=False)
    check(text)
    assert after_pass("mask-branches", text) == text


def test_wave32_ignores_the_high_half():
    check(
        branching(f"$vcc_lo = S_MOV_B32 0\n$vcc_hi = S_NOT_B32 $exec_lo, {SCC}", faulty=False, cpu="gfx1100")
    )


def test_points_at_the_negation_and_not_at_the_copies():
    text = faulty(f"{HIGH}\n%copy:sreg_64 = COPY %high\n$vcc = S_OR_B64 %copy, %low, {SCC}")
    (found,) = alarms(text)
    assert ["S_NOT_B64" in text.splitlines()[each.span.line] for each in found.related] == [True]


def test_the_copy_becomes_the_and_and_keeps_its_comment():
    after = fixed(faulty(f"{HIGH}\n$vcc = COPY killed %high  ; any high lane?"), CODE)
    assert f"    $vcc = S_AND_B64 $exec, killed %high, {SCC}  ; any high lane?\n" in after


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("SCC made later", f"$vcc = S_AND_B64 $exec, $vcc, {SCC}\n{COMPARE}"),
        ("terminator", f"$vcc = S_AND_B64_term $exec, $vcc, {SCC}\nS_CBRANCH_VCCNZ"),
        (
            "SCC, after allocation",
            f"""\
            $sgpr5 = S_CSELECT_B32 1, 0, implicit $scc
            $vcc = S_AND_B64 $exec, $vcc, {SCC}
            S_CMP_LG_U32 $sgpr5, 0, implicit-def $scc""",
        ),
        (
            "vcc read later, after allocation",
            "dead $sgpr6_sgpr7 = S_AND_B64 $exec, $vcc, implicit-def $scc\nS_CBRANCH_SCC1 %bb.9, implicit $scc",
        ),
        ("both read later", "$vcc = COPY %unmasked\nS_ENDPGM 0, implicit $vcc"),
    ],
)
def test_live_registers_are_kept(case, expected):
    assert indent(dedent(expected), "    ") in fixed(FAULTY[case], CODE)


def test_no_fix_where_nothing_can_be_saved():
    body = f"{HIGH}\n{COMPARE}\n$vcc = S_MOV_B64_term %high"
    text = faulty(body, target="S_ENDPGM 0, implicit $scc")
    assert check(text)[0].fix is None
    assert after_pass("mask-branches", text) == unmarked(text)


SLOT = "%stack.0, implicit $exec, implicit $sgpr32"
TO_LANES = """$vgpr9 = SI_SPILL_S32_TO_VGPR $vcc_lo, 0, $vgpr9
    $vgpr9 = SI_SPILL_S32_TO_VGPR $vcc_hi, 1, $vgpr9"""
FROM_LANES = "$vcc_lo = SI_RESTORE_S32_FROM_VGPR $vgpr8, {0}\n$vcc_hi = SI_RESTORE_S32_FROM_VGPR $vgpr8, {0}"
HOLDER_SPILL = """SI_SPILL_WWM_V32_SAVE $vgpr9, %stack.0, $sgpr32, 0, implicit $exec
    $vgpr8 = SI_SPILL_WWM_V32_RESTORE %stack.0, $sgpr32, 0, implicit $exec"""


@pytest.mark.parametrize(
    ("way", "is_faulty"),
    [
        (f"SI_SPILL_S64_SAVE $vcc, {SLOT}\n$vcc = SI_SPILL_S64_RESTORE {SLOT}", True),
        (
            f"SI_SPILL_S64_SAVE $vcc, {SLOT}\nSI_SPILL_S64_SAVE $sgpr4_sgpr5, {SLOT}\n"
            f"$vcc = SI_SPILL_S64_RESTORE {SLOT}",
            False,
        ),
        (f"{TO_LANES}\n{HOLDER_SPILL}\n{FROM_LANES.format(1)}", True),
        (f"{TO_LANES}\n{HOLDER_SPILL}\n{FROM_LANES.format(2)}", False),
    ],
)
def test_follows_a_mask_through_a_spill(way, is_faulty):
    branch = "S_CBRANCH_VCCNZ %bb.0, implicit $vcc" + f" ; expect: {CODE}" * is_faulty
    lines = "\n".join(map(str.strip, f"{PHYSICAL}\n{way}\n{branch}\nS_ENDPGM 0".split("\n")))
    check(mir(lines, fields="stack: [{ id: 0, type: spill-slot, size: 8 }]"))


def test_a_mask_made_from_exec_alone_asks_about_exec():
    check((CASES / "defaults" / "partial-wave-test.mir").read_text())
    for negation in ("S_XOR_B64 %all, -1", "S_ANDN2_B64 -1, %all", "S_NAND_B64 %all, $exec"):
        check(branching(f"%all:sreg_64 = COPY $exec\n$vcc = {negation}, {SCC}", faulty=False))


def test_a_choice_between_exec_and_nothing_is_a_condition():
    chosen = f"{COMPARE}\n%c:sreg_64 = S_CSELECT_B64 $exec, 0, implicit $scc"
    check(branching(f"{chosen}\n$vcc = S_NOT_B64 %c, {SCC}", faulty=True))
