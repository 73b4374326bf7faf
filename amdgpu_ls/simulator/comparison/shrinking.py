"""Makes a witness one that a person can check by hand: few lanes, and numbers with few digits.

All the candidates of a step run side by side, each as a trial.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, islice
from typing import NamedTuple

import numpy as np

from amdgpu_ls.isa.semantics.bits import Array
from amdgpu_ls.simulator.comparison.judgement import Difference, Judgement, number_at
from amdgpu_ls.simulator.comparison.search import Witness
from amdgpu_ls.simulator.errors import UnsupportedError
from amdgpu_ls.simulator.inputs.first_words import words_found
from amdgpu_ls.simulator.inputs.numbers import Format, float_bits
from amdgpu_ls.simulator.inputs.slots import Slot
from amdgpu_ls.simulator.inputs.trials import Trials
from amdgpu_ls.simulator.memory.space import fill_key
from amdgpu_ls.simulator.sides import Sides
from amdgpu_ls.simulator.values import cut

_MOST_WAVES = 192
_MOST_ROUNDS = 12
_MOST_STEPS, _MOST_WAVE_STEPS = 30_000, 200_000
"""In all, and for one set of candidates. A large kernel's witness is hardly shrunk."""
_FEWEST_CANDIDATES = 4
_MOST_WORDS = 32
_LANES, _SLOT, _WORD, _AXIS = "lanes", "slot", "word", "axis"


class _Edit(NamedTuple):
    target: tuple[str, int]
    value: Array | int


def shrunk(sides: Sides, witness: Witness) -> Witness:
    shrinker = _Shrinker(sides, witness)
    try:
        with np.errstate(all="ignore"):
            for _ in range(_MOST_ROUNDS):
                if (
                    shrinker.room < _FEWEST_CANDIDATES
                    or shrinker.steps > _MOST_STEPS
                    or not shrinker.improve()
                ):
                    break
    except UnsupportedError:  # simpler inputs may take another path
        pass
    return shrinker.witness


def words_read(sides: Sides, witness: Witness) -> dict[tuple[int, int], int]:
    difference = witness.difference
    return dict(words_found(sides.run_before(witness.inputs.launch), (difference.wave, difference.lane)))


class _Shrinker:
    def __init__(self, sides: Sides, witness: Witness) -> None:
        self._sides, self.witness, self.steps = sides, witness, 0
        self.room = min(_MOST_WAVES, _MOST_WAVE_STEPS // (witness.steps + 1)) // len(
            witness.inputs.frame.trial
        )
        self._tried: set[tuple[tuple[str, int], int]] = set()

    def improve(self) -> bool:
        """Tries edits one by one, and then as many of the good ones together as still show the difference."""
        edits = list(islice(filter(self._is_new, self._edits()), self.room))
        best: dict[tuple[str, int], _Edit] = {}
        for index, _ in self._showing([[each] for each in edits]):
            best.setdefault(edits[index].target, edits[index])
        if not best:
            return len(edits) == self.room
        together = list(accumulate([each] for each in best.values()))[::-1]
        if shown := next(self._showing(together), None):
            self.witness = shown[1]
            self._tried.clear()
        return True

    def _is_new(self, edit: _Edit) -> bool:
        key = edit.target, edit.value if isinstance(edit.value, int) else hash(edit.value.tobytes())
        is_new = key not in self._tried
        self._tried.add(key)
        return is_new

    def _edits(self) -> Iterator[_Edit]:
        """For each target, the boldest first."""
        inputs, (_, wave, lane, *_) = self.witness.inputs, self.witness.difference
        lanes, each = inputs.frame.lanes, inputs.frame.lane
        if not inputs.is_kernel and lanes.sum() > 1:
            fewer = [each == lane, *(np.isin(each, [lane, other]) for other in range(each.size))]
            fewer += [(each ^ lane) >> shift == 0 for shift in range(2, 6)]
            fewer += [(each ^ lane) >> bit & 1 == 0 for bit in range(6)]
            yield from (
                _Edit((_LANES, 0), lanes & kept) for kept in fewer if 0 < (lanes & kept).sum() < lanes.sum()
            )
        if not inputs.is_kernel and not (first := each < lanes.sum())[lanes].all():
            yield _Edit((_LANES, 0), first)
        for axis, ids in enumerate(inputs.frame.workgroup_id if inputs.is_kernel else ()):
            yield from (_Edit((_AXIS, axis), number) for number in range(min(int(ids[0, 0]), 2)))
        for index, (slot, values) in enumerate(zip(inputs.slots, inputs.values, strict=True)):
            if slot.is_number:
                own, is_even = number_at(values, wave, lane), (values == values[0, 0]).all()
                numbers = _simpler(own, slot) if is_even else [*_simpler(own, slot)[:2], own]
                yield from (_Edit((_SLOT, index), number) for number in numbers)
                for ramp in () if is_even or slot.is_uniform else _ramps(slot, each):
                    if (values == ramp).all():
                        break
                    yield _Edit((_SLOT, index), ramp)
        for place, word in islice(words_read(self._sides, self.witness).items(), _MOST_WORDS):
            yield from (_Edit((_WORD, fill_key(*place)), number) for number in _simpler_bits(word, 32))

    def _showing(self, candidates: Sequence[Sequence[_Edit]]) -> Iterator[tuple[int, Witness]]:
        if not candidates:
            return
        trials = _edited(self.witness.inputs, candidates)
        judgement = Judgement(self._sides, trials)
        self.steps += judgement.source.steps + judgement.compiled.steps
        for index in sorted(judgement.suspects):
            if (found := judgement.difference(index)) and _is_like(found, self.witness.difference):
                yield index, self.witness._replace(inputs=trials.only(index), difference=found)


def _is_like(one: Difference, other: Difference) -> bool:
    return (one.kind, one.before, one.got is None) == (other.kind, other.before, other.got is None)


def _edited(one: Trials, candidates: Sequence[Sequence[_Edit]]) -> Trials:
    trials, waves = one.repeated(len(candidates)), len(one.frame.trial)
    launch = trials.launch
    lanes, values, words = launch.lanes.copy(), dict[int, Array](), dict[int, Array]()
    ids = [each.copy() for each in launch.workgroup_id]
    for index, edits in enumerate(candidates):
        rows = slice(index * waves, (index + 1) * waves)
        for (kind, key), value in edits:
            if kind == _LANES:
                lanes[rows] = value
            elif kind == _AXIS:
                ids[key][rows] = value
            elif kind == _SLOT:
                if key not in values:
                    values[key] = trials.values[key].copy()
                values[key][rows] = value
            else:
                if key not in words:
                    words[key] = launch.fill(launch.seeds, np.full((1, 1), key, np.uint64))
                words[key][rows] = value
    values = {key: trials.slots[key].conformed(each) for key, each in values.items()}
    frame = replace(trials.frame, lanes=lanes, workgroup_id=ids)
    return replace(trials, frame=frame).with_values(values).with_words(words)


def _ramps(slot: Slot, lane: Array) -> Iterator[Array]:
    """Where lanes must differ: 1 to 4 in each quad, or else from 1 up across the wave."""
    for period in (4, lane.size):
        numbers = [*range(1, period + 1)]
        format = Format.of(slot.type)
        ramp = np.array(float_bits(numbers, format) if format.fraction else numbers, np.uint64)[lane % period]
        yield cut(ramp, slot.type.bits)


def _simpler(value: int, slot: Slot) -> list[int]:
    bits = slot.type.bits
    if not (format := Format.of(slot.type)).fraction:
        return _simpler_bits(value, bits)
    plain = float_bits([1, 2, 0, -1], format)
    if value in plain:
        return plain[: plain.index(value)]
    shorter = (
        value & -1 << low
        for low in range(
            format.fraction - (value & format.sign - 1 > format.sign - (1 << format.fraction)), 0, -4
        )
    )
    return [each for each in dict.fromkeys([*plain, *shorter, value & ~format.sign]) if each != value]


def _simpler_bits(value: int, bits: int) -> list[int]:
    ones = (1 << bits) - 1
    steps = range(0, bits, max(bits // 8, 4))
    found = {0, 1, 2, ones, value >> 1, 1 << bits - 1, ones >> 1, value & ones >> 1}
    found |= {value & (1 << low) - 1 for low in steps} | {value & -1 << low for low in steps}
    found |= {value & ~(15 << low) for low in steps}

    def cost(number: int) -> tuple[int, int]:
        """The digits that one has to look at."""
        return min(len(f"{number:x}".replace("0", "")), 2 if number == ones else bits), number

    return sorted((each for each in found if each <= ones and cost(each) < cost(value)), key=cost)
