"""What llc makes of a kernel has the same faults, with waits in place of the fences."""

from pathlib import Path

import pytest

from tests.simulator.workgroup.kernels import KEEP, READ, SYNC, WRITE, gaps, kernel, when
from tests.simulator.workgroup.test_races import KERNELS
from tests.support.llvms import llc_of
from tests.support.snippets import alarms, document, fixed, markers, unmarked
from tools.corpus import run

pytestmark = pytest.mark.llvm
CODES = {"lds-race", "lds-out-of-bounds", "divergent-barrier"}
CASES = [
    each
    for each in sorted((Path(__file__).parents[2] / "cases" / "races").iterdir())
    if "amdgpu_kernel" in each.read_text()
]


def compiled(text, *flags):
    target = [each for each in text.partition("\n")[0].split() if each.startswith("-m")]
    status, output, errors = run([llc_of(22), *target, *flags, "-o=-"], unmarked(text))
    assert status == 0, errors
    start = [each.replace("-stop-", "-start-") for each in flags if each.startswith("-stop-")]
    return f"# RUN: llc {' '.join([*target, *flags[:-1], *start])} %s\n{output}" if start else output


def assert_as_marked(text, *flags):
    opened = document(compiled(text, *flags))
    found = opened.diagnostics()
    assert {each.code for each in found} & CODES == {code for _, code in markers(text)}, found
    assert "internal-error" not in {each.code for each in found}, found


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
@pytest.mark.parametrize("flags", ["", "-mcpu=gfx1200 -global-isel -stop-after=finalize-isel"])
def test_the_cases(case, flags):
    assert_as_marked(case.read_text(), *flags.split())


@pytest.mark.parametrize(
    "name",
    [
        "a fence above the write",
        "a split barrier",
        "a write below the signal",
        "an atomic and a store",
        "a counter that is reset",
        "an atomic that llc makes a loop of",
        "a read too soon after that loop",
        "a flag",
        "a load into LDS",
        "one that is not waited for",
        "a flat pointer",
        "a stride from an argument",
        "a write in a callee",
    ],
)
def test_in_assembly(name):
    assert_as_marked(KERNELS[name])


@pytest.mark.parametrize(
    "name", ["a guard from an argument", "a fence for the wave alone", "a read above the wait"]
)
def test_the_fix_in_assembly(name):
    assert not alarms(fixed(compiled(KERNELS[name]), "lds-race"))


@pytest.mark.parametrize(
    "flags", ["", "-global-isel", "-stop-after=finalize-isel", "-global-isel -stop-after=irtranslator"]
)
def test_dynamic_lds_follows_the_static(flags):
    fill = "%d = getelementptr i32, ptr addrspace(3) @more, i32 %id\nstore i32 %id, ptr addrspace(3) %d"
    source = kernel(WRITE, fill, before="@more = external addrspace(3) global [0 x i8]")
    text = compiled(source, *flags.split())
    assert not alarms(text)
    assert [each.code for each in alarms(text, dynamic_lds="508")] == ["lds-out-of-bounds"]
    if flags == "-global-isel":
        assert ["may be to dynamic LDS" in each for each in gaps(text)] == [True]


def test_a_generic_callee_that_has_no_registers():
    assert not gaps(compiled(KERNELS["a barrier in a callee"], "-global-isel", "-stop-after=irtranslator"))


def test_no_barrier_is_added_where_the_other_wave_never_comes():
    (found,) = alarms(compiled(kernel(when("%low", WRITE, SYNC), READ, KEEP)))
    assert (found.code, found.fix) == ("lds-race", None)


def test_assembly_with_no_descriptor_is_not_checked():
    text = compiled(kernel(WRITE, READ, KEEP).replace("-amd-amdhsa", ""))
    assert ["no kernel descriptor" in each for each in gaps(text, workgroup_size="128")] == [True]
