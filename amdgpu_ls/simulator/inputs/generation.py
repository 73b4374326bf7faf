"""Draws the inputs of many trials: edges, short numbers, the function's own constants and related pairs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from amdgpu_ls.isa.semantics.bits import Array, Bits
from amdgpu_ls.model.context import enters_wqm, is_machine
from amdgpu_ls.simulator.inputs.contents import Contents, with_rows
from amdgpu_ls.simulator.inputs.hints import Hints, hints_of
from amdgpu_ls.simulator.inputs.numbers import Format, Style, packed_pool_of, pool_of
from amdgpu_ls.simulator.inputs.pointers import Pointers
from amdgpu_ls.simulator.inputs.slots import Slot, argument_slots, register_slots
from amdgpu_ls.simulator.inputs.trials import Trials
from amdgpu_ls.simulator.inputs.workgroups import (
    Size,
    is_kernel,
    is_real_kernel,
    laid_out,
    sizes_for,
    some_lanes,
)
from amdgpu_ls.simulator.lanes.widths import widths_of
from amdgpu_ls.simulator.launch import Launch
from amdgpu_ls.simulator.noise import FIRST_MIX, SECOND_MIX, noise
from amdgpu_ls.simulator.sides import Sides
from amdgpu_ls.simulator.types import Kind
from amdgpu_ls.simulator.values import repacked

_SMALL, _SIZES, _OWN, _EDGES, _MIXED, _RANDOM = Style
# Trials take these in turn. The lengths of all such lists share no factor, so every mix comes up.
_STRAIGHT = (
    _SMALL, _MIXED, _EDGES, _OWN, _RANDOM, _MIXED, _EDGES,
    _SIZES, _MIXED, _EDGES, _OWN, _RANDOM, _SMALL,
)  # fmt: skip
_LOOPING = (
    _SIZES, _SIZES, _SMALL, _SIZES, _SMALL, _MIXED, _SMALL,
    _OWN, _SIZES, _EDGES, _SMALL, _RANDOM, _MIXED,
)  # fmt: skip
_REAL = (_SIZES, _SIZES, _SIZES, _SIZES, _SMALL, _SIZES, _SIZES, _SIZES, _MIXED, _SIZES, _SIZES)
_SHORT = (_SMALL, _SIZES)
_BEHIND_SHORT = (_SMALL, _SMALL, _SIZES, _SMALL, _RANDOM, _SIZES, _MIXED)
"""What memory holds where the arguments are short."""


def generate(
    sides: Sides, waves: int, seed: int = 0, *, is_short: bool = False, size: Size | None = None
) -> Trials:
    """With `is_short`, only inputs on which loops end soon."""
    programs, hints, wave_size = sides.programs, hints_of(sides.before), sides.wave_size
    options = sides.before.context.configuration.overrides
    frame = laid_out(programs, [size] if size else sizes_for(sides), waves, wave_size, seed)
    if not (in_kernel := is_kernel(programs)):
        frame = replace(frame, lanes=some_lanes(frame))
    trial = frame.trial[:, None] + seed
    is_real = is_real_kernel(sides) and not is_short and size is None
    usual = _REAL if is_real else _LOOPING if hints.has_loops else _STRAIGHT
    styles = _in_turn(_SHORT if is_short else usual, trial)
    in_memory = styles if is_short else np.where(styles <= _SIZES, _in_turn(_BEHIND_SHORT, trial), styles)
    rows = trial % len(hints.formats) * len(Style) + in_memory
    frame = replace(frame, seeds=with_rows(frame.seeds, rows), dynamic_lds=options.dynamic_lds)
    contents = Contents.of([packed_pool_of(each, hints.constants) for each in hints.formats])
    signature = sides.signature
    slots = _slots(sides)
    values = _Drawing(frame, styles, hints, contents, in_kernel).values(slots)
    if is_real:
        values = [_enlarged(frame, styles, slot, each) for slot, each in zip(slots, values, strict=True)]
    parameters = [f"%{each.name}" for each in signature.parameters] if signature else []
    return Trials(frame, slots, values, contents, parameters, in_kernel, _has_helpers(sides))


def _enlarged(frame: Launch, styles: Array, slot: Slot, values: Array) -> Array:
    """Some sizes, so that all waves have work, and a loop over tiles goes round again."""
    if slot.type.kind is not Kind.INTEGER or slot.type.bits not in (32, 64):
        return values
    chance = noise(frame.seeds, slot.name, slot.element or 0)
    is_large = (styles == _SIZES) & (chance % 3 == 0)
    return slot.conformed(np.where(is_large, values * 32 + (chance & 16).astype(values.dtype), values))


def has_uniform_inputs(sides: Sides) -> bool:
    return is_kernel(sides.programs) or any(slot.is_uniform and slot.is_number for slot in _slots(sides))


def _slots(sides: Sides) -> list[Slot]:
    uses_buffers = hints_of(sides.before).uses_buffers
    if sides.signature:
        return list(argument_slots(sides.signature, uses_buffers))
    return list(register_slots(sides.input_registers, uses_buffers))


def _has_helpers(sides: Sides) -> bool:
    contexts = [each.context for each in sides.programs]
    return any(each.calling_convention == "amdgpu_ps" for each in contexts) and any(
        widths_of(each).has_helpers or (is_machine(each) and enters_wqm(each.function)) for each in contexts
    )


def _in_turn(styles: Sequence[Style], trial: Array) -> Array:
    taken: Array = np.array(styles, np.intp)[trial % len(styles)]
    return taken


class _Drawing:
    def __init__(
        self, frame: Launch, styles: Array, hints: Hints, contents: Contents, in_kernel: bool
    ) -> None:
        self._frame, self._styles, self._contents = frame, styles, contents
        self._constants = hints.constants
        self._pointers = Pointers(frame, styles, hints, in_kernel)
        self._lanes = noise(frame.seeds, frame.wave_in_trial * frame.wave_size + frame.lane)

    def values(self, slots: Sequence[Slot]) -> list[Array]:
        drawn = [self._alone(slot, number) for number, slot in enumerate(slots)]
        alike: dict[object, list[int]] = {}
        for number, slot in enumerate(slots):
            if slot.is_number and slot.type.bits <= 64:
                alike.setdefault((slot.type, slot.is_uniform), []).append(number)
        related = {
            number: self._related(slots[number], number, drawn[number], drawn[other], drawn[group[index - 1]])
            for group in alike.values()
            for index, (number, other) in enumerate(zip(group, [*group[1:], group[0]], strict=True))
            if number != other
        }
        waves = len(self._frame.trial)
        conformed = (slot.conformed(related.get(number, drawn[number])) for number, slot in enumerate(slots))
        return [np.broadcast_to(each, (waves, each.shape[1])) for each in conformed]

    def _alone(self, slot: Slot, number: int) -> Array:
        if slot.descriptor_word is not None:
            return self._pointers.descriptor(slot, number - slot.descriptor_word)[slot.descriptor_word]
        if slot.type.kind is Kind.POINTER:
            return self._pointers.pointer(slot, number)
        if (bits := slot.type.bits) <= 64:
            return self._number(slot, Format.of(slot.type), number)
        limbs = [self._number(slot, Format(64), number + (index << 16)) for index in range(-(-bits // 64))]
        is_long = (self._styles > _SIZES) & (self._chance(slot, ~number) & 3 != 0)
        limbs[1:] = [np.where(is_long, each, -(limbs[0] >> 63)) for each in limbs[1:]]
        return repacked([Bits(each) for each in limbs], (64,) * len(limbs), (bits,))[0].value

    def _number(self, slot: Slot, format: Format, number: int) -> Array:
        """In some waves, all lanes have the same."""
        chance = self._chance(slot, number)
        if not slot.is_uniform:
            chance = np.where(chance[:, 1:2] & 7 == 0, chance[:, :1], chance)
        if slot.name.startswith("$"):  # a register has no type, so it holds what memory does
            return self._contents(self._frame.seeds, chance << 1 | np.uint64(number & 1)).astype(np.uint64)
        return pool_of(format, self._constants).draw(self._styles, chance)

    def _related(self, slot: Slot, number: int, own: Array, following: Array, preceding: Array) -> Array:
        """Now and then another input's value, its neighbour, its negation, or the neighbour of a multiple."""
        chance = self._chance(slot, number + (1 << 32))
        other, step = np.where(chance & 64, following, preceding), (chance >> 8) % 3 - 1
        sign = np.uint64(1 << slot.type.bits - 1)
        if slot.type.kind is Kind.FLOAT:
            choices = [other, other ^ sign, other + step, other ^ sign]
        else:
            choices = [other + step, -other + step, other, own - own % np.maximum(other, 1) + step]
        is_related = (chance & 28 == 0) & (self._styles > _SIZES)
        return np.where(is_related, np.choose((chance & 3).astype(np.intp), choices), own)

    def _chance(self, slot: Slot, number: int) -> Array:
        base = self._frame.seeds if slot.is_uniform else self._lanes
        mixed = (base + noise(number)) * FIRST_MIX
        mixed = (mixed ^ mixed >> 29) * SECOND_MIX
        return np.asarray(mixed ^ mixed >> 32)
