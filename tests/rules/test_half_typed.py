"""A line that does not parse costs one error, and hides only the faults that it might mend."""

import pytest

from tests.support.cases import CASES
from tests.support.commands import cli
from tests.support.snippets import check, markers, mir, unmarked

FAULTS = [
    "core/missing-exec-mask.mir",
    "core/init-exec-order.mir",
    "core/wait-in-terminators.mir",
    "miscompiles/wait-too-lax.mir",
]


def above_the_fault(case, line):
    lines = (CASES / case).read_text().split("\n")
    ((number, _),) = markers("\n".join(lines))
    lines.insert(number - 1, f"    {line} ; expect: syntax")
    return "\n".join(lines)


@pytest.mark.parametrize("case", FAULTS)
@pytest.mark.parametrize("line", ["$vgpr30 =", "%new:vgpr_32 = V_ADD_U32_e32 1, ,", "S_NOP ("])
def test_unrelated_code_hides_nothing(case, line):
    check(above_the_fault(case, line))


@pytest.mark.parametrize(
    ("case", "line"),
    [
        (FAULTS[0], "$vcc = S_AND_B64 $exec, ,"),
        (FAULTS[0], "%high:sreg_64 ="),
        (FAULTS[2], "bb.2"),
        (FAULTS[3], "S_WAITCNT ("),
        (FAULTS[3], "$vgpr9 = GLOBAL_LOAD_DWORD ,"),
    ],
)
def test_what_might_mend_a_fault_hides_it(case, line):
    text = above_the_fault(case, line)
    ((_, code),) = markers((CASES / case).read_text())
    check(text.replace(f" ; expect: {code}", ""))


def test_unknown_names_are_still_found():
    body = """
        $vgpr0 = V_MOV_B32_e32 , ; expect: syntax
        $vgpr1 = COPY %nowhere ; expect: unknown-name
        S_BRANCH %bb.7 ; expect: unknown-name
    """
    check(mir(body))


def test_fix_waits_until_the_function_parses():
    text = unmarked(above_the_fault(FAULTS[0], "$sgpr9 = S_CSELECT_B32 1, ,"))
    assert cli("check", "--fix", "--unsafe-fixes", "--llvm", "none", "-", stdin=text).stdout.startswith(text)


def test_locations_nest_as_deep_as_the_inlining():
    location = "!DILocation(line: 1, scope: !0)"
    for _ in range(5):
        location = f"!DILocation(line: 1, scope: !0, inlinedAt: {location}, atomGroup: 2)"
    module = "define void @f() { ret void }\n!0 = distinct !DISubprogram()"
    check(mir(f"S_NOP 0, debug-location {location} :: (load (s32))\nS_ENDPGM 0", ir=module))
