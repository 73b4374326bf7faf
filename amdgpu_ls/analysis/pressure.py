"""Where a machine function has the most registers live."""

import re
from operator import or_
from typing import NamedTuple

from amdgpu_ls.analysis.dataflow import solve_backward
from amdgpu_ls.isa.address_spaces import pointer_bits
from amdgpu_ls.isa.registers import Bank, register_class
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.memo import analysis

_NUMBERED = re.compile(r"\$([vas])gpr\d+")
_TYPE = re.compile(r"(?:<(\d+) x )?([a-z]+)(\d+)>?")
_BANKS = {
    "v": Bank.VGPR,
    "a": Bank.AGPR,
    "s": Bank.SGPR,
    "vgpr": Bank.VGPR,
    "agpr": Bank.AGPR,
    "sgpr": Bank.SGPR,
}


class Peak(NamedTuple):
    bank: Bank
    registers: int
    """Of 32 bits each."""
    line: int
    """The first instruction at which that many are live, as its inputs or with its results."""


@analysis
def pressure_peaks(function: MachineFunction) -> list[Peak]:
    """For each bank that is used, vector ones first."""
    halves = _Halves(function)
    effects = {block: [halves.effect(each) for each in block.instructions] for block in function.blocks}
    summaries = {block: _summary(steps) for block, steps in effects.items()}
    from_phis = halves.phi_inputs()
    at_bottom = solve_backward(
        function,
        0,
        lambda block, live: (
            (live | from_phis.get(block.name, 0)) & ~summaries[block][0] | summaries[block][1]
        ),
        or_,
    )
    peaks = {bank: Peak(bank, 0, 0) for bank in halves.low if halves.low[bank]}
    for block in reversed(function.blocks):
        live = at_bottom[block] | from_phis.get(block.name, 0)
        for instruction, (written, read) in zip(block.instructions[::-1], effects[block][::-1], strict=True):
            after, live = live | written, live & ~written | read
            for bank, peak in peaks.items():
                count = max(((each | each >> 1) & halves.low[bank]).bit_count() for each in (after, live))
                if count >= peak.registers:
                    peaks[bank] = Peak(bank, count, instruction.line)
    return [peak for peak in peaks.values() if peak.registers]


def _summary(effects: list[tuple[int, int]]) -> tuple[int, int]:
    all_written = read_first = 0
    for written, read in reversed(effects):
        all_written, read_first = all_written | written, read_first & ~written | read
    return all_written, read_first


class _Halves:
    """Gives each 16-bit half of a register one bit, so that a set of them is an integer."""

    def __init__(self, function: MachineFunction) -> None:
        self._function = function
        self._places: dict[str, tuple[int, int]] = {}
        self._next = 0
        self._types = {o.name: o.type for each in function.instructions for o in each.operands if o.type}
        self.low = {Bank.VGPR: 0, Bank.AGPR: 0, Bank.SGPR: 0}
        """The low halves of each bank."""

    def effect(self, instruction: MachineInstr) -> tuple[int, int]:
        """What it writes, and what it reads. A bundle's members speak for it; a phi reads on its edges."""
        written = read = 0
        for operand in () if instruction.is_debug or instruction.name == "BUNDLE" else instruction.operands:
            if operand.is_def:
                written |= self._bits(operand)
            elif not operand.is_undef and not instruction.is_phi:
                read |= self._bits(operand)
        return written, read

    def phi_inputs(self) -> dict[str, int]:
        """By the name of the block that they come from."""
        inputs: dict[str, int] = {}
        for phi in (each for each in self._function.instructions if each.is_phi):
            for value, block in phi.incoming:
                inputs[block.name] = inputs.get(block.name, 0) | (0 if value.is_undef else self._bits(value))
        return inputs

    def _bits(self, operand: Operand) -> int:
        bits = 0
        for name, mask in operand.registers:
            offset, whole = self._places.get(name) or self._place(name)
            bits |= (mask & whole) << offset
        return bits

    def _place(self, name: str) -> tuple[int, int]:
        bank, size = self._kind(name)
        width = 2 * -(-size // 32) if bank in self.low else 0
        whole = (1 << width) - 1
        if bank in self.low:
            self.low[bank] |= whole // 3 << self._next
        self._places[name] = self._next, whole
        self._next += width
        return self._places[name]

    def _kind(self, name: str) -> tuple[Bank, int]:
        """Special registers such as `vcc` take no room, and a generic one none until it has a bank."""
        if numbered := _NUMBERED.fullmatch(name):
            return _BANKS[numbered[1]], 32
        class_name = self._function.register_classes.get(name, "")
        if known := register_class(class_name):
            return next((bank for bank in self.low if bank in known.banks), Bank.SPECIAL), known.bits
        if type_ := _TYPE.fullmatch(self._types.get(name, "")):
            size = pointer_bits(int(type_[3])) if type_[2] == "p" else int(type_[3])
            return _BANKS.get(class_name, Bank.SPECIAL), min(size * int(type_[1] or 1), 1 << 16)
        return Bank.SPECIAL, 0
