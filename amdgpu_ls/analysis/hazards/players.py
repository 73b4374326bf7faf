"""Which instructions of a block can play each role of its processor's hazards, and by which registers."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, reduce
from operator import or_
from typing import Any
from weakref import WeakValueDictionary

from amdgpu_ls.analysis.hazards.kinds import Kinds, kinds_of
from amdgpu_ls.analysis.hazards.roles import Bits, Role
from amdgpu_ls.analysis.hazards.tables import rules_for
from amdgpu_ls.isa.target import Target
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.emitted import emitted_in, unknown
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.memo import analysis, keyed_analysis


class Players:
    """Blocks with equal code share it, and what is worked out from it."""

    def __init__(self, instructions: Sequence[DecodedInstr], target: Target) -> None:
        self.instructions = instructions
        roles, row_of = _rows(target)
        columns = zip(roles, zip(*map(row_of, instructions), strict=True), strict=False)
        self.registers: dict[Role, Sequence[Bits]] = {role: column for role, column in columns if any(column)}
        """For each role that is played, by position, with 0 where the instruction does not play it."""
        self.memo: dict[object, Any] = {}


_KNOWN = WeakValueDictionary[tuple[tuple[DecodedInstr, ...], Target], Players]()
"""Where an edit has the whole function read again, as in assembly, its old blocks are not yet collected."""


@keyed_analysis
def players_in(block: MachineBlock, target: Target) -> Players:
    code = (unknown(target),) if block.has_parse_error else tuple(emitted_in(block)[0])
    if (players := _KNOWN.get((code, target))) is None:
        players = _KNOWN[code, target] = Players(code, target)
    return players


def all_registers(blocks: Iterable[Players], role: Role) -> Bits:
    return reduce(or_, [_union(each, role) for each in blocks if role in each.registers], 0)


@keyed_analysis
def _union(players: Players, role: Role) -> Bits:
    return reduce(or_, filter(None, players.registers[role]))


@cache
def _rows(target: Target) -> tuple[list[Role], Callable[[DecodedInstr], list[Bits]]]:
    """The roles, and what gives an instruction's registers for each. A keystroke leaves most rows known."""
    roles = [*dict.fromkeys(role for rule in rules_for(target) for role in rule.roles)]

    @cache
    def suited(kinds: Kinds) -> list[tuple[int, Role]]:
        return [(column, role) for column, role in enumerate(roles) if role.suits(kinds)]

    @analysis
    def row_of(instruction: DecodedInstr) -> list[Bits]:
        row, shared = [0] * len(roles), dict[Bits, Bits]()
        for column, role in suited(kinds_of(instruction)):
            if bits := role.registers(instruction):
                row[column] = shared.setdefault(bits, bits)  # they are long numbers, and most are equal
        return row

    return roles, row_of
