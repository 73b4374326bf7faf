"""Which instructions of a function can play each role of its processor's hazards, and by which registers."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, reduce
from itertools import accumulate, chain, compress, count
from operator import or_

from amdgpu_ls.analysis.hazards.kinds import Kinds, kinds_of
from amdgpu_ls.analysis.hazards.roles import Bits, Role
from amdgpu_ls.analysis.hazards.rules import PersistentHazard, WaitStateHazard
from amdgpu_ls.analysis.hazards.tables import rules_for
from amdgpu_ls.isa.target import Target
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.emitted import EmittedCode
from amdgpu_ls.memo import analysis


class Players:
    """It lays the blocks end to end, and a *slot* is an instruction's index in that."""

    def __init__(self, code: EmittedCode, target: Target) -> None:
        self.code = code
        self.instructions = [*chain.from_iterable(code.instructions.values())]
        self.starts = dict(
            zip(code.instructions, accumulate(map(len, code.instructions.values()), initial=0), strict=False)
        )
        """The first slot of each block."""
        roles, row_of = _rows(target)
        self._columns = dict(zip(roles, zip(*map(row_of, self.instructions), strict=True), strict=False))
        self._unions: dict[Role, Bits] = {}

    def registers(self, role: Role) -> Sequence[Bits]:
        """For each slot, with 0 where the instruction does not play it."""
        return self._columns.get(role, ())

    def meeting(self, role: Role, other: Role) -> Iterator[int]:
        """The slots that play the role by a register that some player of the other one has too."""
        if other not in self._unions:
            self._unions[other] = reduce(or_, filter(None, self.registers(other)), 0)
        own = self.registers(role)
        return (slot for slot in compress(count(), own) if own[slot] & self._unions[other])

    def can_play(self, rule: WaitStateHazard | PersistentHazard) -> bool:
        """False if no two instructions could meet in it, which settles most rules."""
        is_cast = all(any(self.registers(role)) for role in _roles_in(rule))
        return is_cast and next(self.meeting(rule.first, rule.second), None) is not None


def _roles_in(rule: WaitStateHazard | PersistentHazard) -> list[Role]:
    between = rule.between if isinstance(rule, WaitStateHazard) else None
    return [rule.first, rule.second, *filter(None, [between])]


@cache
def _rows(target: Target) -> tuple[list[Role], Callable[[DecodedInstr], list[Bits]]]:
    """The roles, and what gives an instruction's registers for each. A keystroke leaves most rows known."""
    roles = [*dict.fromkeys(role for rule in rules_for(target) for role in _roles_in(rule))]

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
