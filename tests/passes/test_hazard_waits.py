"""`hazard-waits` and `merge-waits`."""

import random

import pytest

from amdgpu_ls.passes.registry import built_in_passes
from tests.analysis.hazards.shorthand import GFX11_WAVE64, after_llc, late, spelt_out
from tests.rules.test_hazard import MASK_READ, lines
from tests.support.snippets import after_pass, alarms, document

SALU, VCC, BOTH = (f"S_WAITCNT_DEPCTR {operand}" for operand in (65438, 65437, 65436))
VCC_READ = "$vgpr1 = V_CNDMASK_B32_e32 0, $vgpr1, implicit $vcc, !"
COMPARE = "V_CMP_LT_I32_e32 0, $vgpr2, implicit-def $vcc, !"
WRITE, READ, OTHER = "$sgpr2 = S_MOV_B32 0", "$sgpr4 = S_MOV_B32 $sgpr2", "$sgpr8 = S_MOV_B32 1"


def file(*statements, cpu=GFX11_WAVE64):
    """With no stage in the RUN line, as the passes need none."""
    return late(lines(*statements), cpu, stage="")


def check(names, before, after):
    text = file(*before)
    for name in names.split(","):
        text = after_pass(name, text)
    assert text == file(*after)
    for name in names.split(","):
        assert after_pass(name, text) == text


def test_a_sinking_wait_stops_above_the_first_terminator():
    copies = ["$sgpr9 = S_MOV_B32_term $sgpr8", "$sgpr10 = S_MOV_B32_term 0", "S_BRANCH %bb.1"]
    before = [VCC_READ, COMPARE, OTHER, *copies, "bb.1:", VCC_READ, "S_ENDPGM 0"]
    check("hazard-waits", before, [*before[:2], VCC, *before[2:]])
    check("hazard-waits,merge-waits", before, [*before[:3], VCC, *before[3:]])


def test_a_write_that_nothing_reads_gets_its_wait_as_in_llc():
    check("hazard-waits", [MASK_READ, WRITE, "S_ENDPGM 0"], [MASK_READ, WRITE, SALU, "S_ENDPGM 0"])
    check("hazard-waits", [MASK_READ, WRITE, "bb.1:", READ], [MASK_READ, WRITE, SALU, "bb.1:", READ])


def test_a_write_that_is_waited_for_gets_no_second_wait():
    code = [MASK_READ, WRITE, "bb.1:", OTHER, SALU, READ, WRITE, READ]
    check("hazard-waits", code, code)


def test_a_terminator_s_write_is_waited_for_in_the_successors():
    start = [MASK_READ, "$sgpr2 = S_MOV_B32_term 0", "S_CBRANCH_SCC1 %bb.2, implicit $scc", "bb.1:"]
    check("hazard-waits", [*start, READ, "bb.2:", READ], [*start, SALU, READ, "bb.2:", SALU, READ])


def test_waits_merge_and_stop_at_the_first_read():
    check(
        "merge-waits",
        [COMPARE, VCC, WRITE, SALU, OTHER, READ, VCC_READ],
        [COMPARE, WRITE, OTHER, BOTH, READ, VCC_READ],
    )


def test_waits_with_a_read_between_them_stay_apart():
    code = [WRITE, SALU, READ, COMPARE, VCC, VCC_READ]
    check("merge-waits", code, code)


def test_a_wait_guards_the_writes_of_earlier_blocks():
    check("merge-waits", [WRITE, "bb.1:", SALU, OTHER, READ], [WRITE, "bb.1:", OTHER, SALU, READ])


def test_a_wait_keeps_its_comment_and_spelling():
    wait = "S_WAITCNT_DEPCTR .SaSdst_0 ; for the mask"
    check("merge-waits", [WRITE, wait, OTHER, READ], [WRITE, OTHER, wait, READ])


@pytest.mark.parametrize(
    "stop",
    [
        ["BUNDLE {", f"  {OTHER}", f"  {READ}", "}"],
        ['INLINEASM &"", 1'],
        ["$s[30:31] = S_SWAPPC_B64 $s[10:11]"],
        ["S_FUTURE_OPCODE"],
    ],
)
def test_a_wait_does_not_enter_a_bundle_or_pass_what_may_read(stop):
    check("merge-waits", [WRITE, SALU, OTHER, *stop, OTHER], [WRITE, OTHER, SALU, *stop, OTHER])


def test_a_wait_still_guards_its_write_after_it_has_met_one_for_another_field():
    start = [MASK_READ, "$sgpr3 = S_MOV_B32 0"]
    check("merge-waits", [*start, SALU, WRITE, VCC, SALU, READ, OTHER], [*start, WRITE, BOTH, READ, OTHER])


def test_a_wait_neither_enters_nor_leaves_the_span_of_an_offset_from_the_pc():
    get = "$s[2:3] = S_GETPC_B64"
    low = "$sgpr2 = S_ADD_U32 $sgpr2, target-flags(amdgpu-rel32-lo) @f + 4, implicit-def $scc"
    high = (
        "$sgpr3 = S_ADDC_U32 $sgpr3, target-flags(amdgpu-rel32-hi) @f + 16, implicit-def $scc, implicit $scc"
    )
    check("merge-waits", [WRITE, SALU, OTHER, get, low], [WRITE, OTHER, SALU, get, low])
    inside = [get, low, VCC, high, OTHER]
    check("merge-waits", inside, inside)


@pytest.mark.parametrize(
    "write", ["$sgpr2 = S_FUTURE_OPCODE 0", "$sgpr2 = COPY $sgpr5", 'INLINEASM &"", 1, 10, def $sgpr2']
)
def test_a_wait_guards_a_write_whose_unit_is_not_known(write):
    check("merge-waits", [write, SALU, OTHER, READ], [write, OTHER, SALU, READ])
    check("merge-waits", [write, "bb.1:", SALU, OTHER, READ], [write, "bb.1:", OTHER, SALU, READ])


def test_waits_with_other_fields_stay():
    code = [WRITE, "S_WAITCNT_DEPCTR 3998", OTHER, READ]
    check("merge-waits", code, code)


def test_a_wait_among_the_terminators_joins_those_above():
    end = ["$sgpr9 = S_MOV_B32_term 0", "S_ENDPGM 0"]
    check("merge-waits", [WRITE, SALU, COMPARE, end[0], VCC, end[1]], [WRITE, COMPARE, BOTH, *end])


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("hazard-waits", file(MASK_READ, cpu="gfx1100"), "only on GFX11 in wave64"),
        ("merge-waits", file(WRITE, SALU, cpu="gfx1200"), "only GFX11"),
        ("merge-waits", file("%0:sreg_32 = S_MOV_B32 0"), "virtual registers"),
    ],
)
def test_a_pass_says_why_it_does_not_apply(name, text, reason):
    opened = document(text)
    assert reason in built_in_passes()[name].why_not(opened.context(opened.source.functions()[0]))


def random_functions(seed, count):
    """Mask reads, writes and waits in blocks that end in `_term` copies and branch anywhere."""
    rng = random.Random(seed)

    def statement():
        one, two, pair = rng.randrange(4), rng.randrange(4), rng.choice(["$s[0:1]", "$s[2:3]", "$vcc"])
        return rng.choice(
            [
                *[f"$vgpr0 = V_CNDMASK_B32_e64 0, 0, 0, 1, {pair}, !"] * 2,
                f"{pair} = V_CMP_EQ_U32_e64 0, $vgpr0, !",
                f"$sgpr{one} = S_MOV_B32 $sgpr{two}",
                f"{pair} = S_MOV_B64 0",
                f"BUNDLE {{\n    $sgpr{one} = S_MOV_B32 0\n    $sgpr8 = S_MOV_B32 $sgpr{two}\n  }}",
                rng.choice([SALU, VCC, BOTH, OTHER, "$vgpr3 = IMPLICIT_DEF"]),
            ]
        )

    def body():
        for block in range(4):
            yield f"bb.{block}:"
            yield from (statement() for _ in range(rng.randrange(6)))
            for _ in range(rng.choice([0, 0, 1, 2])):
                yield f"$sgpr{rng.randrange(6)} = S_MOV_B32_term $sgpr{rng.randrange(8)}"
            if block < 3 and rng.random() < 0.6:
                yield f"S_CBRANCH_VCCNZ %bb.{rng.randrange(1, 4)}, implicit $vcc"
        yield "S_ENDPGM 0"

    bodies = [spelt_out(lines(*body())).replace("\n", "\n  ") for _ in range(count)]
    run = f"# RUN: llc -mtriple=amdgcn -mcpu={GFX11_WAVE64} -start-after=branch-relaxation %s\n"
    return run + "".join(f"---\nname: f{n}\nbody: |\n  {text}\n...\n" for n, text in enumerate(bodies))


def test_on_random_code_each_pass_settles_and_leaves_no_finding():
    text = random_functions(0, 50)
    assert "hazard" in {found.code for found in alarms(text)}
    for name in ("hazard-waits", "merge-waits"):
        before, text = text, after_pass(name, text)
        assert text != before
        assert after_pass(name, text) == text
        assert not {"hazard", "wait-in-terminators"} & {found.code for found in alarms(text)}
    assert after_pass("hazard-waits", text) == text


@pytest.mark.llvm
def test_on_random_code_llc_accepts_what_each_pass_makes():
    text = random_functions(1, 120)
    for name in ("hazard-waits", "merge-waits"):
        text = after_pass(name, text)
        assert "S_WAITCNT_DEPCTR" in after_llc(text, "none")
