"""Where a machine function has the most registers live."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.isa.address_spaces import pointer_bits
from amdgpu_ls.isa.registers import Bank, register_class
from amdgpu_ls.machine.function import MachineBlock, MachineFunction
from amdgpu_ls.machine.registers import RegUnit
from amdgpu_ls.memo import analysis

_NUMBERED = re.compile(r"\$([vas])gpr\d+")
_TYPE = re.compile(r"(?:<(\d+) x )?([a-z]+)(\d+)>?")
_BANKS = {"v": Bank.VGPR, "a": Bank.AGPR, "s": Bank.SGPR}


class Peak(NamedTuple):
    bank: Bank
    registers: int
    """Of 32 bits each."""
    line: int
    """The first instruction at which that many are live, as its inputs or with its results."""


@analysis
def pressure_peaks(function: MachineFunction) -> list[Peak]:
    """For each bank that is used, vector ones first."""
    graph, live_out = value_graph(function), defaultdict[MachineBlock, list[RegUnit]](list)
    for name in graph.used_registers:
        for block, halves in graph.live_out(name).items():
            live_out[block].append((name, halves))
    live, peaks = _LiveSet(function), {bank: Peak(bank, 0, 0) for bank in _BANKS.values()}
    for block in reversed(function.blocks):
        live.clear()
        live.update(live_out[block], True)
        for each in reversed(block.instructions):
            written = [unit for result in each.defs for unit in result.registers]
            with_results = live.update(written, True)
            live.update(written, False)
            read = [unit for use in each.uses if not (use.is_undef or each.is_phi) for unit in use.registers]
            for bank, count in live.update(read, True).items():
                if (count := max(count, with_results[bank])) >= peaks[bank].registers:
                    peaks[bank] = Peak(bank, count, each.line)
    return [peak for peak in peaks.values() if peak.registers]


class _LiveSet:
    def __init__(self, function: MachineFunction) -> None:
        self._function = function
        self._kinds: dict[str, tuple[Bank | None, int]] = {}
        self.clear()

    def clear(self) -> None:
        self._halves, self._counts = dict[str, int](), dict.fromkeys(_BANKS.values(), 0)

    def update(self, units: Iterable[RegUnit], are_live: bool) -> dict[Bank, int]:
        """Returns how many registers of each bank are then live."""
        for name, halves in units:
            bank, whole = self._kinds.get(name) or self._kinds.setdefault(name, self._kind(name))
            if bank:
                old = self._halves.get(name, 0)
                new = self._halves[name] = old | halves & whole if are_live else old & ~halves
                low = whole // 3
                self._counts[bank] += ((new | new >> 1) & low).bit_count() - (
                    (old | old >> 1) & low
                ).bit_count()
        return dict(self._counts)

    def _kind(self, name: str) -> tuple[Bank | None, int]:
        """Special registers such as `vcc` take no room, and a generic one none until it has a bank."""
        bank, bits = None, 32
        class_name = self._function.register_classes.get(name, "")
        if numbered := _NUMBERED.fullmatch(name):
            bank = _BANKS[numbered[1]]
        elif known := register_class(class_name):
            bank, bits = next((each for each in _BANKS.values() if each in known.banks), None), known.bits
        elif class_name.endswith("gpr") and (
            type_ := _TYPE.fullmatch(self._function.register_types.get(name, ""))
        ):
            size = pointer_bits(int(type_[3])) if type_[2] == "p" else int(type_[3])
            bank, bits = _BANKS.get(class_name[0]), min(size * int(type_[1] or 1), 1 << 16)
        return bank, (1 << 2 * -(-bits // 32)) - 1
