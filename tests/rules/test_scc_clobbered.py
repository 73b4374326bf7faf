import pytest

from tests.support.batches import assert_llvm_accepts_all
from tests.support.cases import MISCOMPILES
from tests.support.commands import llc
from tests.support.snippets import alarms, check, check_fix, document, fixed, ir, mir, unmarked

CODE = "scc-clobbered"
HERE = f"; expect: {CODE}"
COMPARE = "S_CMP_EQ_U32 $sgpr0, 0, implicit-def $scc"
SELECT = "$sgpr1 = S_CSELECT_B32 1, 2, implicit $scc"
BRANCH = "S_CBRANCH_SCC1 %bb.1, implicit $scc"
SHIFT = 'INLINEASM &"s_lshl_b32 s4, $0, 2", 1 /* sideeffect */, 9 /* reguse */, $sgpr0'


def around(text, constraints="", mark=""):
    return ir(f"""
        define amdgpu_cs i32 @f(i32 inreg %a) {{
          %small = icmp ult i32 %a, 8
          call void asm sideeffect "{text}", "{constraints}"(){mark and " " + mark}
          %size = select i1 %small, i32 %a, i32 7
          ret i32 %size
        }}""")


def machine(*lines):
    lines = ["bb.0:", "liveins: $sgpr0", *lines, "S_ENDPGM 0"]
    body = "\n".join(line if line.startswith("bb.") else f"  {line}" for line in lines)
    return mir(body, fields="tracksRegLiveness: true")


@pytest.mark.parametrize(
    "text",
    [
        "S_ADD_U32 s0, s0, 1",
        "s_nop 0\\0A\\09s_cmp_eq_u32 s0, 0",
        "again: s_and_saveexec_b64 s[0:1], vcc",
        "s_and_not1_b32 s0, s0, s1",
        "s_add_co_u32 s0, s0, 1",
    ],
)
def test_an_undeclared_write_gains_the_clobber(text):
    check_fix(around(text, "", HERE), around(text, "~{scc}"))
    check_fix(around(text, "~{s0},~{vcc}", HERE), around(text, "~{s0},~{vcc},~{scc}"))


@pytest.mark.parametrize(
    "text",
    [
        "s_mov_b32 s0, 1\\0As_mul_i32 s0, s0, 3\\0Av_add_u32 v0, v0, v0",
        "s_cselect_b32 s0, 1, 0",
        "; s_add_u32 s0, s0, 1",
        "s_cselect_b32 s9, 1, 0\\0As_add_u32 s0, s0, 1\\0As_cmp_lg_u32 s9, 0",
    ],
)
def test_assembly_that_keeps_scc(text):
    check(around(text))


def test_it_is_a_hint_where_nothing_uses_scc():
    for text in (
        ir('define void @f() {\n  call void asm "s_not_b32 s0, s0", ""()\n  ret void\n}'),
        machine(SHIFT),
    ):
        assert [(found.code, found.severity) for found in document(text).diagnostics()] == [(CODE, "hint")]


IN_MIR = [
    machine(COMPARE, f"{SHIFT} {HERE}", SELECT),
    machine(COMPARE, f"{SHIFT}, implicit $exec {HERE}", "bb.1:", "liveins: $scc", SELECT),
    machine(
        COMPARE,
        f'INLINEASM &"s_not_b32 m0, m0", 1 /* sideeffect */ {HERE}',
        SELECT,
        "%0:sreg_32 = COPY $sgpr1",
    ),
]


@pytest.mark.parametrize("text", IN_MIR)
def test_in_mir_the_fix_also_saves_scc(text):
    (found,) = check(text)
    assert len(found.related) == 2
    after = fixed(text, CODE)
    assert after.index("S_CSELECT_B32 1, 0") < after.index("INLINEASM") < after.index("S_CMP_LG_U32")
    assert "$sgpr4 = " not in after
    assert not document(after).diagnostics()


@pytest.mark.llvm
def test_llvm_accepts_each_fix():
    assert_llvm_accepts_all(fixed(text, CODE) for text in (*IN_MIR, around("s_not_b32 s0, s0", "~{s0}")))


@pytest.mark.parametrize(
    "lines",
    [
        (COMPARE, "$exec = S_WQM_B64 $exec, implicit-def $scc", f"{BRANCH} {HERE}", "bb.1:"),
        (COMPARE, "$sgpr2 = S_LSHR_B32 $sgpr0, 6, implicit-def $scc", f"{SELECT} {HERE}"),
        (COMPARE, SELECT, "$sgpr2 = S_ADD_I32 $sgpr0, 4, implicit-def dead $scc", f"{SELECT} {HERE}"),
        (COMPARE, SELECT, "$exec = S_OR_B64 $exec, $vcc, implicit-def $scc", f"{SELECT} {HERE}"),
        (
            COMPARE,
            "S_CBRANCH_EXECZ %bb.2, implicit $exec",
            "bb.1:",
            "$m0 = S_NOT_B32 $m0, implicit-def $scc",
            "bb.2:",
            f"{SELECT} {HERE}",
        ),
        (
            "$sgpr2 = S_ADD_U32 $sgpr0, 4, implicit-def $scc",
            "$sgpr4 = S_LSHL_B32 $sgpr0, 1, implicit-def $scc",
            f"$sgpr3 = S_ADDC_U32 0, 0, implicit-def dead $scc, implicit $scc {HERE}",
        ),
        (
            COMPARE,
            "$sgpr2 = S_ADD_U32 $sgpr0, 4, implicit-def $scc",
            "$sgpr3 = S_ADDC_U32 0, 0, implicit-def $scc, implicit $scc",
            f"{SELECT} {HERE}",
        ),
    ],
)
def test_a_write_between_producer_and_reader(lines):
    (found,) = check(machine(*lines))
    assert len(found.related) == 2


@pytest.mark.parametrize(
    "lines",
    [
        (COMPARE, SELECT, "$sgpr2 = S_AND_B32 $sgpr0, 1, implicit-def $scc", SELECT),
        (
            "$sgpr2 = S_ADD_I32 $sgpr0, 1, implicit-def $scc",
            "$sgpr2 = S_AND_B32 $sgpr2, 1, implicit-def $scc",
            SELECT,
        ),
        (COMPARE, SELECT, "$exec = S_ANDN2_B64 $exec, $vcc, implicit-def $scc", BRANCH, "bb.1:"),
        (COMPARE, "$sgpr2 = S_MOV_B32 0", "$sgpr2 = S_ADDC_U32 0, 0, implicit-def $scc, implicit $scc"),
        (COMPARE, "$m0 = S_NOT_B32 $m0, implicit-def $scc", COMPARE, SELECT),
        (
            COMPARE,
            "$m0 = S_NOT_B32 $m0, implicit-def $scc",
            "S_CBRANCH_SCC1 %bb.1, implicit undef $scc",
            "bb.1:",
        ),
    ],
)
def test_a_reader_that_gets_what_was_meant(lines):
    check(machine(*lines))


@pytest.mark.llvm
@pytest.mark.parametrize("stop", ["si-wqm", "virtregrewriter,2", "stack-frame-layout"])
def test_llc_lowers_a_kill_over_a_live_compare(stop):
    def found_in(name):
        output = llc(unmarked((MISCOMPILES / name).read_text()), f"-stop-after={stop}").stdout
        return [(each.code, output.splitlines()[each.span.line].split()[0]) for each in alarms(output)]

    assert found_in("scc-across-kill.ll") == [(CODE, "S_CBRANCH_SCC1")]
    assert found_in("scc-across-kill.ok.ll") == []
