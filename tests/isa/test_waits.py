import random

import pytest

from amdgpu_ls.isa.opcodes import opcode, opcode_names
from amdgpu_ls.isa.target import make_target
from amdgpu_ls.isa.waits import (
    Counter,
    counter_limit,
    decode_wait,
    encode_wait,
    is_soft_wait,
    is_wait,
    merge_waits,
    symbolic_wait,
    wait_limits,
    wait_text,
)
from amdgpu_ls.machine.padding import waits_for
from amdgpu_ls.passes.waits.printing import as_mir


def gpu(cpu):
    return make_target("amdgcn", cpu)


@pytest.mark.parametrize(
    ("cpu", "name", "operand", "text"),
    [
        ("gfx803", "S_WAITCNT", 127, "lgkmcnt(0)"),
        ("gfx900", "S_WAITCNT", 3953, "vmcnt(1)"),
        ("gfx900", "S_WAITCNT_soft", 20337, "vmcnt(17)"),
        ("gfx900", "S_WAITCNT", 53119, "no wait"),
        ("gfx1010", "S_WAITCNT", 65295, "expcnt(0)"),
        ("gfx1100", "S_WAITCNT", 64519, "lgkmcnt(0)"),
        (None, "S_WAITCNT", 0, "vmcnt(0) expcnt(0) lgkmcnt(0)"),
        ("gfx1030", "S_WAITCNT_VSCNT_soft", 2, "vscnt(2)"),
        ("gfx1200", "S_WAIT_STORECNT_DSCNT", 0x102, "storecnt(1) dscnt(2)"),
        ("gfx1200", "S_WAIT_KMCNT", 31, "no wait"),
        ("gfx1010", "S_WAITCNT_DEPCTR", 65310, "sa_sdst(0)"),
        ("gfx1100", "S_WAITCNT_DEPCTR", 65438, "sa_sdst(0)"),
        ("gfx1200", "S_WAITCNT_DEPCTR", 65311, "hold_cnt(0)"),
    ],
)
def test_integers_as_llc_writes_them(cpu, name, operand, text):
    wait = decode_wait(name, operand, gpu(cpu))
    assert wait_text(wait) == text
    assert encode_wait(name, wait, gpu(cpu)) == operand


@pytest.mark.parametrize("operand", [65534, -2, ".SaSdst_0"])
def test_other_spellings_of_a_wait_mean_the_same(operand):
    assert decode_wait("S_WAITCNT_DEPCTR", operand, gpu("gfx1100")) == {Counter.SA_SDST: 0}


@pytest.mark.parametrize(
    "operand", [".", ".Vmcnt", ".Vmcnt_63", ".Dscnt_0", ".Vmcnt_0_", "Vmcnt_0", ".Vmcnt_" + "1" * 5000]
)
def test_malformed_symbolic_operands(operand):
    assert decode_wait("S_WAITCNT", operand, gpu("gfx900")) is None


def test_without_a_processor_only_symbolic_counts_are_known():
    wait = decode_wait("S_WAITCNT", ".Vmcnt_0_Lgkmcnt_1", gpu(None))
    assert wait == {Counter.VM: 0, Counter.LGKM: 1}
    assert symbolic_wait("S_WAITCNT", wait, gpu(None)) == ".Vmcnt_0_Lgkmcnt_1"
    assert encode_wait("S_WAITCNT", wait, gpu(None)) is None
    assert decode_wait("S_WAITCNT", 3952, gpu(None)) is None


@pytest.mark.parametrize("cpu", ["gfx600", "gfx900", "gfx1010", "gfx1100", "gfx1200"])
@pytest.mark.parametrize("name", ["S_WAITCNT", "S_WAITCNT_DEPCTR", "S_WAIT_LOADCNT_DSCNT"])
def test_both_spellings_round_trip(cpu, name):
    chance, target = random.Random(1), gpu(cpu)
    for _ in range(50):
        wait = {
            c: chance.randrange(limit)
            for c, limit in wait_limits(name, target).items()
            if chance.random() < 0.5
        }
        assert decode_wait(name, encode_wait(name, wait, target), target) == wait
        assert decode_wait(name, symbolic_wait(name, wait, target), target) == wait


def test_an_opcode_cannot_hold_another_counter():
    assert encode_wait("S_WAIT_DSCNT", {Counter.LOAD: 0}, gpu("gfx1200")) is None


def test_every_wait_opcode_of_llvm_is_known():
    named = [
        name for name in opcode_names() if name.startswith("S_WAIT") and not name.startswith("S_WAIT_EVENT")
    ]
    assert [name for name in named if not is_wait(name)] == []
    assert all(bool(wait_limits(name, gpu("gfx1250"))) == bool(opcode(name).operands) for name in named)
    assert not is_wait("S_BARRIER_WAIT")
    assert is_soft_wait("S_WAIT_DSCNT_soft")


def test_merging_takes_each_minimum():
    merged = merge_waits({Counter.VM: 2, Counter.EXP: 0}, {Counter.VM: 1, Counter.LGKM: 3})
    assert wait_text(merged) == "vmcnt(1) expcnt(0) lgkmcnt(3)"


def test_limits_follow_the_generation():
    assert [counter_limit(Counter.VM, gpu(cpu)) for cpu in ("gfx803", "gfx900")] == [15, 63]
    assert [counter_limit(Counter.LGKM, gpu(cpu)) for cpu in ("gfx900", "gfx1010")] == [15, 63]
    assert counter_limit(Counter.HOLD_CNT, gpu("gfx1200")) == 1


@pytest.mark.parametrize(
    ("cpu", "wait", "instructions"),
    [
        (
            "gfx1010",
            {Counter.VM: 0, Counter.VS: 1},
            ["S_WAITCNT 16240", "S_WAITCNT_VSCNT undef $sgpr_null, 1"],
        ),
        (
            "gfx1200",
            {Counter.LOAD: 1, Counter.DS: 0, Counter.KM: 0},
            ["S_WAIT_LOADCNT_DSCNT 256", "S_WAIT_KMCNT 0"],
        ),
        ("gfx1200", {Counter.DS: 0, Counter.VA_VCC: 0}, ["S_WAIT_DSCNT 0", "S_WAITCNT_DEPCTR 65437"]),
        ("gfx900", {}, []),
    ],
)
def test_instructions_for_a_wait(cpu, wait, instructions):
    assert as_mir(waits_for(wait, gpu(cpu))) == instructions
