"""Looks for inputs on which two functions differ."""

import logging
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from amdgpu_ls.blocks import Instruction
from amdgpu_ls.simulator.comparison.judgement import Difference, Judgement
from amdgpu_ls.simulator.comparison.verdict import DIFFERS, SAME, UNKNOWN
from amdgpu_ls.simulator.errors import UnsupportedError
from amdgpu_ls.simulator.inputs.generation import generate
from amdgpu_ls.simulator.inputs.trials import Trials
from amdgpu_ls.simulator.run import UNFINISHED, Discard, Run
from amdgpu_ls.simulator.sides import Sides

_MOST_LANES, _FEWEST_WAVES = 4096, 16
_SMALL_FUNCTION = 200
"""Instructions. One that has more gets fewer waves."""
_SPARE_STEPS, _STEPS_TO_A_LINE, _LONG_RUN = 600, 8, 10
_MOST_REPAIRS = 3
_MOST_SUSPECTS = 24
_log = logging.getLogger(__name__)


class Witness(NamedTuple):
    inputs: Trials
    """One trial."""
    difference: Difference
    assumptions: frozenset[str]


class Verdict(NamedTuple):
    kind: str
    reason: str = ""
    """Why it is unknown."""
    at: Instruction | None = None
    """On either side, what the reason is about."""
    witness: Witness | None = None
    trials: int = 0
    """How many agree."""


def compare(sides: Sides, rounds: int = 1) -> Verdict:
    """Each round draws other inputs."""
    verdicts = []
    for seed in range(rounds):
        verdicts.append(_guarded_round(sides, seed))
        if verdicts[-1].kind != SAME:
            return verdicts[-1]
    return Verdict(SAME, trials=sum(each.trials for each in verdicts))


def _guarded_round(sides: Sides, seed: int) -> Verdict:
    try:
        with np.errstate(all="ignore"):
            return _round(sides, seed)
    except UnsupportedError as error:
        return Verdict(UNKNOWN, error.reason, error.at)
    except MemoryError:
        return Verdict(UNKNOWN, "there is not enough memory to run it")
    except Exception as error:
        _log.info("%s was not compared", sides.before.name, exc_info=error)
        return Verdict(UNKNOWN, f"amdgpu-ls has a bug ({type(error).__name__}: {error}); please report it")


def _round(sides: Sides, seed: int) -> Verdict:
    trials, source = _defined_trials(sides, seed)
    if len(source.discards) == trials.frame.trials:
        return _without_evidence(list(source.discards.values()))
    judgement = Judgement(sides, trials, source)
    for trial in judgement.suspects[:_MOST_SUSPECTS]:
        if difference := judgement.difference(trial):
            assumptions = frozenset(source.assumptions | judgement.compiled.assumptions)
            return Verdict(DIFFERS, witness=Witness(trials.only(trial), difference, assumptions))
    for reason, at in judgement.compiled.discards.values():
        if reason.startswith(UNFINISHED):
            return Verdict(UNKNOWN, "the first side ends on an input on which the second runs on and on", at)
    agreeing, defined = judgement.agreeing()
    if not agreeing:
        return _without_evidence(list(judgement.doubts.values()))
    if not defined and source.left_open:
        return Verdict(UNKNOWN, f"several results are right: {source.left_open.reason}", source.left_open.at)
    return Verdict(SAME, trials=agreeing)


def _defined_trials(sides: Sides, seed: int) -> tuple[Trials, Run]:
    """Most of them, if possible, are free of undefined behaviour and end soon."""
    size = len(sides.before.context.function.instructions)
    waves = max(_MOST_LANES // sides.wave_size * _SMALL_FUNCTION // max(size, _SMALL_FUNCTION), _FEWEST_WAVES)
    steps = _SPARE_STEPS + _STEPS_TO_A_LINE * size
    trials, source = _repaired(sides, generate(sides, waves, seed), steps)
    if len(source.discards) == trials.frame.trials:
        return _repaired(sides, generate(sides, _FEWEST_WAVES, seed, is_short=True), _LONG_RUN * steps)
    return trials, source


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
        source = sides.run_before(trials.launch)
    return trials, source


def _without_evidence(doubts: list[Discard]) -> Verdict:
    if not doubts:
        return Verdict(UNKNOWN, "on every input tried, lanes store different values to one address")
    (reason, at), _ = Counter(doubts).most_common(1)[0]
    return Verdict(UNKNOWN, f"no input tried gives a defined result: {reason}", at)
