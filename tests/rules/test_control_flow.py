import pytest

from tests.support.commands import llc, llvm_tool
from tests.support.snippets import alarms, check, check_fix, fixed, ir, mir, unmarked

MARK = " ; expect: control-flow"


def function(body):
    return ir(f"define void @f(i1 %c, i32 %x) {{\n{body}\n}}")


def diamond(phi):
    return function(f"a:\n  br i1 %c, label %b, label %d\nb:\n  br label %d\nd:\n  {phi}\n  ret void")


def blocks(first, last="S_ENDPGM 0"):
    return mir(
        "\n".join(["bb.0:", *(f"  {line}" for line in first), "bb.1:", "  S_NOP 0", "bb.2:", f"  {last}"]),
        fields="tracksRegLiveness: true",
    )


def joined(phi):
    return blocks(["%0:sreg_32 = S_MOV_B32 0", BRANCH], f"%1:sreg_32 = PHI {phi}")


BRANCH = "S_CBRANCH_SCC1 %bb.2, implicit undef $scc"
EXEC_WRITE = "$exec = S_MOV_B64_term 0"
PHI = "%p = phi i32 [ 0, %a ], [ 1, %b ]"
UNFIXED = [
    function("  fence seq_cst" + MARK),
    function(f"  ret void\n  fence seq_cst{MARK}\n  fence seq_cst"),
    function(f"a:{MARK}\nb:\n  ret void"),
    function("a:\n  br label %a" + MARK),
    function(f"a:\n  br i1 %c, label %b, label %b\nb:\n  %p = phi i32 [ 0, %a ]{MARK}\n  ret void"),
    diamond("%p = phi i32 [ 0, %a ]" + MARK),
    joined("%0, %bb.0" + MARK),
    blocks([], "S_CBRANCH_SCC1 %bb.1, implicit undef $scc" + MARK),
    blocks([BRANCH, "$sgpr0 = S_MOV_B32 0" + MARK, "S_BRANCH %bb.1"]),
    blocks([EXEC_WRITE, "$vgpr0 = V_MOV_B32_e32 0, implicit $exec" + MARK]),
]
FIXED = [
    (diamond(PHI + ", [ 2, %d ]" + MARK), diamond(PHI)),
    (diamond(PHI.replace("i32", "i32 [ 2, %d ],") + MARK), diamond(PHI)),
    (diamond(PHI.replace("%b", "%d") + MARK), diamond(PHI)),
    (diamond(f"fence seq_cst\n  {PHI}{MARK}"), diamond(f"{PHI}\n  fence seq_cst")),
    (joined("%0, %bb.0, %0, %bb.1, %0, %bb.2" + MARK), joined("%0, %bb.0, %0, %bb.1")),
    (blocks([EXEC_WRITE, "$sgpr0 = S_MOV_B32 0" + MARK]), blocks(["$sgpr0 = S_MOV_B32 0", EXEC_WRITE])),
    (blocks(["successors: %bb.1(7)", BRANCH + MARK]), blocks(["successors: %bb.1(7), %bb.2", BRANCH])),
    (blocks(["successors: %bb.2", BRANCH + MARK]), blocks(["successors: %bb.2, %bb.1", BRANCH])),
    (blocks(["successors: %bb.1, %bb.2" + MARK]), blocks(["successors: %bb.1"])),
    (blocks(["successors: %bb.1, %bb.1" + MARK]), blocks(["successors: %bb.1"])),
]
ACCEPTED = [
    function("  ret void\n  fence seq_cst\n  ret void"),
    blocks(["successors:", "S_NOP 0"]),
    blocks(["BUNDLE {", "  S_NOP 0", "  S_BRANCH %bb.2", "}"]),
]


@pytest.mark.parametrize("text", UNFIXED)
def test_faults_with_no_safe_fix(text):
    (found,) = check(text)
    assert not found.fix


@pytest.mark.parametrize(("before", "after"), FIXED)
def test_fixes(before, after):
    check_fix(before, after)


@pytest.mark.parametrize("text", ACCEPTED)
def test_odd_but_legal(text):
    check(text)


def test_a_wait_after_a_terminator_is_another_rules():
    assert "control-flow" not in [found.code for found in alarms(blocks([BRANCH, "S_WAITCNT 0"]))]


def test_a_misspelt_target_costs_one_error():
    check(diamond(PHI).replace("br label %d", "br label %dd ; expect: unknown-name"))


@pytest.mark.llvm
def test_llvm_agrees():
    def accepts(text):
        run = (
            llc(text, "-run-pass=none")
            if "body:" in text
            else llvm_tool("llvm-as", "--disable-output", text=text)
        )
        return run.returncode == 0

    for text in UNFIXED + [before for before, _ in FIXED]:
        assert not accepts(unmarked(text)), text
    for text in ACCEPTED + [fixed(before, "control-flow") for before, _ in FIXED]:
        assert accepts(text), text
