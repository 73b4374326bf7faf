"""Looks for inputs on which two functions differ."""

import gc
import logging
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from math import prod
from typing import NamedTuple

import numpy as np

from amdgpu_ls.blocks import Instruction
from amdgpu_ls.isa.semantics.bits import Flags
from amdgpu_ls.simulator.comparison.judgement import Difference, Judgement
from amdgpu_ls.simulator.comparison.leftovers import unlike_leftover
from amdgpu_ls.simulator.comparison.verdict import DIFFERS, SAME, UNKNOWN
from amdgpu_ls.simulator.errors import FAILED, UnsupportedError
from amdgpu_ls.simulator.inputs.generation import generate, has_uniform_inputs
from amdgpu_ls.simulator.inputs.hints import hints_of
from amdgpu_ls.simulator.inputs.trials import Trials
from amdgpu_ls.simulator.inputs.workgroups import REAL_TRIALS, is_real_kernel, sizes_for
from amdgpu_ls.simulator.launch import Launch
from amdgpu_ls.simulator.machine.endless import ENDLESS_LOOP
from amdgpu_ls.simulator.run import Discard, Run
from amdgpu_ls.simulator.sides import Sides

_USUAL_LANES, _FEWEST_WAVES, _MOST_WAVES = 4096, 16, 256
_SHORT_FUNCTION, _SMALL_FUNCTION = 60, 200
"""Instructions. One that has more than the second gets fewer waves."""
_LARGE_KERNEL = 1000
_SPARE_STEPS, _LONG_RUN, _LONGEST_RUN = 400, 8000, 60_000
_MOST_REPAIRS = 3
_MOST_SUSPECTS = 24
_UNSUPPORTED = "the simulator does not model all of the code"
_NO_EVIDENCE = "no input that was tried gives a defined result"
_log = logging.getLogger(__name__)


class Witness(NamedTuple):
    inputs: Trials
    """One trial."""
    difference: Difference
    assumptions: frozenset[str]
    others: tuple[Launch, Flags]
    """The trials that it was found among, and their lanes that end alike."""
    steps: int
    """What both sides took on those, by which the cost of running them again is judged."""


class Verdict(NamedTuple):
    kind: str
    cause: str = ""
    """Why it is unknown, in one of a few ways."""
    detail: str = ""
    at: Instruction | None = None
    """On either side, what the reason is about."""
    witness: Witness | None = None
    trials: int = 0
    """How many agree."""
    is_vacuous: bool = False
    """They agree only as the first side shows no defined bit."""
    leftover: str = ""
    """A register that ends otherwise, and that may or may not be a result."""

    @property
    def reason(self) -> str:
        return self.detail if self.cause in ("", _UNSUPPORTED) else f"{self.cause}: {self.detail}"


def compare(sides: Sides, rounds: int = 1) -> Verdict:
    """Each round draws other inputs."""
    verdicts = []
    for seed in range(rounds):
        verdicts.append(_guarded_round(sides, seed))
        gc.collect(0)  # a run and its memory refer to each other, and hold far more than the collector counts
        if verdicts[-1].kind != SAME:
            return verdicts[-1]
    return Verdict(
        SAME,
        trials=sum(each.trials for each in verdicts),
        is_vacuous=all(each.is_vacuous for each in verdicts),
        leftover=max(each.leftover for each in verdicts),
    )


def recurs(sides: Sides, witness: Witness) -> bool | None:
    """Whether two other sides differ on it too. None if that cannot be said."""
    try:
        with np.errstate(all="ignore"):
            judgement = Judgement(sides, witness.inputs)
            # Only machine code is seen to come back to a state. IR with the same hang runs out of steps.
            runs_on = any(each.is_unfinished for each in judgement.compiled.discards.values())
            if runs_on and witness.difference.kind == ENDLESS_LOOP and not judgement.source.discards:
                return True
            return bool(judgement.difference(0)) or (None if judgement.doubts else False)
    except UnsupportedError:
        return None


def undefined_behaviours_of(sides: Sides) -> frozenset[str]:
    """Why the first side's trials are discarded, other than for not ending."""
    size = len(sides.before.context.function.instructions)
    launch = generate(sides, _waves_for(sides, size)).launch
    with np.errstate(all="ignore"), suppress(UnsupportedError):
        source = sides.run_before(replace(launch, most_steps=_SPARE_STEPS + size))
        return frozenset(each.reason for each in source.discards.values() if not each.is_unfinished)
    return frozenset()


def _guarded_round(sides: Sides, seed: int) -> Verdict:
    try:
        with np.errstate(all="ignore"):
            return _round(sides, seed)
    except UnsupportedError as error:
        return Verdict(UNKNOWN, _UNSUPPORTED, error.reason, error.at)
    except MemoryError:
        return Verdict(UNKNOWN, _UNSUPPORTED, "there is not enough memory to run it")
    except Exception as error:
        _log.info("%s was not compared", sides.before.name, exc_info=error)
        return Verdict(UNKNOWN, FAILED, f"{type(error).__name__}: {error}")


def _round(sides: Sides, seed: int) -> Verdict:
    trials, source = _defined_trials(sides, seed)
    if source.is_void:
        return _without_evidence(list(source.discards.values()))
    judgement = Judgement(sides, trials, source)
    for trial in judgement.suspects[:_MOST_SUSPECTS]:
        if difference := judgement.difference(trial):
            assumptions = frozenset(source.assumptions | judgement.compiled.assumptions)
            others = trials.launch, judgement.lanes_without(difference)
            steps = source.steps + judgement.compiled.steps
            return Verdict(
                DIFFERS, witness=Witness(trials.only(trial), difference, assumptions, others, steps)
            )
    for discard in judgement.compiled.discards.values():
        if discard.is_unfinished:
            return Verdict(UNKNOWN, "only the first side is seen to end", *discard)
    agreeing, defined = judgement.agreeing()
    if not agreeing:
        return _without_evidence(list(judgement.doubts.values()))
    if not defined and source.left_open:
        return Verdict(UNKNOWN, "several results are right", *source.left_open)
    # Those that end may be just the ones that skip all the work.
    unfinished = [each for each in source.discards.values() if each.is_unfinished]
    if not defined and (unfinished or judgement.suspects):
        return _without_evidence(unfinished or list(judgement.doubts.values()))
    leftover = unlike_leftover(sides, judgement, is_all_there_is=not defined)
    return Verdict(SAME, trials=agreeing, is_vacuous=not defined, leftover=leftover)


def _defined_trials(sides: Sides, seed: int) -> tuple[Trials, Run]:
    """Most of them, if possible, are free of undefined behaviour and end soon."""
    size = len(sides.before.context.function.instructions)
    waves = _waves_for(sides, size)
    steps = 3 * size if is_real_kernel(sides) else 3 * size // 2  # its loop over tiles goes round a few times
    trials, source = _repaired(sides, generate(sides, waves, seed), _SPARE_STEPS + steps)
    if 8 * len(source.discards) <= 7 * trials.frame.trials:
        return trials, source
    # Loops that go on whatever the input need more steps. Undefined behaviour is rarer with small numbers.
    function, discards = sides.before.context.function, source.discards.values()
    is_long = 2 * sum(each.is_unfinished for each in discards) > len(discards)
    if is_long and not any(each.may_end_later(function) for each in discards):
        return trials, source
    if is_long and is_real_kernel(sides):
        return _repaired(sides, generate(sides, 1, seed, is_short=True), _LONGEST_RUN)
    if is_long or source.is_void:
        again = generate(sides, _FEWEST_WAVES if is_long else waves, seed + 1, is_short=not is_long)
        return _repaired(sides, again, _LONG_RUN + 10 * size)
    return trials, source


def _waves_for(sides: Sides, size: int) -> int:
    """What is the same in all lanes takes only one value in a wave, so short code with such gets more."""
    if sides.signature and any("byval" in each.attributes for each in sides.signature.parameters):
        return _FEWEST_WAVES  # each lane gets a copy, which may be large
    if size <= _SHORT_FUNCTION and has_uniform_inputs(sides) and not hints_of(sides.before).has_loops:
        return _MOST_WAVES
    if is_real_kernel(sides) and size <= _LARGE_KERNEL:
        return min(REAL_TRIALS * -(-prod(sizes_for(sides)[0]) // sides.wave_size), _MOST_WAVES // 2)
    share = _SMALL_FUNCTION / max(size, _SMALL_FUNCTION)
    return max(int(_USUAL_LANES // sides.wave_size * share), _FEWEST_WAVES)


def _repaired(sides: Sides, trials: Trials, steps: int) -> tuple[Trials, Run]:
    """One lane that divides by zero would cost all the others in its wave, so it is turned off."""
    trials = replace(trials, frame=replace(trials.frame, most_steps=steps))
    source = sides.run_before(trials.launch)
    for _ in range(0 if trials.is_kernel else _MOST_REPAIRS):
        left = trials.frame.lanes & ~source.faulty
        can_go_on = np.asarray(left.any(axis=1) & source.faulty.any(axis=1))
        if 8 * can_go_on.sum() <= len(left):
            break
        trials = trials.with_lanes(np.where(can_go_on[:, None], left, trials.frame.lanes))
        lost, source = len(source.discards), sides.run_before(trials.launch)
        if len(source.discards) >= lost and lost < trials.frame.trials:
            break
    return trials, source


def _without_evidence(doubts: list[Discard]) -> Verdict:
    if not doubts:
        return Verdict(UNKNOWN, _NO_EVIDENCE, "lanes store different values to one address")
    (reason, at), _ = Counter(doubts).most_common(1)[0]
    return Verdict(UNKNOWN, _NO_EVIDENCE, reason, at)
