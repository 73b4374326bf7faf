import re

import pytest

from tests.support.cases import MISCOMPILES
from tests.support.commands import assert_llvm_accepts, llc
from tests.support.snippets import alarms, check, fixed, ir, mir, unmarked

CODE = "sgpr-after-divergent-loop"
BAD = f"; expect: {CODE}"
SCC = "implicit-def dead $scc"
EXEC = f"implicit-def $exec, {SCC}, implicit $exec"


def lines(*pieces):
    return "\n".join(line.strip() for piece in pieces for line in piece.splitlines() if line.strip())


def function(text, flags="-mcpu=gfx900 -run-pass=none"):
    return mir(re.sub(r"(?m)^(?!bb\.)", "  ", lines(text)), flags, fields="tracksRegLiveness: true")


def loop(after, inside="", phis="", joins="", branch=f"SI_LOOP %gone, %bb.1, {EXEC}"):
    return function(f"""
        bb.0:
          liveins: $sgpr4, $sgpr6_sgpr7, $vgpr0
          %n:sreg_32 = COPY $sgpr4
          %base:sreg_64 = COPY $sgpr6_sgpr7
          %v:vgpr_32 = COPY $vgpr0
          %none:sreg_64 = S_MOV_B64 0
        bb.1:
          %left:sreg_64 = PHI %none, %bb.0, %gone, %bb.1
          %i:sreg_32 = PHI %n, %bb.0, %next, %bb.1
          {phis}
          %next:sreg_32 = S_ADD_I32 %i, 1, {SCC}
          %over:sreg_64 = V_CMP_GT_U32_e64 %next, %v, implicit $exec
          {inside}
          %gone:sreg_64 = SI_IF_BREAK %over, %left, {SCC}
          {branch}
        bb.2:
          {joins}
          SI_END_CF %gone, {EXEC}
          {after}
          S_ENDPGM 0""")


def reading(value):
    return f"%out:vgpr_32 = V_ADD_U32_e64 {value}, %v, 0, implicit $exec"


def selecting(mask):
    return f"%out:vgpr_32 = V_CNDMASK_B32_e64 0, 0, 0, 1, {mask}, implicit $exec"


POINTER = {
    "phis": "%p:sreg_64 = PHI %base, %bb.0, %q, %bb.1",
    "inside": f"%q:sreg_64 = S_LSHL_B64 %p, 1, {SCC}",
}
FIXABLE = {
    "sum": loop(f"{reading('%next')} {BAD}"),
    "phi": loop(f"{reading('%i')} {BAD}"),
    "copy": loop(f"$vgpr0 = COPY killed %next {BAD}"),
    "twice": loop(f"%out:vgpr_32 = V_ADD_U32_e64 %next, %next, 0, implicit $exec {BAD}"),
    "wide": loop(f"%out:vreg_64 = COPY %q {BAD}", **POINTER),
    "half": loop(f"{reading('%q.sub1')} {BAD}", **POINTER),
    "first lane": loop(f"{reading('%x')} {BAD}", "%x:sreg_32_xm0 = V_READFIRSTLANE_B32 %v, implicit $exec"),
    "load": loop(f"{reading('%x')} {BAD}", "%x:sreg_32_xm0_xexec = S_LOAD_DWORD_SGPR %base, %i, 0"),
    "count of lanes": loop(f"{reading('%x')} {BAD}", f"%x:sreg_32 = S_BCNT1_I32_B64 %left, {SCC}"),
}
ACCUMULATED = "%old:sreg_64 = PHI %none, %bb.0, %new, %bb.1"
NOT_FIXABLE = {
    "through scalar code": loop(f"%x:sreg_32 = S_LSHL_B32 %next, 1, {SCC}\n{reading('%x')} {BAD}"),
    "through scc": loop(f"""S_CMP_EQ_U32 %next, 3, implicit-def $scc
        %x:sreg_32 = S_CSELECT_B32 1, 2, implicit $scc
        {reading("%x")} {BAD}"""),
    "scalar phi": loop(f"{reading('%x')} {BAD}", joins="%x:sreg_32 = PHI %next, %bb.1"),
    "address": loop(f"GLOBAL_STORE_DWORD_SADDR %v, %v, %q, 0, 0, implicit $exec {BAD}", **POINTER),
    "compare": loop(f"{selecting('%over')} {BAD}"),
    "mask that forgets": loop(
        f"{selecting('%new')} {BAD}", f"%new:sreg_64 = S_AND_B64 %old, %over, {SCC}", ACCUMULATED
    ),
}
SOUND = {
    "vector phi": loop(reading("%x"), joins="%x:vgpr_32 = PHI %next, %bb.1"),
    "scalar use": loop(f"%x:sreg_32 = S_LSHL_B32 %next, 1, {SCC}\n$sgpr0 = COPY %x"),
    "invariant": loop(reading("%x"), f"%x:sreg_32 = S_LSHL_B32 %n, 1, {SCC}"),
    "invariant load": loop(reading("%x"), "%x:sreg_32_xm0_xexec = S_LOAD_DWORD_IMM %base, 0, 0"),
    "phi of one value": loop(reading("%x"), "%y:sreg_32 = COPY %x", "%x:sreg_32 = PHI %n, %bb.0, %y, %bb.1"),
    "copied in the loop": loop(reading("%x"), "%x:vgpr_32 = COPY %next"),
    "uniform loop": loop(
        reading("%next"),
        branch="S_CMP_LT_U32 %next, 9, implicit-def $scc\nS_CBRANCH_SCC1 %bb.1, implicit $scc",
    ),
    "exec that never changes": loop(reading("%next"), branch="S_CBRANCH_EXECNZ %bb.1, implicit $exec"),
    "exit mask": loop(selecting("%gone")),
    "gathered mask": loop(selecting("%new"), f"%new:sreg_64 = S_OR_B64 %old, %over, {SCC}", ACCUMULATED),
    "merged mask": loop(
        selecting("%not"),
        f"""S_CMP_EQ_U32 %next, 3, implicit-def $scc
        %now:sreg_64 = S_CSELECT_B64 -1, 0, implicit $scc
        %off:sreg_64 = S_ANDN2_B64 %old, $exec, {SCC}
        %on:sreg_64 = S_AND_B64 %now, $exec, {SCC}
        %new:sreg_64 = S_OR_B64 %off, %on, {SCC}
        %not:sreg_64 = S_XOR_B64 %new, -1, {SCC}""",
        ACCUMULATED,
    ),
}


@pytest.mark.parametrize("name", FIXABLE)
def test_the_fix_copies_in_the_loop(name):
    check(FIXABLE[name])
    mended = fixed(FIXABLE[name], CODE)
    assert re.search(r"bb\.1:.*%per_lane:v\w+ = COPY %[\w.]+, implicit \$exec.*bb\.2:", mended, re.DOTALL)
    check(mended)


@pytest.mark.llvm
@pytest.mark.parametrize("name", FIXABLE)
def test_llvm_accepts_the_fix(name):
    assert_llvm_accepts(fixed(FIXABLE[name], CODE))


@pytest.mark.parametrize("name", NOT_FIXABLE)
def test_faults_with_no_safe_fix(name):
    (found,) = [each for each in alarms(NOT_FIXABLE[name]) if each.code == CODE]
    assert BAD in NOT_FIXABLE[name].splitlines()[found.span.line]
    assert not found.fix


@pytest.mark.parametrize("name", SOUND)
def test_sound_code(name):
    assert CODE not in {each.code for each in alarms(SOUND[name])}


def test_the_copy_follows_the_lanes_that_rejoin():
    text = loop(f"{reading('%i')} {BAD}", phis=f"SI_END_CF %none, {EXEC}")
    assert re.search(r"SI_END_CF %none.*\n *%per_lane", fixed(text, CODE))


def test_register_banks():
    check(
        function(f"""
        bb.0:
          liveins: $vgpr0
          %v:vgpr(s32) = COPY $vgpr0
          %one:sgpr(s32) = G_CONSTANT i32 1
        bb.1:
          successors: %bb.1, %bb.2
          %i:sgpr(s32) = G_PHI %one, %bb.0, %next, %bb.1
          %next:sgpr(s32) = G_ADD %i, %one
          %own:vgpr(s32) = COPY %next
          %more:vcc(s1) = G_ICMP intpred(ult), %own, %v
          G_BRCOND %more, %bb.1
        bb.2:
          $vgpr0 = COPY %own
          $vgpr1 = COPY %next {BAD}""")
    )


def allocated(inside, after):
    return function(f"""
        bb.0:
          liveins: $sgpr4, $vgpr0, $vgpr9
          $sgpr0_sgpr1 = S_MOV_B64 0
          $sgpr5 = S_MOV_B32 7
        bb.1:
          liveins: $sgpr0_sgpr1, $sgpr4, $sgpr5, $vgpr0, $vgpr9
          {inside}
          V_CMP_GT_U32_e32 $sgpr4, $vgpr0, implicit-def $vcc, implicit $exec
          $sgpr0_sgpr1 = S_OR_B64 $vcc, $sgpr0_sgpr1, {SCC}
          $exec = S_ANDN2_B64 $exec, $sgpr0_sgpr1, {SCC}
          S_CBRANCH_EXECNZ %bb.1, implicit $exec
        bb.2:
          liveins: $sgpr0_sgpr1, $sgpr4, $sgpr5, $vcc, $vgpr0
          $exec = S_OR_B64 $exec, $sgpr0_sgpr1, {SCC}
          {after}
          S_ENDPGM 0""")


def test_after_allocation():
    step, read = f"$sgpr4 = S_ADD_I32 $sgpr4, 1, {SCC}", "$vgpr1 = V_MOV_B32_e32 $sgpr{}, implicit $exec"
    check(allocated(step, f"{read.format(4)} {BAD}"))
    check(allocated("", f"$vgpr1 = V_CNDMASK_B32_e32 0, $vgpr0, implicit $vcc, implicit $exec {BAD}"))
    check(allocated(step, f"$sgpr4 = S_MOV_B32 0\n{read.format(4)}"))
    # The allocator parks, rebuilds and reloads values that never change.
    for restore in ("COPY $sgpr8", "S_MOV_B32 7", "V_READLANE_B32 $vgpr9, 2"):
        body = f"$sgpr8 = COPY $sgpr5\n$sgpr5 = S_MOV_B32 1\n$sgpr5 = {restore}"
        check(allocated(body, read.format(5)))


def test_the_undefined_part_of_a_tuple_is_no_value():
    inside = f"$sgpr4 = S_ADD_I32 $sgpr4, 1, {SCC}\n$sgpr10 = S_MOV_B32 $sgpr4"
    after = "$sgpr11 = S_MOV_B32 0\n$vgpr2_vgpr3 = V_LSHRREV_B64_e64 32, $sgpr10_sgpr11, implicit $exec"
    check(allocated(inside, after))


def output_of(text, stop, *flags):
    done = llc(text, stop, *flags)
    assert done.returncode == 0, done.stderr
    return f"# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-after={stop.partition('=')[2]} %s\n{done.stdout}"


def stale(text):
    return [each for each in alarms(text) if each.code == CODE]


@pytest.mark.llvm
@pytest.mark.parametrize(("name", "count"), [("loop-exit-sgpr.mir", 1), ("loop-exit-sgpr.ok.mir", 0)])
def test_llc_folds_the_copy_unless_it_is_tied_to_exec(name, count):
    text = unmarked((MISCOMPILES / name).read_text())
    assert not stale(text)
    assert len(stale(output_of(text, "-run-pass=si-fold-operands"))) == count


COUNTING = ir("""
    define amdgpu_ps float @f(i32 inreg %n, i32 %v, i32 %w) {
    entry:
      br label %loop
    loop:
      %i = phi i32 [ 0, %entry ], [ %next, %loop ]
      %next = add i32 %i, %n
      %odd = icmp ugt i32 %next, %w
      %big = icmp ugt i32 %next, 99
      %more = icmp ult i32 %next, %v
      br i1 %more, label %loop, label %out
    out:
      %a = select i1 %odd, i32 %next, i32 %w
      %b = select i1 %big, i32 %a, i32 %v
      %r = bitcast i32 %b to float
      ret float %r
    }""")


@pytest.mark.llvm
@pytest.mark.parametrize(
    "stop", ["machine-sink", "phi-node-elimination", "machine-scheduler", "stack-frame-layout"]
)
def test_a_fault_is_seen_at_each_later_stage_and_sound_code_at_none(stop):
    sound = output_of(COUNTING, "-stop-after=finalize-isel")
    copy, scalar = re.search(r"(%\d+):vgpr_32 = COPY (%\d+), implicit \$exec", sound).groups()
    phi = rf" *(%\d+:vgpr_32) = PHI {copy}, .*\n((?:.*\n)*?.*SI_END_CF.*\n)"
    broken = re.sub(phi, rf"\2    \1 = COPY {scalar}\n", sound)
    assert not stale(output_of(sound, f"-stop-after={stop}", "-start-after=finalize-isel"))
    assert stale(output_of(broken, f"-stop-after={stop}", "-start-after=finalize-isel"))


def test_an_indexed_read_sets_m0_for_itself():
    read = (
        "V_INDIRECT_REG_READ_GPR_IDX_B32_V2 %pair, $sgpr0, 3, implicit-def $m0, implicit $m0, implicit $exec"
    )
    body = f"""
        bb.0:
          %pair:vreg_64 = IMPLICIT_DEF
        bb.1:
          %inside:vgpr_32 = {read}
          SI_LOOP $sgpr4_sgpr5, %bb.1, implicit-def $exec, implicit-def $scc, implicit $exec
        bb.2:
          %after:vgpr_32 = {read}
          S_ENDPGM 0
    """
    check(mir(body))
