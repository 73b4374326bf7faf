"""One run of a function on a launch: what IR and machine code both keep, and what is compared afterwards."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from amdgpu_ls.analysis.uniformity.cycles import cycles_of
from amdgpu_ls.blocks import Function, Instruction
from amdgpu_ls.isa.float_mode import DEFAULT_MODE
from amdgpu_ls.isa.semantics.bits import Array, Bits, Flags, has_any, in_any_lane
from amdgpu_ls.simulator.errors import UnsupportedError as UnsupportedError
from amdgpu_ls.simulator.launch import Launch
from amdgpu_ls.simulator.memory.memory import Memory
from amdgpu_ls.simulator.mode import ModeRegister
from amdgpu_ls.simulator.noise import noise

if TYPE_CHECKING:
    from amdgpu_ls.simulator.dispatch import Dispatch

DEEPEST_CALL = 48
IMPLICIT_USE = "implicit use"
"""The event of the operands that MIR names on `S_ENDPGM` or `S_NOP`. Assembly and IR cannot show it."""
CLOBBER, WRONG_RETURN = "change to the callee-saved register", "return to a wrong address"
"""How the events start by which a function breaks its calling convention."""
UNDEFINED_BEHAVIOUR = "undefined behaviour"
UNFINISHED = "it does not end within"
# Waves on different paths take turns, so together they may take this many times the steps of one.
_TURNS = 4


class Event(NamedTuple):
    """Something other than a store that the world sees: a return, an export, a call to what is not there.

    Two runs agree if each lane has the same events of each kind, in the same order, but for those replaced.
    """

    kind: str
    """In words, the same for IR and machine code: "return", "export to mrt0", "call to @g"."""
    values: Sequence[Bits]
    lanes: Flags
    at: Instruction | None
    replaces: bool = False
    """Like a store, it takes the place of the lane's earlier ones of its kind."""


class Discard(NamedTuple):
    """Why a trial is no evidence: its behaviour is undefined, or it did not end."""

    reason: str
    at: Instruction | None

    @property
    def is_unfinished(self) -> bool:
        return self.reason.startswith(UNFINISHED)

    def may_end_later(self, function: Function[Any]) -> bool:
        """Whether more steps could help. They cannot in a loop that has no exit."""
        loops = cycles_of(function).around(self.at.block) if self.at else ()
        return self.is_unfinished and all(each.exits for each in loops)


Watcher = Callable[[Instruction, "Run"], None]
"""Called after each instruction, to look at its results. In machine code, its `before` is called before each
one, if it has such a method."""


class Run:
    """Waves take different branches, so an instruction runs for some of them, and leaves the others alone."""

    exec: Flags
    """The lanes that are on, in the waves that are running."""
    running: Flags
    dispatch: "Dispatch"

    def __init__(self, launch: Launch, *, is_source: bool, watcher: Watcher | None = None) -> None:
        self.launch, self.watcher = launch, watcher
        self.before: Watcher | None = getattr(watcher, "before", None)
        self.is_source = is_source
        """In a source, undefined behaviour discards a trial. Compiled code goes on as the hardware would."""
        self.at: Instruction | None = None
        self.steps = 0
        self.wave_steps = np.zeros(len(launch.trial), np.int64)
        self.events: list[Event] = []
        self.discards: dict[int, Discard] = {}
        """By trial."""
        self.turns: dict[str, Array] = {}
        """How often each lane has run some code that is not in the file."""
        self.mode = ModeRegister(DEFAULT_MODE)
        self.faulty: Flags = np.zeros(launch.lanes.shape, bool)
        """The lanes whose behaviour was undefined."""
        self.assumptions: set[str] = set()
        """What a result may rest on that the hardware does not promise, such as the rounding of `rcp`."""
        self.left_open: Discard | None = None
        """Why a result was first marked undefined though several values are right, as with fast-math."""
        self.is_alive: Flags = ~np.isin(launch.trial, launch.skipped)
        """The waves that have neither ended nor been discarded."""
        self.is_waiting: Flags = np.zeros(len(launch.trial), bool)
        """Those that are at a barrier."""
        self.barriers = np.zeros(len(launch.trial), np.uint32)
        """How many each has passed."""
        self.live = launch.lanes
        """Until lane modes are lowered, the lanes that are neither helpers nor killed."""
        self.killed: Flags | None = None
        """Those that a kill or a demote has turned off."""
        self.outer_exec: Flags | None = None
        """While an instruction runs in the lanes of its own mode, those that were on before."""
        self.choices: dict[Instruction, Flags] = {}
        """The instructions that were free to take helper lanes, or to order two lanes, and in which waves."""
        self.memory = Memory(self)
        self._junk = noise(launch.seeds, launch.wave_in_trial, launch.lane, "junk").astype(np.uint32)

    def lanes_on(self, lanes: Flags) -> AbstractContextManager[None]:
        """In place of `exec`, for one instruction."""
        raise NotImplementedError

    def turn_off(self, lanes: Flags) -> None:
        """As a kill does."""
        raise NotImplementedError

    @property
    def is_void(self) -> bool:
        """Whether every trial was discarded."""
        return len(self.discards) == self.launch.trials

    @property
    def has_latitude(self) -> bool:
        """Whether to mark what a compiler may change."""
        return self.is_source and not self.launch.exact_floats

    def observe(self, kind: str, values: Sequence[Bits], lanes: Flags, *, replaces: bool = False) -> None:
        self.events.append(Event(kind, values, lanes, self.at, replaces))

    def junk(self, name: str, *, is_scalar: bool = False) -> Bits:
        """A word that nothing has defined."""
        salt = noise(name).astype(np.uint32)
        base = self._junk[:, :1] if is_scalar else self._junk
        return Bits(base * (salt | 1) ^ salt, np.full((1, 1), 0xFFFFFFFF, np.uint32))

    def undefined_behaviour(self, lanes: Flags, reason: str) -> None:
        """`lanes` has a row for each wave, and only lanes that run the instruction."""
        if self.is_source and has_any(lanes):
            self.faulty = self.faulty | lanes
            self.discard(in_any_lane(lanes), reason)
        elif self.launch.shows_undefined_behaviour and has_any(lanes):
            self.observe(f"{UNDEFINED_BEHAVIOUR}: {reason}", [], lanes)

    def discard(self, waves: Flags, reason: str) -> None:
        for trial in np.unique(self.launch.trial[waves]).tolist():
            self.discards.setdefault(trial, Discard(reason, self.at))
        self.is_alive = self.is_alive & ~self.launch.in_any_wave(waves)

    def leave_open(self, reason: str) -> None:
        """A run in which this leaves nothing to compare is no evidence."""
        self.left_open = self.left_open or Discard(reason, self.at)

    def spend(self, steps: int, waves: Flags) -> None:
        """Only the waves that loop for too long are given up, and not those that wait for them."""
        most = self.launch.most_steps
        self.steps += steps
        self.wave_steps += steps * waves
        if self.steps > most:
            late = self.is_alive & ((self.wave_steps > most) | (self.steps > _TURNS * most))
            if late.any():
                self.discard(late, f"{UNFINISHED} {most:,} steps")

    def release_barriers(self) -> None:
        """A wave that has ended counts as having arrived."""
        if not has_any(self.is_waiting):
            return
        released = self.is_waiting & ~self.launch.in_any_wave(self.is_alive & ~self.is_waiting)
        self.is_waiting, self.barriers = self.is_waiting & ~released, self.barriers + released
