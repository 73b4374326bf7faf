"""What a hazard rule says: two instructions, the registers that they share, and what must part them."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from amdgpu_ls.analysis.hazards.roles import Bits, Role, Test, wait_states
from amdgpu_ls.isa.target import Target
from amdgpu_ls.isa.waits import Counter
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.emitted import EmittedCode, Place, emitted_code
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.machine.padding import build, nops, waits_for
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import MachineContext
from amdgpu_ls.model.stage import Stage

Processors = Callable[[Target], bool]
Padding = Mapping[MachineBlock, Mapping[int, Sequence[DecodedInstr]]]
"""The remedies of the hazards found so far, by the position that they go above."""

# What goes wrong, with `{register}` and the name of the `{first}` instruction.
STALE = "this may read {register} before {first} has written it"
OVERWRITES = "this may overwrite {register} before {first} has read it"
OVERTAKES = "this may write {register} before {first} does"
OLD_LANES = "this may run with the lanes that were on before {first} changed {register}"


def generations(first: int, last: int) -> Processors:
    return lambda target: first <= (target.generation or 0) <= last


def having(feature: str, *, but_not: str = "") -> Processors:
    return lambda target: target.has(feature) and not target.has(but_not)


@analysis
def checked_code(context: MachineContext) -> EmittedCode:
    """Any line that did not parse may give wait states."""
    damaged = [block for block in context.function.blocks if block.has_parse_error]
    return emitted_code(context.function).without(damaged, context.target)


class Remedy(NamedTuple):
    """One of: wait states, an instruction, a wait for 0, or an operand of the second instruction to lower."""

    instruction: tuple[str, *tuple[str | int, ...]] | None = None
    """An opcode and its explicit operands."""
    counter: Counter | None = None
    operand: str = ""


WAIT_STATES = Remedy()


@cache
def padding_for(remedy: Remedy, count: int, target: Target) -> list[DecodedInstr]:
    if remedy.counter:
        return waits_for({remedy.counter: 0}, target)
    if remedy.instruction:
        return [build(target, *remedy.instruction)] * count
    return [] if remedy.operand else nops(count, target)


class Pair(NamedTuple):
    first: DecodedInstr
    second: DecodedInstr
    distance: int
    seen: Any
    """What the rule's `watch` made of the instructions between them."""


@dataclass(frozen=True, eq=False)
class HazardRule:
    name: str
    on: Processors
    first: Role
    second: Role
    risk: str

    @property
    def roles(self) -> list[Role]:
        """A function that lacks one of them is not searched."""
        return [self.first, self.second]


@dataclass(frozen=True, eq=False)
class WaitStateHazard(HazardRule):
    """A hazard that passes with distance."""

    reach: int
    """The distance that it needs, or the most that `needs` can ask for."""
    needs: Callable[[Pair], int] | None = None
    counts: Callable[[DecodedInstr], int] = wait_states
    ends: Test | None = None
    watch: Callable[[Pair], Hashable | None] | None = None
    """Goes up from the second instruction and gets each one as `first`. `seen` starts as 0; None ends it."""
    between: Role | None = None
    """What `watch` looks for."""
    nearest_only: bool = False
    """Whether a first instruction hides the earlier ones on its registers."""
    remedy: Remedy = WAIT_STATES
    stage: Stage = Stage.HAZARDS_RESOLVED
    caution: str = ""
    """For one that only LLVM pads: what AMD's ISA manual says of it."""

    @property
    def roles(self) -> list[Role]:
        return [self.first, self.second, *filter(None, [self.between])]


class Precondition(NamedTuple):
    """What must have happened to a register before a first instruction puts it at risk."""

    by: Role
    until: Role
    note: str = ""
    """For the user, on the instruction that arms. With none, that instruction is not looked for."""
    includes_itself: bool = False
    """Whether one instruction can both arm a register and be the first."""
    at_calls: Bits = 0
    """What a caller or a callee may have armed."""


@dataclass(frozen=True, eq=False)
class PersistentHazard(HazardRule):
    """A hazard that stays, however far away, until something ends it."""

    remedy: Remedy
    ends: Test | None = None
    """Besides the remedy's own wait."""
    ended_for: Role | None = None
    """The same, for some registers only."""
    precondition: Precondition | None = None
    ended_by_armed: Role | None = None
    """It ends the hazard if its registers are armed."""
    is_replay: bool = False
    """It needs a page fault in a run of loads."""
    stage: Stage = Stage.HAZARDS_RESOLVED


class Hazard(NamedTuple):
    """One that was found."""

    rule: WaitStateHazard | PersistentHazard
    first: Place
    second: Place
    registers: Bits
    needed: int = 1
    distance: int = 0
    """On the shortest path, in what the rule counts."""
    armed_at: Place | None = None

    @property
    def caution(self) -> str:
        return self.rule.caution if isinstance(self.rule, WaitStateHazard) else ""

    @property
    def missing(self) -> int:
        return self.needed - self.distance
