"""Watches the lane reads of one run."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, auto

import numpy as np

from amdgpu_ls.analysis.wqm.lane_reads import LaneRead, lane_read
from amdgpu_ls.blocks import Instruction
from amdgpu_ls.isa.address_spaces import PRIVATE
from amdgpu_ls.isa.semantics.bits import Bits, Flags, in_any, in_quads, merged
from amdgpu_ls.isa.semantics.routes import Route, gathered
from amdgpu_ls.simulator.absent_lanes.history import History
from amdgpu_ls.simulator.lanes.images import small_float
from amdgpu_ls.simulator.lanes.reads import Taken
from amdgpu_ls.simulator.launch import Launch
from amdgpu_ls.simulator.noise import noise
from amdgpu_ls.simulator.run import Run

_FEWEST_AGREEING_WAVES = 3


class Cause(IntEnum):
    """Why the lane lacks the value. Where a read has several, the first is to be mended first."""

    NO_STRICT_WWM = auto()
    HELPER_OFF = auto()
    KILLED = auto()
    HELPER_SKIPPED = auto()
    """The helper lane is on, but the value comes from exact code."""
    NO_SET_INACTIVE = auto()
    TURNED_OFF = auto()
    NOT_STARTED = auto()
    NEVER_SET = auto()


class Fallback(Enum):
    """What the author arranged for a lane that gets nothing."""

    NONE = auto()
    STATED = auto()
    STATED_FOR_A_DIFFERENCE = auto()
    """No stand-in makes a derivative right."""


Key = tuple[Instruction, Cause]


@dataclass
class Suspect:
    at: Instruction
    read: LaneRead
    cause: Cause
    lane: int
    source: int
    parting: Instruction | None
    """What turned the source off."""
    site: Instruction | None = None
    """In the function that was launched: the read, or the call that leads to it."""


class Probe(ABC):
    def __init__(
        self, launch: Launch, *, has_quads: bool, replaced: Collection[Key], changed: Collection[Key]
    ) -> None:
        """The `replaced` reads get junk, and other junk where they are `changed`."""
        self.launch, self._replaced, self._changed = launch, replaced, changed
        self.has_quads = has_quads
        self.started = in_quads(launch.lanes) if has_quads else launch.lanes
        self.history = History(self.started)
        self.reached: set[int] = set()
        """Lines of the function that was launched."""
        self._suspects: dict[Key, Suspect] = {}
        self._acquitted: set[Key] = set()
        self._unplaced: list[Suspect] = []
        self._poisoned = self._unfilled = np.zeros((len(launch.lanes), 1), bool)
        """The waves whose reads first met undefined bits in a lane that is on anyway, or in another."""

    @property
    def suspects(self) -> dict[Key, Suspect]:
        return {key: each for key, each in self._suspects.items() if key not in self._acquitted and each.site}

    def __call__(self, instruction: Instruction, run: Run) -> None:
        self.note(instruction, run)
        if self.is_outermost(run):
            self.reached.add(instruction.line)
            for suspect in self._unplaced:
                suspect.site = instruction
            self._unplaced.clear()

    @abstractmethod
    def note(self, instruction: Instruction, run: Run) -> None:
        """Keeps the history."""

    @abstractmethod
    def is_outermost(self, run: Run) -> bool: ...

    @abstractmethod
    def keys_of(self, run: Run, read: LaneRead, words: Sequence[Bits]) -> Sequence[Hashable] | None:
        """What the history calls them. None if lanes only serve as storage here."""

    @abstractmethod
    def fallback(self, run: Run, route: Route) -> Fallback: ...

    @abstractmethod
    def wants_strict_wwm(self, run: Run) -> bool:
        """Whether it reads what a `set.inactive` made, outside WWM."""

    @abstractmethod
    def is_exact(self, run: Run) -> bool:
        """Whether helper lanes are off here whichever branches they took."""

    @abstractmethod
    def may_be_unset(self, run: Run) -> bool:
        """Whether it reads a phi with an undefined input. Other undefined bits may be no lane's fault."""

    def usual_lanes(self, run: Run) -> Flags:
        """Those that would be on but for a strict mode."""
        return self.history.lanes

    def loads_past_guard(self, run: Run) -> Flags | None:
        """The lanes that a branch has turned off, if whole wave mode has just loaded for them too."""
        load = run.memory.log[-1] if run.memory.log else None
        if (
            not load
            or load.at is not run.at
            or load.written
            or load.space == PRIVATE
            or load.address.shape[1] == 1
        ):
            return None
        lanes = load.lanes & self.started & ~self.usual_lanes(run)
        return lanes if lanes.any() else None

    def read(self, run: Run, words: Sequence[Bits], route: Route, ignores_exec: bool, taken: Taken) -> Taken:
        if not run.at or not (read := lane_read(run.at)):
            return taken
        self.history.go_on(run.exec if run.outer_exec is None else run.outer_exec)
        readers = run.exec if route.exists is None else run.exec & route.exists
        is_uniform = all(word.value.shape[1] == 1 for word in words)
        if (is_uniform and ignores_exec) or (read is not LaneRead.FIRST_LANE and not _is_fixed(run, route)):
            return taken
        if (keys := self.keys_of(run, read, words)) is None:
            return taken
        off = self.history.lacking(keys) & ~run.exec if ignores_exec else self._missed(run, read, route)
        for cause, lanes in self._causes(run, read, words, route, off, readers):
            if (key := (run.at, cause)) in self._replaced:
                taken = self._with_junk(taken, in_any(lanes) if route.source.shape[1] == 1 else lanes, key)
            elif not self._replaced and key not in self._suspects:
                self._suspect(run, read, route, cause, lanes)
        return taken

    def _missed(self, run: Run, read: LaneRead, route: Route) -> Flags:
        """The lanes that give nothing as they are off, unless the author has seen to that."""
        if (
            read in (LaneRead.DPP, LaneRead.PERMLANE)
            and not run.exec.all()
            and not self.wants_strict_wwm(run)
        ):
            fallback, stays_in_quad = (
                self.fallback(run, route),
                (route.source >> 2 == self.launch.lane >> 2).all(),
            )
            is_derivative = fallback is Fallback.STATED_FOR_A_DIFFERENCE and self.has_quads and stays_in_quad
            if fallback is not Fallback.NONE and not is_derivative:
                return np.zeros_like(run.exec)
        return ~run.exec

    def _causes(
        self, run: Run, read: LaneRead, words: Sequence[Bits], route: Route, off: Flags, readers: Flags
    ) -> Iterator[tuple[Cause, Flags]]:
        """Each with the lanes that read for nothing."""
        helpers = self.started & ~self.launch.lanes
        if (gathered(off, route.source) & readers).any():
            for cause, sources in self._why_off(run, off, helpers):
                lanes = gathered(sources, route.source) & readers
                if cause is Cause.HELPER_OFF:  # WQM would not mend the read of another quad
                    is_afar = route.source >> 2 != self.launch.lane >> 2
                    is_afar = is_afar | (route.source.shape[1] == 1)
                    yield from [(Cause.NOT_STARTED, lanes & is_afar)] if (lanes & is_afar).any() else ()
                    lanes = lanes & ~is_afar
                if lanes.any():
                    yield cause, lanes
        if not (marks := [word.undefined for word in words if word.undefined is not None]):
            return
        unset = np.logical_or.reduce(np.broadcast_arrays(*(each & 0xFFFF == 0xFFFF for each in marks)))
        usual = self.usual_lanes(run)
        # Reads carry poison from generated data on, also into the lanes that `set.inactive` has filled.
        self._poisoned = self._poisoned | in_any(unset & usual & self.started) & ~self._unfilled
        self._unfilled = self._unfilled | in_any(unset & run.exec & ~(usual & self.started))
        classes = {
            Cause.HELPER_SKIPPED: usual & self.started & ~(run.live & self.launch.lanes),
            Cause.NO_SET_INACTIVE: (~usual | ~self.started) & ~self._poisoned,
            Cause.NEVER_SET: usual & run.live & self.launch.lanes & self.may_be_unset(run),
        }
        if read is LaneRead.FIRST_LANE:
            del classes[Cause.NEVER_SET]
        for cause, sources in classes.items():
            lanes = gathered(sources & run.exec, route.source) & readers & ~unset
            is_unset = gathered(np.broadcast_to(unset, run.exec.shape), route.source)
            # Generated data may make poison in some helper lanes, but not in all.
            if cause is Cause.HELPER_SKIPPED and (lanes & ~is_unset).any() and run.at:
                self._acquitted.add((run.at, cause))
            if (lanes & is_unset).any():
                yield cause, lanes & is_unset

    def _why_off(self, run: Run, off: Flags, helpers: Flags) -> Iterator[tuple[Cause, Flags]]:
        if self.wants_strict_wwm(run):
            yield Cause.NO_STRICT_WWM, off
            return
        yield Cause.NOT_STARTED, off & ~self.started
        off = off & self.started
        dropped = helpers if self.is_exact(run) else self.history.lanes
        killed = off & ~dropped & (run.killed is not None and run.killed)
        yield Cause.HELPER_OFF, off & dropped
        yield Cause.KILLED, killed
        yield Cause.TURNED_OFF, off & ~dropped & ~killed

    def _suspect(self, run: Run, read: LaneRead, route: Route, cause: Cause, lanes: Flags) -> None:
        assert run.at
        live = lanes & self.launch.lanes
        wave, lane = np.argwhere(live if live.any() else lanes)[0].tolist()
        source = int(np.broadcast_to(route.source, lanes.shape)[wave, lane])
        parting = self.history.parting(wave, lane, source)
        suspect = self._suspects[run.at, cause] = Suspect(run.at, read, cause, lane, source, parting)
        self._unplaced.append(suspect)

    def _with_junk(self, taken: Taken, lanes: Flags, key: Key) -> Taken:
        """Half of it is small floats, which other operands do not drown."""
        hashed = noise(
            self.launch.seeds, self.launch.lane[:, : lanes.shape[1]], key[0].line, int(key in self._changed)
        )
        word = np.where(hashed >> 8 & 1, small_float(hashed), hashed >> 32)
        junk = [
            Bits((word >> 16 if each.value.itemsize == 2 else word).astype(each.value.dtype))
            for each in taken.words
        ]
        return Taken(merged(lanes, junk, taken.words), taken.got | lanes)


def _is_fixed(run: Run, route: Route) -> bool:
    """Whether the lanes that are read owe nothing to generated data, as all waves read the same ones."""
    if route.is_undefined is not None and (route.is_undefined & run.exec).any():
        return False
    if len(route.source) == 1 and len(run.exec) > 1:
        return True
    sources = np.where(run.exec, route.source, -1)
    agree = (sources == sources.max(axis=0)) | ~run.exec
    return bool(agree.all() and run.exec.sum(axis=0).max() >= _FEWEST_AGREEING_WAVES)
