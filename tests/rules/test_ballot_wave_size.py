import random

import pytest

from tests.support.batches import assert_llvm_accepts_all
from tests.support.cases import CASES
from tests.support.commands import assert_llvm_accepts, cli, llc
from tests.support.snippets import after_pass, alarms, check, check_fix, fixed, ir, mir

CODE = "ballot-wave-size"
HERE = f"; expect: {CODE}"
NARROW = "%votes = call i32 @llvm.amdgcn.ballot.i32(i1 %c)"
WIDE = "%votes = call i64 @llvm.amdgcn.ballot.i64(i1 %c)"
EXEC_LO = "%votes = call i32 @llvm.amdgcn.ballot.i32(i1 true)"
COMPARE = "%low:sreg_32 = V_CMP_LT_U32_e64 $vgpr0, 16, implicit $exec"
USE = "S_ENDPGM 0, implicit %b"
GENERIC = (
    "%c:_(s1) = G_IMPLICIT_DEF\n%{}:_(s{}) = G_INTRINSIC_CONVERGENT intrinsic(@llvm.amdgcn.ballot), %c(s1)"
)


def function(*lines, flags="-mcpu=gfx900", attributes=""):
    body = "".join(f"  {line}\n" for line in lines)
    return ir(f"define void @f(i1 %c, ptr addrspace(1) %p) {attributes}{{\n{body}  ret void\n}}", flags)


def wave32(*lines, stage="-run-pass=none"):
    return mir("\n".join(lines), f"-mcpu=gfx1030 {stage}")


STRAY = {
    "in IR": function(
        NARROW,
        f"%pair = insertelement <2 x i32> poison, i32 %votes, i32 0 {HERE}",
        "%all = bitcast <2 x i32> %pair to i64",
        flags="-mcpu=gfx1100",
    ),
    "exec": wave32(f"%b:sreg_64 = COPY $exec {HERE}", USE),
    "exec, out of SSA form": wave32(f"%b:sreg_64 = COPY $exec {HERE}", USE, stage="-start-before=greedy"),
    "exec in a VGPR": wave32(f"%b:vreg_64 = COPY $exec {HERE}", USE),
    "exec, allocated": wave32(f"$sgpr0_sgpr1 = S_MOV_B64 $exec {HERE}", "SI_RETURN_TO_EPILOG $sgpr0, $sgpr1"),
    "exec, generic": wave32(f"%b:_(s64) = COPY $exec {HERE}", USE),
    "exec counted": wave32(f"%b:sreg_32 = S_BCNT1_I32_B64 $exec, implicit-def dead $scc {HERE}", USE),
    "exec shifted": wave32(f"%b:sreg_64 = S_LSHR_B64 $exec, 4, implicit-def dead $scc {HERE}", USE),
    "exec_hi": wave32(
        "$sgpr0 = S_MOV_B32 $exec_lo", f"$sgpr1 = COPY $exec_hi {HERE}", "SI_RETURN_TO_EPILOG $sgpr0, $sgpr1"
    ),
    "exec_hi in a sequence": wave32(
        f"%b:sreg_64 = REG_SEQUENCE $exec_lo, %subreg.sub0, $exec_hi, %subreg.sub1 {HERE}", USE
    ),
    "vcc": wave32(
        "V_CMP_LT_U32_e32 16, $vgpr0, implicit-def $vcc, implicit $exec",
        f"%b:sreg_64 = COPY $vcc {HERE}",
        USE,
    ),
    "undef": wave32(
        COMPARE, f"%b:sreg_64 = REG_SEQUENCE %low, %subreg.sub0, undef %u:sreg_32, %subreg.sub1 {HERE}", USE
    ),
    "undefined behind copies": wave32(
        COMPARE,
        "%u:sreg_32 = IMPLICIT_DEF",
        "%hi:sreg_32 = COPY %u",
        f"%pair:sreg_64 = REG_SEQUENCE %hi, %subreg.sub1, %low, %subreg.sub0 {HERE}",
        "%b:sreg_32 = COPY %pair.sub1",
        USE,
    ),
    "inserted": wave32(
        COMPARE, "%u:sreg_64 = IMPLICIT_DEF", f"%b:sreg_64 = INSERT_SUBREG %u, %low, %subreg.sub0 {HERE}", USE
    ),
    "low half alone": wave32(
        f"undef %b.sub0:sreg_64 = V_CMP_LT_U32_e64 $vgpr0, 16, implicit $exec {HERE}", USE
    ),
    "undefined, allocated": wave32(
        "$sgpr0 = V_CMP_LT_U32_e64 $vgpr0, 16, implicit $exec",
        f"$sgpr1 = IMPLICIT_DEF {HERE}",
        "$sgpr2 = S_BCNT1_I32_B64 $sgpr0_sgpr1, implicit-def dead $scc",
    ),
    "undefined, with an attachment": wave32(
        "$sgpr0 = V_CMP_LT_U32_e64 $vgpr0, 16, implicit $exec",
        f"$sgpr1 = IMPLICIT_DEF debug-instr-number 1 {HERE}",
        "$sgpr2 = S_BCNT1_I32_B64 $sgpr0_sgpr1, implicit-def dead $scc",
    ),
    "merged": wave32(
        GENERIC.format("low", 32),
        "%u:_(s32) = G_IMPLICIT_DEF",
        f"%b:_(s64) = G_MERGE_VALUES %low(s32), %u(s32) {HERE}",
        USE,
    ),
}

SOUND = {
    "wave32": function(NARROW, flags="-mcpu=gfx1100"),
    "wider than the wave": function(WIDE, flags="-mcpu=gfx1100"),
    "the function's own processor": function(NARROW, attributes='"target-cpu"="gfx1030" '),
    "no processor": 'target triple = "amdgcn"\n' + function(NARROW).partition("\n")[2],
    "exec_lo for mbcnt": function(EXEC_LO, "%n = call i32 @llvm.amdgcn.mbcnt.lo(i32 %votes, i32 0)"),
    "both halves of exec": function(
        EXEC_LO, "%all = call i64 @llvm.amdgcn.ballot.i64(i1 true)", "%high = lshr i64 %all, 32"
    ),
    "exec in wave64": mir(f"%b:sreg_64 = COPY $exec\n{USE}"),
    "only the low half is used": wave32("%pair:sreg_64 = COPY $exec", "%b:sreg_32 = COPY %pair.sub0", USE),
    "saved and restored": wave32("%b:sreg_64 = COPY $exec", "$exec = COPY %b", USE),
    "no mask": wave32("%b:sreg_64 = REG_SEQUENCE $sgpr0, %subreg.sub0, undef %u:sreg_32, %subreg.sub1", USE),
    "filled in later": wave32("undef %b.sub0:sreg_64 = COPY $exec_lo", "%b.sub1:sreg_64 = S_MOV_B32 0", USE),
    "mbcnt": wave32("%b:vgpr_32 = V_MBCNT_HI_U32_B32_e64 $exec_hi, $vgpr0, implicit $exec", USE),
}

NARROWS = [
    function(f"{NARROW} {HERE}", "%n = call range(i32 0, 32) i32 @llvm.cttz.i32(i32 %votes, i1 true)"),
    function(f"{NARROW} {HERE}", flags="-mcpu=gfx1100 -mattr=+wavefrontsize64"),
    function(f"{NARROW} {HERE}", flags="-mcpu=gfx1100", attributes='"target-features"="+wavefrontsize64" '),
    function(
        f"%1 = tail call noundef i32 @llvm.amdgcn.ballot.i32(i1 %c), !range !{{i32 0, i32 9}} {HERE}",
        "%2 = call i32 @llvm.ctpop.i32(i32 %1)",
    ),
    function(
        f"{NARROW} {HERE}", "%n = call i32 @llvm.ctpop.i32(i32 %votes)", "%all = zext nneg i32 %votes to i64"
    ),
]


@pytest.mark.parametrize("text", [*NARROWS, *STRAY.values()], ids=[*map(str, range(len(NARROWS))), *STRAY])
def test_is_found_and_fixed(text):
    check(text)
    assert not alarms(fixed(text, CODE))


@pytest.mark.parametrize("text", STRAY.values(), ids=STRAY)
def test_the_pass_zeroes_the_high_half_once(text):
    after = after_pass("lower-ballot", text)
    assert after == fixed(text, CODE) == after_pass("lower-ballot", after)


@pytest.mark.llvm
def test_llvm_accepts_each_fix():
    assert_llvm_accepts_all(fixed(text, CODE) for text in (*NARROWS, *STRAY.values()))


@pytest.mark.parametrize("text", SOUND.values(), ids=SOUND)
def test_is_left_alone(text):
    check(text)


def test_a_test_for_any_lane_gets_every_lane():
    before = function(f"{NARROW} {HERE}", "%any = icmp ne i32 0, %votes ; any?")
    check_fix(before, function(WIDE, "%any = icmp ne i64 %votes, 0 ; any?"))


def test_the_pass_narrows_and_extends():
    lowered = function(
        "%votes.wave32 = call i32 @llvm.amdgcn.ballot.i32(i1 %c) ; who?",
        "%votes = zext i32 %votes.wave32 to i64",
        flags="-mcpu=gfx1010",
    )
    assert after_pass("lower-ballot", function(f"{WIDE} ; who?", flags="-mcpu=gfx1010")) == lowered
    assert after_pass("lower-ballot", function(WIDE)) == function(WIDE)


def test_the_pass_lowers_a_generic_ballot():
    after = after_pass("lower-ballot", wave32(GENERIC.format("b", 64), USE))
    assert "%b:_(s64) = G_MERGE_VALUES %wave32(s32), %zero(s32)" in after


def random_ballots(seed):
    rng, lines = random.Random(seed), []
    for number in range(1, 25):
        name = rng.choice([f"%{number}", f"%v{number}", f'%"a vote {number}"'])
        bits, vote = rng.choice([32, 64, 64]), rng.choice(["%c", "true", "false"])
        lines.append(
            f"{name} = {rng.choice(['', 'tail '])}call i{bits} @llvm.amdgcn.ballot.i{bits}(i1 {vote})"
        )
        lines += [f"store volatile i{bits} {name}, ptr addrspace(1) %p"] * rng.randint(0, 2)
    return function(*lines, flags=f"-mcpu={rng.choice(['gfx1010', 'gfx1100', 'gfx1200'])}")


@pytest.mark.parametrize("seed", range(6))
def test_the_pass_leaves_nothing_to_do(seed):
    after = after_pass("lower-ballot", random_ballots(seed))
    assert after.count("ballot.i32") == 24
    assert not alarms(after)
    assert after_pass("lower-ballot", after) == after


@pytest.mark.llvm
@pytest.mark.parametrize("seed", range(3))
def test_llc_no_longer_reads_exec_hi(seed):
    result = llc(after_pass("lower-ballot", random_ballots(seed)))
    assert result.returncode == 0, result.stderr
    assert "exec_lo" in result.stdout
    assert "exec_hi" not in result.stdout


@pytest.mark.llvm
@pytest.mark.parametrize("stop", ["finalize-isel", "stack-frame-layout"])
def test_llc_takes_a_ballot_of_true_from_exec_hi(stop):
    source = "define amdgpu_cs i64 @f() {\n  %b = call i64 @llvm.amdgcn.ballot.i64(i1 true)\n  ret i64 %b\n}"

    def codes(*flags):
        output = llc(ir(source, "-mcpu=gfx1030"), f"-stop-after={stop}", *flags).stdout
        return [found.code for found in alarms(output, mcpu="gfx1030")]

    assert codes() == [CODE]
    assert codes("-global-isel") == []


def test_llc_with_no_processor_compiles_for_wave64():
    check(function(f"{NARROW} {HERE}", flags=""))


def test_half_of_exec_alone_is_too_narrow():
    check(function(f"{EXEC_LO} {HERE}", "store i32 %votes, ptr addrspace(1) %p"))


COUNT = "%n = call i32 @llvm.ctpop.i32(i32 %votes)"
NEED_32_LANES = {
    "stored": ["store i32 %votes, ptr addrspace(1) %p"],
    "one use of two": ["%any = icmp ne i32 %votes, 0", "%low = and i32 %votes, 255"],
    "all lanes": ["%all = icmp eq i32 %votes, -1"],
    "the top lane": ["%top = icmp slt i32 %votes, 0"],
    "32 for no lane": ["%n = call i32 @llvm.cttz.i32(i32 %votes, i1 false)"],
    "counted up to 32": [COUNT, "%m = zext i32 %n to i64", "%all = icmp eq i64 %m, 32"],
    "shifted by the count": [COUNT, "%bit = shl i32 1, %n"],
}


@pytest.mark.parametrize("uses", NEED_32_LANES.values(), ids=NEED_32_LANES)
def test_no_fix_unless_every_use_gets_every_lane(uses):
    (found,) = check(function(f"{NARROW} {HERE}", *uses))
    assert found.fix is None


def test_no_fix_moves_a_zero_into_what_may_be_an_agpr():
    (found,) = check(wave32(f"%b:av_64 = COPY $exec {HERE}", USE, stage="-start-before=greedy"))
    assert found.fix is None


def test_no_fix_cuts_a_generic_ballot():
    (found,) = check(mir(f"{GENERIC.format('b', 32)} {HERE}\n{USE}"))
    assert found.fix is None
    narrower = wave32(GENERIC.format("b", 16), USE)
    assert after_pass("lower-ballot", narrower) == narrower


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [("ugt i32 %votes, 0", "ne"), ("ult i32 %votes, 1", "eq"), ("ult i32 0, %votes", "ne"), ("uge i32 0, %votes", "eq")],
)  # fmt: skip
def test_each_way_to_ask_for_any_lane_gets_every_lane(narrow, wide):
    check_fix(
        function(f"{NARROW} {HERE}", f"%a = icmp {narrow}"), function(WIDE, f"%a = icmp {wide} i64 %votes, 0")
    )


def test_the_cases_lose_no_vote():
    any_lane, first = (
        (CASES / "defaults" / f"narrow-ballot-{name}.ll").read_text() for name in ("any", "first")
    )
    assert "%any = icmp ne i64 %votes, 0" in fixed(any_lane, CODE)
    assert [found.fix for found in alarms(first)] == [None]


@pytest.mark.llvm
@pytest.mark.parametrize(
    "record",
    ["#dbg_value(i32 %votes, !{}, !DIExpression(), !{})", "call void @llvm.dbg.value(metadata i32 %votes, metadata !{}, metadata !DIExpression())"],
)  # fmt: skip
def test_debug_information_keeps_its_type(record):
    after = fixed(function(NARROW, record, "%any = icmp ne i32 %votes, 0"), CODE)
    assert "icmp ne i64 %votes.wave64, 0" in after
    assert_llvm_accepts(after)


@pytest.mark.llvm
def test_what_replaces_a_declared_intrinsic_is_declared_once():
    first = "%first = call i32 @llvm.cttz.i32(i32 %votes, i1 true)"
    declared = "declare i32 @llvm.amdgcn.ballot.i32(i1)\ndeclare i32 @llvm.cttz.i32(i32, i1)\n"
    widened = fixed(function(NARROW, first) + declared, CODE)
    assert "declare i64 @llvm.amdgcn.ballot.i64(i1)\ndeclare i64 @llvm.cttz.i64(i64, i1)\n" in widened
    assert "declare" not in fixed(function(NARROW, first), CODE)

    one = function(WIDE, WIDE.replace("votes", "again"), flags="-mcpu=gfx1030")
    two = one + one.replace("@f", "@g") + "declare i64 @llvm.amdgcn.ballot.i64(i1)\n"
    lowered = cli("run", "--pass", "lower-ballot", "-", stdin=two).stdout
    assert lowered.count("declare i32 @llvm.amdgcn.ballot.i32(i1)") == 1
    for text in widened, lowered:
        assert_llvm_accepts(text)


@pytest.mark.parametrize("tools", [("opt", "llc"), ("llc", "opt")])
def test_each_run_line_is_checked_whatever_their_order(tools):
    runs = "".join(f"; RUN: {tool} -mtriple=amdgcn %s -o -\n" for tool in tools)
    (found,) = check(
        f"""{runs}define i32 @f(i1 %vote) {{
          %votes = call i32 @llvm.amdgcn.ballot.i32(i1 %vote) ; expect: ballot-wave-size
          ret i32 %votes
        }}"""
    )
    assert "opt" not in found.message


@pytest.mark.parametrize("result", ["$sgpr0", "$sgpr0_sgpr1_sgpr2_sgpr3", "%0:sreg_32"])
def test_a_copy_of_exec_into_what_is_no_pair_has_no_fix(result):
    body = f"bb.0:\n  {result} = COPY $exec {HERE}\n  S_ENDPGM 0, implicit {result}"
    (found,) = check(mir(body, "-mcpu=gfx1100 -run-pass=none"))
    assert found.fix is None
