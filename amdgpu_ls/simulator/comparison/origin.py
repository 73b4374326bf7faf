"""Finds the first value of the source that goes wrong.

Lanes that end alike show which results of the compiled code stand for which of the source: those that are
equal in all of them. In the lane that differs, the first such pair to part is where the fault starts.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from amdgpu_ls.blocks import Instruction
from amdgpu_ls.isa.semantics.bits import Array, Bits, Flags, joined
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.simulator.comparison.search import Witness
from amdgpu_ls.simulator.errors import UnsupportedError
from amdgpu_ls.simulator.ir.state import IrRun
from amdgpu_ls.simulator.launch import Launch
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.run import Run
from amdgpu_ls.simulator.sides import Sides

_SAMPLES = 96
_MOST_ROWS = 40_000
_FEWEST_DISTINCT, _FEWEST_FLAGS = 3, 8

_Key = tuple[Instruction, int, int, int]
"""An instruction, which of its results, the result's bits, and how often the lane had run it before."""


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
        self.rows: dict[_Key, tuple[Array, Flags]] = {}
        """With the samples in which it is defined."""

    def __call__(self, instruction: Instruction, run: Run) -> None:
        is_on = self._sampled(run.exec)
        if len(self.rows) > _MOST_ROWS or not is_on.any():
            return
        turns = self._turns.get(instruction, np.zeros(len(is_on), np.intp))
        self._turns[instruction] = turns + is_on
        for index, (result, bits) in enumerate(_results(instruction, run)):
            values, is_defined = (
                self._sampled(result.value).astype(np.uint64),
                ~self._sampled(result.is_undefined),
            )
            for turn in set(turns[is_on].tolist()):
                key, is_known = (instruction, index, bits, turn), is_on & is_defined & (turns == turn)
                earlier, was_known = self.rows.get(key, (values, is_known))
                self.rows[key] = np.where(is_known, values, earlier), is_known | was_known

    def _sampled(self, array: Array) -> Array:
        sampled: Array = array[self._waves % array.shape[0], self._lanes % array.shape[1]]
        return sampled


def _results(instruction: Instruction, run: Run) -> Iterator[tuple[Bits, int]]:
    """Registers have no type, so they also count in pairs, and as lane masks."""
    if isinstance(run, IrRun) and isinstance(instruction, IrInstruction):
        is_flag = instruction.type.removesuffix(">").endswith("i1")
        for scalar in run.result_of(instruction):
            if not scalar.value.dtype.hasobject:
                yield scalar, 1 if is_flag else 8 * scalar.value.dtype.itemsize
    elif isinstance(run, Waves) and isinstance(instruction, MachineInstr):
        for operand in (each for each in instruction.explicit if each.is_def and each.registers):
            words = run.read(operand)
            yield from ((word, 32) for word in words)
            if not run.is_source:
                yield from ((joined(*pair), 64) for pair in zip(words[::2], words[1::2], strict=False))
                if run.is_scalar(operand) and len(words) == run.launch.wave_size // 32:
                    yield run.read_mask(operand), 1


def origin_of(sides: Sides, witness: Witness) -> Origin | None:
    """None where no value can be shown to be the first."""
    launch, lanes = witness.others
    if not len(places := _spread(lanes)):
        return None
    own = np.array([[witness.difference.wave, witness.difference.lane]])
    try:
        with np.errstate(all="ignore"):
            right, wrong = _traces(sides, launch, places), _traces(sides, witness.inputs.launch, own)
    except UnsupportedError:
        return None
    keys = [key for key, (_, is_known) in wrong[1].items() if is_known[0]]
    if not keys:
        return None
    nothing = np.zeros(len(places), np.uint64), np.zeros(len(places), bool)
    table, known = (
        np.array(each) for each in zip(*(right[1].get(key, nothing) for key in keys), strict=True)
    )
    found, widths = np.array([wrong[1][key][0][0] for key in keys]), np.array([key[2] for key in keys])
    function = sides.before.context.function
    for key, ((expected,), (is_defined,)) in wrong[0].items():
        instruction, element, bits, _ = key
        values, is_known = right[0].get(key, nothing)
        if (
            not is_defined
            or not _is_telling(values[is_known], bits)
            or instruction.block not in function.blocks
        ):
            continue
        mask, first = np.uint64((1 << bits) - 1), int(is_known.argmax())
        rows = np.flatnonzero(
            (table[:, first] & mask == values[first]) & (widths >= bits) & ((widths == 1) == (bits == 1))
        )
        rows = rows[((table[rows] & mask == values) & known[rows] | ~is_known).all(axis=1)]
        if len(rows) and (found[rows] & mask != expected).all():
            return Origin(instruction, keys[rows[-1]][0], element, int(expected), int(found[rows[-1]] & mask))
    return None


def _traces(sides: Sides, launch: Launch, places: Array) -> list[dict[_Key, tuple[Array, Flags]]]:
    traces = [_Trace(*places.T) for _ in range(2)]
    sides.run_before(launch, traces[0])
    sides.run_after(launch, traces[1])
    return [each.rows for each in traces]


def _spread(lanes: Flags) -> Array:
    """Some of them, as waves and lanes: one from each wave, then a second, and so on."""
    places = np.argwhere(lanes)
    chosen: Array = places[np.argsort(lanes.cumsum(axis=1)[lanes], kind="stable")[:_SAMPLES]]
    return chosen


def _is_telling(values: Array, bits: int) -> bool:
    """Values that hardly vary are equal to others by chance."""
    distinct = len(set(values.tolist()))
    return distinct == 2 and len(values) >= _FEWEST_FLAGS if bits == 1 else distinct >= _FEWEST_DISTINCT
