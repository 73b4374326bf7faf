"""Rules that compare a function before and after a pass. A stand-in for llc plays the pass."""

import pytest

from tests.audit.files import alarms_in, check_compiled, found_in, llc_that_prints
from tests.support.mocks import needs_shell
from tests.support.snippets import mir

pytestmark = needs_shell
FLAGS = "-mcpu=gfx1100 -mattr=+wavefrontsize64 -run-pass=machine-sink"
MOVED = " ; expect-compiled: cross-lane-op-moved"
EXEC = "implicit-def dead $exec, implicit-def dead $scc, implicit $exec"
PERMLANE = "%far:vgpr_32 = V_PERMLANE64_B32 %x, implicit $exec"
OPERATIONS = [
    PERMLANE,
    "%far:vgpr_32 = V_MOV_B32_dpp %x, %x, 273, 15, 15, 0, implicit $exec",
    "%far:vgpr_32 = DS_SWIZZLE_B32 %x, 1055, 0, implicit $exec",
    "%far:sreg_32_xm0 = V_READFIRSTLANE_B32 %x, implicit $exec",
]


def diamond(
    above="", inside="", below="", branch=f"%saved:sreg_64 = SI_IF %wanted, %bb.2, {EXEC}", read="%far"
):
    restore = f"SI_END_CF %saved, {EXEC}" if "SI_IF" in branch else ""
    body = f"""
        bb.0:
          %x:vgpr_32 = COPY $vgpr0
          %same:vgpr_32 = V_MOV_B32_e32 7, implicit $exec
          %wanted:sreg_64 = V_CMP_EQ_U32_e64 0, %x, implicit $exec
          {above}
          {branch}
          S_BRANCH %bb.1
        bb.1:
          {inside}
          S_NOP 0, implicit {read}
        bb.2:
          {restore}
          {below}
          S_ENDPGM 0"""
    return mir(body, FLAGS)


@pytest.mark.parametrize("operation", OPERATIONS)
def test_sunk_into_a_divergent_branch(operation, tmp_path):
    check_compiled(diamond(above=operation + MOVED), *llc_that_prints(tmp_path, diamond(inside=operation)))


def test_hoisted_out_of_one(tmp_path):
    check_compiled(diamond(inside=PERMLANE + MOVED), *llc_that_prints(tmp_path, diamond(above=PERMLANE)))


def test_merged_with_one_outside(tmp_path):
    outer = PERMLANE.replace("%far", "%outer")
    after = diamond(above=outer, read="%outer")
    check_compiled(diamond(above=outer, inside=PERMLANE + MOVED), *llc_that_prints(tmp_path, after))


def test_sunk_below_a_kill(tmp_path):
    kill = f"SI_KILL_I1_TERMINATOR %wanted, 0, {EXEC}"
    after = diamond(inside=PERMLANE, branch=kill)
    check_compiled(diamond(above=PERMLANE + MOVED, branch=kill), *llc_that_prints(tmp_path, after))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"above": PERMLANE, "read": "%x"}, {"below": PERMLANE, "read": "%x"}),
        *(
            ({"above": operation, **more}, {"inside": operation, **more})
            for operation, more in [
                (PERMLANE, {"branch": "S_CBRANCH_SCC1 %bb.2, implicit undef $scc"}),
                ("%far:vgpr_32 = V_NOT_B32_e32 %x, implicit $exec", {}),
                ("%far:sreg_32_xm0 = V_READFIRSTLANE_B32 %same, implicit $exec", {}),
            ]
        ),
    ],
    ids=["past the join", "uniform branch", "own lane", "uniform value"],
)
def test_harmless_moves(before, after, tmp_path):
    assert alarms_in(diamond(**before), *llc_that_prints(tmp_path, diamond(**after))) == []


def selecting(between=""):
    body = f"""
        %a:sreg_32 = COPY $sgpr0
        %low:sreg_32 = S_AND_B32 %a, 15, implicit-def $scc
        {between}
        %pick:sreg_32 = S_CSELECT_B32 1, 2, implicit $scc ; expect-compiled: scc-clobbered
        S_ENDPGM 0, implicit %pick, implicit %low"""
    return mir(body, FLAGS)


def test_a_write_of_scc_that_the_output_alone_does_not_show(tmp_path):
    after = selecting("%wide:sreg_32 = S_LSHL_B32 %a, 2, implicit-def $scc")
    assert alarms_in(after, "--llvm", "none") == []
    options = llc_that_prints(tmp_path, after)
    check_compiled(selecting(), *options)
    assert (
        "from `S_LSHL_B32`, which overwrote the result of `S_AND_B32`"
        in found_in(selecting(), *options)[0]["message"]
    )


def test_scc_that_a_pass_saves_and_puts_back(tmp_path):
    after = selecting(
        """%kept:sreg_32 = S_CSELECT_B32 -1, 0, implicit $scc
        %wide:sreg_32 = S_LSHL_B32 %a, 2, implicit-def dead $scc
        S_CMP_LG_U32 %kept, 0, implicit-def $scc"""
    )
    assert alarms_in(selecting(), *llc_that_prints(tmp_path, after)) == []


def test_blocks_that_are_only_numbered_anew(tmp_path):
    def nested(inner_join, outer_join):
        body = f"""
            bb.0:
              $sgpr0_sgpr1 = S_AND_SAVEEXEC_B64 $vcc, implicit-def $exec, implicit-def $scc, implicit $exec
              S_CBRANCH_EXECZ %bb.{outer_join}, implicit $exec
            bb.1:
              $sgpr2_sgpr3 = S_AND_SAVEEXEC_B64 $vcc, implicit-def $exec, implicit-def $scc, implicit $exec
              S_CBRANCH_EXECZ %bb.{inner_join}, implicit $exec
            bb.2:
              $vgpr1 = V_MOV_B32_e32 $vgpr0, implicit $exec
            bb.{inner_join}:
              $exec = S_OR_B64 $exec, $sgpr2_sgpr3, implicit-def $scc
              $vgpr2 = V_PERMLANE64_B32 $vgpr1, implicit $exec
            bb.{outer_join}:
              $exec = S_OR_B64 $exec, $sgpr0_sgpr1, implicit-def $scc
              S_ENDPGM 0"""
        return mir(body, FLAGS)

    assert alarms_in(nested(3, 4), *llc_that_prints(tmp_path, nested(4, 3))) == []


def test_a_ballots_high_half_that_a_pass_leaves_undefined(tmp_path):
    def ballot(high):
        body = f"""
            %x:vgpr_32 = COPY $vgpr0
            %low:sreg_32 = V_CMP_EQ_U32_e64 0, %x, implicit $exec
            %high:sreg_32 = {high}
            %both:sreg_64 = REG_SEQUENCE %low, %subreg.sub0, %high, %subreg.sub1
            %count:sreg_32 = S_BCNT1_I32_B64 %both, implicit-def dead $scc
            S_ENDPGM 0, implicit %count"""
        return mir(body, "-mcpu=gfx1010 -run-pass=machine-sink")

    options = llc_that_prints(tmp_path, ballot("IMPLICIT_DEF"))
    assert [code for _, code in alarms_in(ballot("S_MOV_B32 0"), *options)] == ["ballot-wave-size"]
