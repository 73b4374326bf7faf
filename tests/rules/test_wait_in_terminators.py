import pytest

from tests.support.commands import llc
from tests.support.snippets import check, check_fix, mir

GFX11 = "-mcpu=gfx1100 -mattr=+wavefrontsize64"
MARK = " ; expect: wait-in-terminators"
MASK_READ = "$vgpr1 = V_CNDMASK_B32_e64 0, $vgpr2, 0, $vgpr3, $sgpr2_sgpr3, implicit $exec"
MASK_WRITE = "$sgpr2_sgpr3 = S_MOV_B64_term $sgpr8_sgpr9"
COPY = "$sgpr14 = S_MOV_B32_term $sgpr12"
BRANCH = "S_BRANCH %bb.1"
SCC_BRANCH = "S_CBRANCH_SCC1 %bb.2, implicit $scc"
END = "S_ENDPGM 0"


def blocks(*bodies):
    return "\n".join(
        "\n".join([f"bb.{number}:", *(f"  {line}" for line in body)]) for number, body in enumerate(bodies)
    )


def hoisted(above, strays, result):
    before = blocks([*above, COPY, *(wait + MARK for wait in strays), BRANCH], [END])
    return before, blocks([*result, COPY, BRANCH], [END])


def alone(wait):
    return hoisted([], [wait], [wait])


FIXES = {
    "counters": ("-mcpu=gfx900", *alone("S_WAITCNT 3952")),
    "stores": (GFX11, *alone("S_WAITCNT_VSCNT undef $sgpr_null, 0")),
    "soft": (GFX11, *alone("S_WAITCNT_soft 0")),
    "no operand": ("-mcpu=gfx1200", *alone("S_WAIT_IDLE")),
    "merged": ("-mcpu=gfx900", *hoisted(["S_WAITCNT 49279"], ["S_WAITCNT 3953"], ["S_WAITCNT 113"])),
    "merged with each other": (
        "-mcpu=gfx1200",
        *hoisted(
            [], ["S_WAIT_DSCNT 2", "S_WAIT_KMCNT 0", "S_WAIT_DSCNT 1"], ["S_WAIT_DSCNT 1", "S_WAIT_KMCNT 0"]
        ),
    ),
    "into a pair": (
        "-mcpu=gfx1200",
        *hoisted(["S_WAIT_LOADCNT_DSCNT 259"], ["S_WAIT_DSCNT 0"], ["S_WAIT_LOADCNT_DSCNT 256"]),
    ),
    "a soft wait cannot stand for a hard one": (
        GFX11,
        *hoisted(["S_WAITCNT_soft 0"], ["S_WAITCNT 1015"], ["S_WAITCNT_soft 0", "S_WAITCNT 1015"]),
    ),
    "not merged across other code": (
        GFX11,
        *hoisted(
            ["S_WAITCNT 0", "S_BARRIER"], ["S_WAITCNT 1015"], ["S_WAITCNT 0", "S_BARRIER", "S_WAITCNT 1015"]
        ),
    ),
    "an unrelated scalar terminator": (
        GFX11,
        *hoisted([MASK_READ], ["S_WAITCNT_DEPCTR 65438"], [MASK_READ, "S_WAITCNT_DEPCTR 65438"]),
    ),
    "to the successors": (
        GFX11,
        blocks(
            [MASK_READ, MASK_WRITE, "S_WAITCNT_DEPCTR 65438" + MARK, SCC_BRANCH],
            [END],
            ["S_WAITCNT_DEPCTR 65437", END],
        ),
        blocks(
            [MASK_READ, MASK_WRITE, SCC_BRANCH],
            ["S_WAITCNT_DEPCTR 65438", END],
            ["S_WAITCNT_DEPCTR 65436", END],
        ),
    ),
    "to an empty successor": (
        GFX11,
        blocks([MASK_READ, MASK_WRITE, "S_WAITCNT_DEPCTR 65438" + MARK], [], [END]),
        blocks([MASK_READ, MASK_WRITE], ["S_WAITCNT_DEPCTR 65438"], [END]),
    ),
    "a later terminator reads the write": (
        GFX11,
        blocks(
            [MASK_READ, MASK_WRITE, "S_WAITCNT_DEPCTR 65438" + MARK, "$sgpr4 = S_MOV_B32_term $sgpr2"], [END]
        ),
        blocks(
            [
                MASK_READ,
                MASK_WRITE.replace("_term", ""),
                "S_WAITCNT_DEPCTR 65438",
                "$sgpr4 = S_MOV_B32_term $sgpr2",
            ],
            [END],
        ),
    ),
}


@pytest.mark.parametrize("name", FIXES)
def test_fix(name):
    flags, before, after = FIXES[name]
    check_fix(mir(before, flags + " -run-pass=none"), mir(after, flags + " -run-pass=none"))


@pytest.mark.llvm
@pytest.mark.parametrize("name", FIXES)
def test_llc_accepts_only_the_fixed_code(name):
    flags, *bodies = FIXES[name]
    before, after = (llc(mir(body, flags), "-run-pass=none") for body in bodies)
    assert "Non-terminator instruction after the first terminator" in before.stderr
    assert after.returncode == 0, after.stderr


def test_symbolic_operands_stay_symbolic():
    before, after = hoisted(
        ["S_WAITCNT_DEPCTR .VaSdst_0"], ["S_WAITCNT_DEPCTR .VaVcc_0"], ["S_WAITCNT_DEPCTR .VaSdst_0_VaVcc_0"]
    )
    check_fix(mir(before, GFX11), mir(after, GFX11))


def test_with_no_processor_integer_waits_are_moved_but_not_merged():
    before, after = hoisted(["S_WAITCNT 127"], ["S_WAITCNT 3952"], ["S_WAITCNT 127", "S_WAITCNT 3952"])
    check_fix(mir(before, ""), mir(after, ""))


def test_comments_are_kept():
    before = blocks([COPY + " ; out", "S_WAITCNT 0 ; drain" + MARK, BRANCH], [END])
    check_fix(mir(before), mir(blocks(["S_WAITCNT 0 ; drain", COPY + " ; out", BRANCH], [END])))
    before = blocks(["S_WAITCNT 0 ; all", COPY, "S_WAITCNT 3952 ; loads" + MARK, BRANCH], [END])
    check_fix(mir(before), mir(blocks(["S_WAITCNT 0 ; all", COPY, "; loads", BRANCH], [END])))


def test_no_fix_where_no_place_is_right():
    body = [
        MASK_READ,
        MASK_WRITE,
        SCC_BRANCH,
        "S_WAITCNT_DEPCTR 65438" + MARK,
        "$sgpr4 = S_MOV_B32_term $sgpr2",
    ]
    (found,) = check(mir(blocks(body, [END], [END]), GFX11))
    assert not found.fix


def test_a_wait_inside_a_terminators_bundle_is_fine():
    check(mir(blocks(["BUNDLE {", "  " + COPY, "  S_WAITCNT 0", "}", BRANCH], [END])))
