"""Finds the first value of the source that goes wrong.

Lanes that end alike show which results of the compiled code stand for which of the source: those that are
equal in all of them. In the lane that differs, the first such pair to part is where the fault starts.
"""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from amdgpu_ls.analysis.changes.matching import Matching, Names
from amdgpu_ls.blocks import Instruction
from amdgpu_ls.isa.semantics.bits import Array, Bits, Flags, joined, of_lanes
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.simulator.comparison.judgement import Difference
from amdgpu_ls.simulator.comparison.search import Witness
from amdgpu_ls.simulator.errors import UnsupportedError
from amdgpu_ls.simulator.ir.state import IrRun
from amdgpu_ls.simulator.launch import Launch
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.noise import noise
from amdgpu_ls.simulator.run import Run
from amdgpu_ls.simulator.sides import Sides

_COMMON = 3
"""Some register holds a number below this in almost any run."""
_SAMPLES = 256
_LANES_TO_AN_ODD_ONE = 8
_MOST_STEPS, _MOST_ROWS = 5000, 40_000
_FEWEST_DISTINCT, _FEWEST_FLAGS = 3, 8


class _Key(NamedTuple):
    instruction: Instruction
    result: int
    bits: int
    turn: int
    """How often the lane had run it before."""


_Rows = dict[_Key, tuple[Array, Flags]]


class Origin(NamedTuple):
    before: Instruction
    after: Instruction
    element: int
    expected: int
    got: int


class _Trace:
    """Each result in a few lanes, in the order in which they were first computed."""

    def __init__(self, waves: Array, lanes: Array) -> None:
        self._waves, self._lanes = waves, lanes
        self._turns: dict[Instruction, Array] = {}
        self.rows: _Rows = {}
        """With the samples in which it is defined."""
        self.rows_before: dict[Instruction | None, int] = {}
        """How many there were when each instruction last ran."""

    def __call__(self, instruction: Instruction, run: Run) -> None:
        is_on = self._sampled(run.exec)
        if len(self.rows) > _MOST_ROWS or not is_on.any():
            return
        self.rows_before[instruction] = len(self.rows)
        turns = self._turns.get(instruction, np.zeros(len(is_on), np.intp))
        self._turns[instruction] = turns + is_on
        for index, (result, bits) in enumerate(_results(instruction, run)):
            values, is_defined = (
                self._sampled(result.value).astype(np.uint64),
                ~self._sampled(result.is_undefined),
            )
            for turn in set(turns[is_on].tolist()):
                key, is_known = _Key(instruction, index, bits, turn), is_on & is_defined & (turns == turn)
                earlier, was_known = self.rows.get(key, (values, is_known))
                self.rows[key] = np.where(is_known, values, earlier), is_known | was_known

    def _sampled(self, array: Array) -> Array:
        return of_lanes(array, self._waves, self._lanes)


def _results(instruction: Instruction, run: Run) -> Iterator[tuple[Bits, int]]:
    """Registers have no type, so they also count in pairs, and as lane masks."""
    if isinstance(run, IrRun) and isinstance(instruction, IrInstruction):
        is_flag = instruction.type.removesuffix(">").endswith("i1")
        for scalar in run.result_of(instruction):
            if not scalar.value.dtype.hasobject:
                yield scalar, 1 if is_flag else 8 * scalar.value.dtype.itemsize
    elif isinstance(run, Waves) and isinstance(instruction, MachineInstr):
        results = {each: run.read(each) for each in instruction.defs if _is_result(each)}
        yield from ((word, 32) for words in results.values() for word in words)
        for operand, words in () if run.is_source else results.items():
            yield from ((joined(*pair), 64) for pair in zip(words[::2], words[1::2], strict=False))
            if run.is_scalar(operand) and len(words) == run.launch.wave_size // 32:
                yield run.read_mask(operand), 1


def _is_result(operand: Operand) -> bool:
    return bool(operand.registers) and (not operand.is_implicit or operand.name.startswith("$vcc"))


def origin_of(sides: Sides, witness: Witness, names: Names | None = None) -> Origin | None:
    """None where no value can be shown to be the first. `names` are the later ones of MIR's registers."""
    (launch, lanes), difference = witness.others, witness.difference
    if (
        witness.steps > _MOST_STEPS
        or difference.expected is None
        or difference.got is None
        or any(each.undefined for each in difference.got)
    ):
        return None
    places, own = _spread(lanes), np.array([[difference.wave, difference.lane]])
    try:
        with np.errstate(all="ignore"):
            traces = _traces(sides, launch, places), _traces(sides, witness.inputs.launch, own)
    except UnsupportedError:
        return None
    right, wrong = ([each.rows for each in pair] for pair in traces)
    candidates, later = _Candidates(right[1], wrong[1], len(places)), _counterparts(sides, names)
    matches: list[tuple[_Key, int, dict[_Key, int]]] = []
    for key, ((expected,), (is_defined,)) in wrong[0].items():
        if is_defined and key.instruction.block in sides.before.context.function.blocks:
            values, is_known = right[0].get(key, candidates.nothing)
            twin = key._replace(instruction=later.get(key.instruction, key.instruction))
            among = [twin] if twin in wrong[1] else None if _is_telling(values[is_known], key.bits) else []
            matches.append((key, int(expected), candidates.standing_for(values, is_known, key.bits, among)))
    # The right value may still be there, in a register that is not known to stand for it.
    computed = {int(values[0]) for values, _ in wrong[1].values()}
    origin, seen = _first_to_part(matches), {each.value for each in difference.got}
    if origin and (
        origin.expected not in computed
        or origin.got in seen
        or origin.before in later
        or origin.expected < _COMMON
    ):
        return origin
    earlier = islice(wrong[0].items(), traces[1][0].rows_before.get(difference.before))
    return _last_step(sides, difference, dict(earlier), wrong[1])


def _last_step(sides: Sides, difference: Difference, source: _Rows, compiled: _Rows) -> Origin | None:
    """What is always wrong has no lanes to match by. But it is the first if all before it is computed."""
    assert difference.expected
    assert difference.got
    ours, theirs = ({key: int(values[0]) for key, (values, _) in rows.items()} for rows in (source, compiled))
    expected, got = difference.expected[0].value, difference.got[0].value
    keys, others = [*ours], [key for key, value in theirs.items() if value == got]
    ends = [index for index, key in enumerate(keys) if ours[key] == expected]
    if len(difference.expected) > 1 or not ends or not others:
        return None
    computed = {value & (1 << bits) - 1 for value in theirs.values() for bits in (1, 8, 16, 64)}
    key = keys[ends[-1]]
    is_own = key.instruction.block in sides.before.context.function.blocks
    if is_own and computed.issuperset(ours[each] for each in keys[: ends[-1]]):
        return Origin(key.instruction, others[-1].instruction, key.result, expected, got)
    return None


def _first_to_part(matches: list[tuple[_Key, int, dict[_Key, int]]]) -> Origin | None:
    """Several values may be alike in the other lanes. Only the last on each side surely go together."""
    lasts = {(other, key.bits): (key, expected) for key, expected, found in matches for other in found}
    for key, expected, found in matches:
        other, got = found.popitem() if found else (key, expected)
        if got != expected:
            last, last_expected = lasts[other, key.bits]
            if key == last or (expected == last_expected and expected not in found.values()):
                return Origin(key.instruction, other.instruction, key.result, expected, got)
    return None


class _Candidates:
    """The results of the compiled code in the lane that differs, with what they are in the other lanes."""

    def __init__(self, right: _Rows, wrong: _Rows, samples: int) -> None:
        self.nothing = np.zeros(samples, np.uint64), np.zeros(samples, bool)
        self._wrong, self._keys = wrong, [*wrong]
        self._places = {key: index for index, key in enumerate(wrong)}
        rows = [*(right.get(key, self.nothing) for key in wrong), self.nothing]
        self._table, self._is_known = (np.array(each)[:-1] for each in zip(*rows, strict=True))
        self._bits = np.array([key.bits for key in wrong])

    def standing_for(
        self, values: Array, is_known: Flags, bits: int, among: list[_Key] | None
    ) -> dict[_Key, int]:
        """Those that have these values, each with its own in the lane that differs."""
        mask = np.uint64((1 << bits) - 1)
        if among is None:
            some = np.flatnonzero(is_known)[[0, -1]]
            fits = self._bits == 1 if bits == 1 else self._bits >= bits
            rows = np.flatnonzero((self._table[:, some] & mask == values[some]).any(axis=1) & fits)
        else:
            rows = np.array([self._places[key] for key in among], np.intp)
        # A lane can end alike although it went wrong, as when another lane stores over its result.
        is_unlike = ((self._table[rows] & mask != values) | ~self._is_known[rows]) & is_known
        rows = rows[
            is_unlike.sum(axis=1) * _LANES_TO_AN_ODD_ONE <= (is_known & (values != 0)).sum() * (bits > 1)
        ]
        return {self._keys[row]: int(self._wrong[self._keys[row]][0][0] & mask) for row in rows.tolist()}


def _counterparts(sides: Sides, names: Names | None) -> Mapping[Any, Instruction]:
    """Where both sides are machine code, most instructions are still themselves."""
    before, after = (each.context.function for each in sides.programs)
    if not isinstance(before, MachineFunction) or not isinstance(after, MachineFunction):
        return {}
    matching = Matching(before, after, names)
    return {each: later for each in before.instructions if (later := matching.sure_later(each))}


def _traces(sides: Sides, launch: Launch, places: Array) -> list[_Trace]:
    traces = [_Trace(*places.T) for _ in range(2)]
    sides.run_before(launch, traces[0])
    sides.run_after(launch, traces[1])
    return traces


def _spread(lanes: Flags) -> Array:
    """Some of them, as waves and lanes. A wave with few has all of them chosen."""
    places = np.argwhere(lanes)
    ranks = noise(places[:, 0], places[:, 1])[0] % lanes.sum(axis=1, dtype=np.uint64)[places[:, 0]]
    chosen: Array = places[np.argsort(ranks, kind="stable")[:_SAMPLES]]
    return chosen


def _is_telling(values: Array, bits: int) -> bool:
    """Values that hardly vary are equal to others by chance."""
    distinct = len(set(values.tolist()))
    return distinct == 2 and len(values) >= _FEWEST_FLAGS if bits == 1 else distinct >= _FEWEST_DISTINCT
