"""Watches a run, and keeps what the checks need: accesses with their tickets, and arrivals at barriers."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from amdgpu_ls.blocks import Instruction
from amdgpu_ls.isa.address_spaces import LDS
from amdgpu_ls.isa.semantics.bits import Array, Flags, in_any_lane
from amdgpu_ls.isa.waits import Counter
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.model.stage import Stage
from amdgpu_ls.simulator.ir.state import IrRun
from amdgpu_ls.simulator.launch import Launch
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.memory.log import Access
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.run import UNFINISHED, Run
from amdgpu_ls.simulator.sides import Sides
from amdgpu_ls.simulator.workgroup.roles import COUNTERS, NO_ROLE, Role, may_synchronise, role_of

_SPARE_STEPS, _STEPS_TO_A_LINE = 2_500, 3
_PATIENCE, _MOST_STEPS = 2_500, 25_000
"""How many more are spent on a loop that no workgroup leaves, and on all of a kernel."""
_ENOUGH_TRIPS = 3
_LANES_TO_A_STEP = 256
_LONGEST_GUESS = 4
"""How many accesses before a compare-and-swap its guess may be loaded."""
_CUT_SHORT = f"{UNFINISHED} the steps that show its loops"


class Event(NamedTuple):
    """An access to LDS, or an atomic one to any memory."""

    access: Access
    step: int
    """Its place on the path. In a callee, that of the call."""
    counter: Counter
    ticket: Array | None
    """None where llc is yet to add the wait for it."""
    is_atomic: bool
    released: Array
    """For each wave, how many of the events it has made visible to an atomic that others read."""


class Arrival(NamedTuple):
    at: Instruction
    step: int
    events: int
    """How many came before it."""
    waves: Flags
    ordinal: Array
    """For each wave, counted from 1."""
    done: dict[Counter, Array]
    """The last ticket that is complete."""


class OutsideCall(NamedTuple):
    """Its callee is not in the file, and may hold a barrier."""

    step: int
    events: int
    """How many came before it."""


class Trace:
    def __init__(self, program: Program, launch: Launch) -> None:
        """Runs it. Raises `UnsupportedError`."""
        self.program = program
        self.path: list[Instruction] = []
        """The kernel's own instructions, in the order in which they ran."""
        self.path_waves: list[Flags] = []
        """The waves that ran each."""
        self.partial: set[Instruction] = set()
        """Those that only part of a workgroup ran at some time."""
        self.events: list[Event] = []
        self.signals: list[Arrival] = []
        self.waits: list[Arrival] = []
        self.holders: dict[Instruction, Program] = {}
        """The function of each instruction that ran."""
        self.guesses: set[Instruction | None] = set()
        """The plain loads that give a compare-and-swap its first guess, which does no harm if it is stale."""
        self.outside_calls: list[OutsideCall] = []
        self._roles: dict[Instruction, Role] = {}
        self._zero: Array = np.zeros(len(launch.trial), np.int64)
        self._taken = dict.fromkeys(COUNTERS, self._zero)
        self._done = dict.fromkeys(COUNTERS, self._zero)
        self._loads: dict[Instruction, Array] = {}
        self._trips: dict[Instruction, Array] = {}
        self._signalled = self._arrived = self._released = self._zero
        self._logged = self._observed = self._steps = self._last_news = 0
        self._lanes: Flags | None = None
        self._is_partial = False
        self._few_steps = _SPARE_STEPS + _STEPS_TO_A_LINE * len(program.context.function.instructions)
        limited = replace(launch, most_steps=_MOST_STEPS + self._few_steps)
        self.run = Sides(program, program).run_after(limited, self._watch)

    def site(self, step: int) -> Instruction:
        """The kernel's instruction that is the step, or that makes the call."""
        return self.path[min(step, len(self.path) - 1)]

    def is_finished(self, trial: int) -> bool:
        return trial not in self.run.discards

    def counts(self, trial: int) -> bool:
        """One that was cut short is right as far as it goes, but not one that breaks an assumption."""
        return self.is_finished(trial) or self.run.discards[trial].is_unfinished

    def _watch(self, at: Instruction, run: Run) -> None:
        assert isinstance(run, IrRun | Waves)
        if (role := self._roles.get(at)) is None:
            holder = run.frame.code.program if isinstance(run, IrRun) else run.frame.program
            self.holders[at], self._last_news = holder or self.program, self._effort(run)
            role = self._roles[at] = role_of(self.holders[at], at)
        if role is not NO_ROLE or len(run.memory.log) > self._logged or run.is_waiting.any():
            self._note(at, role, run)
        if len(run.events) > self._observed:
            self._observed = len(run.events)
            if run.events[-1].at is at and may_synchronise(self.holders[at], at):
                self.outside_calls.append(OutsideCall(len(self.path), len(self.events)))
        if not run.frame.depth:
            if run.exec is not self._lanes:
                self._lanes, self._is_partial = run.exec, _is_partial(run)
            if self._is_partial:
                self.partial.add(at)
            self.path.append(at)
            self.path_waves.append(run.running)
        if run.steps > self._steps + 256:
            self._steps = run.steps
            self._cut_short(run, run.wave_steps > self._few_steps, run.wave_steps <= self._few_steps)
            if self._effort(run) - self._last_news > _PATIENCE + self._few_steps:
                run.discard(run.running & run.is_alive, _CUT_SHORT)
                self._last_news = self._effort(run)

    def _effort(self, run: Run) -> int:
        """In steps. An access by many lanes takes as long as several."""
        return run.steps + self._logged * run.launch.lanes.size // _LANES_TO_A_STEP

    def _note(self, at: Instruction, role: Role, run: IrRun | Waves) -> None:
        arriving = run.is_waiting & (self._arrived == run.barriers)
        waves = run.running | arriving
        for counter in role.tickets:
            self._taken[counter] = self._taken[counter] + waves
        for load in role.uses:
            if (ticket := self._loads.pop(load, None)) is not None:
                self._complete(Counter.DS, ticket, waves)
        accesses, self._logged = run.memory.log[self._logged :], len(run.memory.log)
        if role.waits.get(Counter.DS) == 0:
            self._released = np.where(waves, len(self.events), self._released)
        for access in accesses:
            self._note_access(access, role, waves, run)
        for counter, left in role.waits.items():
            self._complete(counter, self._taken[counter] - left, waves)
        if role.signals:
            self._signalled = self._signalled + waves
            self.signals.append(
                Arrival(at, len(self.path), len(self.events), waves, self._signalled, dict(self._done))
            )
        if arriving.any():
            self._arrive(at, arriving, run)
        if role.is_assumption and isinstance(run, IrRun) and isinstance(at, IrInstruction):
            condition = run.frame.values.get(at.operands[0].name) if at.operands[0].is_local else None
            if condition and (broken := run.exec & (condition[0].value == 0)).any():
                run.discard(in_any_lane(broken), "an assumption does not hold")

    def _note_access(self, access: Access, role: Role, waves: Flags, run: IrRun | Waves) -> None:
        is_ir, in_lds = isinstance(run, IrRun), access.space == LDS
        counter = role.counter if in_lds else Counter.LOAD
        if not role.tickets and (in_lds or (is_ir and role.counter is Counter.DS)):
            self._taken[counter] = self._taken[counter] + waves * (1 if in_lds else -(-access.size // 16))
        is_atomic = bool(access.atomic) or role.is_atomic
        if not in_lds and not is_atomic:
            return
        ticket: Array | None = self._taken[counter]
        if in_lds and access.reads and counter is Counter.DS and access.at:
            self._loads[access.at] = self._taken[counter]
            if Stage.IR < self.program.context.stage < Stage.WAITS_INSERTED:
                ticket = None
        if in_lds and access.atomic == "cmpxchg":
            recent = (each.access for each in self.events[-_LONGEST_GUESS:])
            self.guesses.update(each.at for each in recent if _is_guess(each, access))
        # One DS instruction cannot overtake another.
        released = self._zero + len(self.events) if in_lds and not is_ir else self._released
        self.events.append(Event(access, len(self.path), counter, ticket, is_atomic, released))

    def _complete(self, counter: Counter, ticket: Array, waves: Flags) -> None:
        self._done[counter] = np.maximum(self._done[counter], ticket * waves)

    def _arrive(self, at: Instruction, waves: Flags, run: IrRun | Waves) -> None:
        self._arrived = self._arrived + waves
        self.waits.append(Arrival(at, len(self.path), len(self.events), waves, self._arrived, {}))
        if run.frame.depth:
            # Waves that are not in this call cannot come, and the order of the run decides nothing.
            run.is_waiting, run.barriers = run.is_waiting & ~waves, run.barriers + waves
            return
        trips = self._trips[at] = self._trips.get(at, self._zero) + waves
        is_late = waves & (trips > _ENOUGH_TRIPS) & (run.wave_steps > _SPARE_STEPS)
        self._cut_short(run, is_late, ~waves & (trips >= _ENOUGH_TRIPS))

    def _cut_short(self, run: Run, late: Flags, others: Flags) -> None:
        """A workgroup that goes on in a loop shows nothing new once another has been through it."""
        if (late := late & run.is_alive).any():
            launch = run.launch
            is_sound = ~np.isin(launch.trial, list(run.discards))
            if (others & is_sound & ~launch.in_any_wave(late | run.running)).any():
                run.discard(late, _CUT_SHORT)


def _is_partial(run: Run) -> bool:
    lanes = run.exec if isinstance(run, IrRun) else run.running[:, None]
    missing = (run.launch.lanes & ~lanes).any(axis=1) & run.is_alive
    return bool((run.launch.in_any_wave(missing) & run.running).any())


def _is_guess(load: Access, swap: Access) -> bool:
    if load.written or load.space != swap.space:
        return False
    is_covered = (
        load.lanes & (swap.address - load.address < load.size) & (load.barriers == swap.barriers)[:, None]
    )
    return bool((is_covered & swap.lanes).any())
