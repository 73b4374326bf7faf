"""What a row of the tables says: two instructions, the registers that they share, and what must part them."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

from amdgpu_ls.analysis.hazards.kinds import VALU, Kinds
from amdgpu_ls.analysis.hazards.registers import ALL, Registers, mark
from amdgpu_ls.analysis.hazards.step import Step
from amdgpu_ls.isa.target import Target
from amdgpu_ls.isa.waits import Counter, wait_instructions
from amdgpu_ls.model.stage import Stage

Processors = Callable[[Target], bool]
Test = Callable[[Step], object]

# What goes wrong, with `{register}` and the name of the `{first}` instruction.
STALE = "this may read {register} before {first} has written it"
OVERWRITES = "this may overwrite {register} before {first} has read it"
OVERTAKES = "this may write {register} before {first} does"
OLD_LANES = "this may run with the lanes that were on before {first} changed {register}"

_ITSELF = mark(0)


def generations(first: int, last: int) -> Processors:
    return lambda target: first <= (target.generation or 0) <= last


def having(feature: str, *, but_not: str = "") -> Processors:
    return lambda target: target.has(feature) and not target.has(but_not)


class Role(NamedTuple):
    """The instructions that can play a part in a hazard, and the registers by which they do."""

    kinds: Kinds
    registers: Callable[[Step], Registers]
    unless: Kinds = 0

    def suits(self, kinds: Kinds) -> bool:
        return bool(kinds & self.kinds and not kinds & self.unless)

    def of(self, step: Step) -> Registers:
        return self.registers(step) if self.suits(step.kinds) else 0


def writes(kinds: Kinds, among: Registers = ALL, *, unless: Kinds = 0) -> Role:
    return Role(kinds, lambda step: step.writes & among, unless)


def reads(kinds: Kinds, among: Registers = ALL, *, unless: Kinds = 0) -> Role:
    return Role(kinds, lambda step: step.reads & among, unless)


def operands(kinds: Kinds, *names: str, among: Registers = ALL) -> Role:
    def named(step: Step) -> Registers:
        found = 0
        for name in names:
            found |= step.operand(name)
        return found & among

    return Role(kinds, named)


def runs(
    kinds: Kinds, needing: Registers = _ITSELF, *, unless: Kinds = 0, when: Test = lambda _: True
) -> Role:
    """For an instruction that plays its part whatever its operands are."""
    return Role(kinds, lambda step: needing if when(step) else 0, unless)


def one_of(kinds: Kinds, *, or_wait: Counter | None = None) -> Test:
    return lambda step: step.kinds & kinds or (or_wait and step.drains(or_wait))


class Remedy(NamedTuple):
    """One of: a statement, a wait for 0, or an operand of the second instruction that is to be lowered."""

    statement: str = ""
    counter: Counter | None = None
    operand: str = ""

    def statements(self, count: int, target: Target) -> list[str]:
        if self.counter:
            return wait_instructions({self.counter: 0}, target)
        if self == S_NOP:
            most = longest_nop(target)
            return [f"S_NOP {min(left, most) - 1}" for left in range(count, 0, -most)]
        return [self.statement] * count if self.statement else []


S_NOP = Remedy("S_NOP")
V_NOP = Remedy("V_NOP_e32 implicit $exec")
ANY_VALU = Remedy("$vgpr0 = V_MOV_B32_e32 $vgpr0, implicit $exec")
"""The fix takes a register that the second instruction reads."""


def longest_nop(target: Target) -> int:
    return 16 if (target.generation or 0) >= 9 else 8


def valus(step: Step) -> int:
    return 1 if step.kinds & VALU else 0


class Pair(NamedTuple):
    first: Step
    second: Step
    distance: int
    seen: Any
    """What the row's `watch` made of the steps between them."""


@dataclass(frozen=True, eq=False)
class Row:
    name: str
    on: Processors
    first: Role
    second: Role
    risk: str


@dataclass(frozen=True, eq=False)
class Window(Row):
    """A hazard that passes with distance."""

    reach: int
    """The distance that it needs, or the most that `needs` can ask for."""
    needs: Callable[[Pair], int] | None = None
    counts: Callable[[Step], int] = attrgetter("states")
    ends: Test | None = None
    watch: Callable[[Pair], Hashable | None] | None = None
    """Goes up from the second instruction and gets each step as `first`. `seen` starts as 0; None ends it."""
    between: Role | None = None
    """What `watch` looks for. A function with no such step is not searched."""
    nearest_only: bool = False
    """Whether a first instruction hides the earlier ones on its registers."""
    remedy: Remedy = S_NOP
    stage: Stage = Stage.HAZARDS_RESOLVED


class Arming(NamedTuple):
    """What must have happened to a register before a first instruction puts it at risk."""

    by: Role
    until: Role
    note: str = ""
    """For the user, on the instruction that arms. With none, that instruction is not looked for."""
    includes_itself: bool = False
    """Whether one instruction can both arm a register and be the first."""
    at_calls: Registers = 0
    """What a caller or a callee may have armed."""


@dataclass(frozen=True, eq=False)
class Latch(Row):
    """A hazard that stays, however far away, until something ends it."""

    remedy: Remedy
    ends: Test | None = None
    """Besides the remedy's own wait."""
    ended_for: Role | None = None
    """The same, for some registers only."""
    arming: Arming | None = None
    ended_by_armed: Role | None = None
    """It ends the hazard if its registers are armed."""
    is_replay: bool = False
    """It needs a page fault in a run of loads."""
    stage: Stage = Stage.HAZARDS_RESOLVED
