"""Where a machine function has the most registers live."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from amdgpu_ls.analysis.values.graph import Def, value_graph
from amdgpu_ls.isa import families
from amdgpu_ls.isa.registers import Bank, register_class
from amdgpu_ls.machine.function import MachineBlock, MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.low_level_types import low_level_type
from amdgpu_ls.machine.registers import RegUnit
from amdgpu_ls.memo import analysis

_NUMBERED = re.compile(r"\$([vas])gpr\d+")
_MOVES = families.Family(families.MOVE, families.VECTOR_MOVE)
_LONGEST_CHAIN = 8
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
    live, peaks = _LiveSet(function), {bank: Peak(bank, 0, 0) for bank in _BANKS.values()}
    for block in reversed(function.blocks):
        for each, _ in live.walk_up(block):
            for bank, count in live.counts.items():
                if count >= peaks[bank].registers:
                    peaks[bank] = Peak(bank, count, each.line)
    return [peak for peak in peaks.values() if peak.registers]


def live_at_peak(function: MachineFunction, peak: Peak) -> Counter[Def]:
    """How many of its registers hold what each instruction wrote. A copy stands for what it copies."""
    graph, live, at = value_graph(function), _LiveSet(function), function.instruction_at(peak.line)
    assert at
    points = live.walk_up(at.block)
    index = next(index for each, index in points if each is at and live.counts[peak.bank] == peak.registers)
    found = Counter[Def]()
    for word in live.words(peak.bank):
        writer = _latest(graph.defs_at(at.block, index, [word]), at)
        for _ in range(_LONGEST_CHAIN):
            if not (
                writer and writer.name in _MOVES and writer.explicit[1:] and writer.explicit[1].registers
            ):
                break
            writer = _latest(graph.reaching_defs(writer, writer.explicit[1]), writer)
        found[writer] += 1
    return found


def _latest(writers: list[Def], reader: MachineInstr) -> Def:
    """In a loop, that of the last iteration says more than a value's start."""
    return max(filter(None, writers), key=lambda each: (each.block is reader.block, each.line), default=None)


@analysis
def _live_out(function: MachineFunction) -> dict[MachineBlock, list[RegUnit]]:
    graph, live_out = value_graph(function), defaultdict[MachineBlock, list[RegUnit]](list)
    for name in graph.used_registers:
        for block, halves in graph.live_out(name).items():
            live_out[block].append((name, halves))
    return live_out


class _LiveSet:
    def __init__(self, function: MachineFunction) -> None:
        self._function = function
        self._kinds: dict[str, tuple[Bank | None, int]] = {}
        self._halves, self.counts = dict[str, int](), dict[Bank, int]()

    def walk_up(self, block: MachineBlock) -> Iterator[tuple[MachineInstr, int]]:
        """Stops below each instruction, with its results live, and then above it. Gives that index."""
        self._halves, self.counts = {}, dict.fromkeys(_BANKS.values(), 0)
        self._update(_live_out(self._function)[block], True)
        for each in reversed(block.instructions):
            written = [unit for result in each.defs for unit in result.registers]
            self._update(written, True)
            yield each, each.index + 1
            self._update(written, False)
            self._update(
                (unit for use in each.uses if not (use.is_undef or each.is_phi) for unit in use.registers),
                True,
            )
            yield each, each.index

    def words(self, bank: Bank) -> Iterator[RegUnit]:
        for name, halves in self._halves.items():
            if self._kinds[name][0] is bank:
                yield from (
                    (name, own) for at in range(0, halves.bit_length(), 2) if (own := halves & 3 << at)
                )

    def _update(self, units: Iterable[RegUnit], are_live: bool) -> None:
        for name, halves in units:
            bank, whole = self._kinds.get(name) or self._kinds.setdefault(name, self._kind(name))
            if bank:
                old = self._halves.get(name, 0)
                new = self._halves[name] = old | halves & whole if are_live else old & ~halves
                low = whole // 3
                self.counts[bank] += ((new | new >> 1) & low).bit_count() - (
                    (old | old >> 1) & low
                ).bit_count()

    def _kind(self, name: str) -> tuple[Bank | None, int]:
        """Special registers such as `vcc` take no room, and a generic one none until it has a bank."""
        bank, bits = None, 32
        class_name = self._function.register_classes.get(name, "")
        if numbered := _NUMBERED.fullmatch(name):
            bank = _BANKS[numbered[1]]
        elif known := register_class(class_name):
            bank, bits = next((each for each in _BANKS.values() if each in known.banks), None), known.bits
        elif class_name.endswith("gpr") and (
            type_ := low_level_type(self._function.register_types.get(name, ""))
        ):
            bank, bits = _BANKS.get(class_name[0]), min(type_.bits, 1 << 16)
        return bank, (1 << 2 * -(-bits // 32)) - 1
