"""One trial with the inputs that a user gives, in the form that `notation` writes. The rest is generated."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from amdgpu_ls.isa.processors import LARGEST_WORKGROUP
from amdgpu_ls.isa.registers import register
from amdgpu_ls.isa.semantics.bits import Array
from amdgpu_ls.simulator.errors import InputsError
from amdgpu_ls.simulator.inputs.generation import generate
from amdgpu_ls.simulator.inputs.notation import EXEC, MEMORIES, WORKGROUP_ID, WORKGROUP_SIZE, key_of, mir_name
from amdgpu_ls.simulator.inputs.numbers import F32, Format, float_bits
from amdgpu_ls.simulator.inputs.slots import Slot, register_slots
from amdgpu_ls.simulator.inputs.trials import Trials
from amdgpu_ls.simulator.inputs.workgroups import Size, sizes_for
from amdgpu_ls.simulator.memory.space import fill_key
from amdgpu_ls.simulator.sides import Sides
from amdgpu_ls.simulator.types import Type, dtype_for, integer
from amdgpu_ls.text.wording import advice_on

_NUMBER = re.compile(r"-?(?:0[xX][0-9a-fA-F]{1,1100}|0|[1-9][0-9]{0,1300})")
_RANGE = re.compile(r"([sva]|ttmp)\[(\d{1,4}):(\d{1,4})\]")
_HOLDS_DATA = re.compile(r"\$([sva]gpr\d+|ttmp\d+|vcc_lo|vcc_hi|m0|scc|flat_scr_lo|flat_scr_hi)")
_MOST_WORDS = 4096


def given_trial(sides: Sides, given: Mapping[str, Any], seed: int = 0) -> Trials:
    """Raises `InputsError` and `UnsupportedError`."""
    size = _size(given[WORKGROUP_SIZE]) if WORKGROUP_SIZE in given else sizes_for(sides)[0]
    trial = generate(sides, 1, seed, is_short=True, size=size)
    ids = _three(WORKGROUP_ID, given.get(WORKGROUP_ID, 0), 0)
    trial = replace(
        trial, frame=replace(trial.frame, workgroup_id=[np.full((1, 1), each, np.uint32) for each in ids])
    )
    for key, value in given.items():
        if key == EXEC or (sides.wave_size == 32 and mir_name(key) == "$exec_lo"):
            mask = _number(key, value, integer(sides.wave_size))
            lanes = np.array([mask >> lane & 1 for lane in range(sides.wave_size)], bool)
            trial = trial.with_lanes(trial.frame.lanes & lanes)
        elif key in MEMORIES.values():
            trial = trial.with_words(dict(_words(key, value)))
        elif key not in (WORKGROUP_SIZE, WORKGROUP_ID):
            for slot, values in _assignments(sides, trial, key, value):
                trial = trial.with_slot(
                    slot, np.broadcast_to(values, (len(trial.frame.trial), values.shape[1]))
                )
    return trial


def _assignments(sides: Sides, trial: Trials, key: str, value: Any) -> Iterator[tuple[Slot, Array]]:
    name, size = key if key.startswith("%") else f"%{key}", sides.wave_size
    if slots := [each for each in trial.slots if name in (each.name, key_of(each))]:
        if len(slots) > 1 and not (isinstance(value, list) and len(value) == len(slots)):
            raise InputsError(f"`{key}` takes a list of its {len(slots)} elements")
        for slot, each in zip(slots, value if len(slots) > 1 else [value], strict=True):
            yield slot, _by_lane(key, each, slot.type, 1 if slot.is_uniform else size)
    elif not sides.before.is_ir and (names := _registers(key, size)):
        slots = list(register_slots(names, uses_buffers=False))
        type_ = integer(1 if names == ["$scc"] else 32 * len(names))
        whole = _by_lane(key, value, type_, 1 if slots[0].is_uniform else size).astype(object)
        yield from (
            (slot, (whole >> 32 * index & 0xFFFFFFFF).astype(np.uint32)) for index, slot in enumerate(slots)
        )
    else:
        known = [
            *dict.fromkeys(each.name for each in trial.slots if each.name[0] == "%"),
            EXEC,
            *MEMORIES.values(),
        ]
        kinds = "argument" if sides.before.is_ir else "argument or register"
        raise InputsError(f"there is no {kinds} `{key}`. {advice_on(name, known)}".rstrip())


def _registers(key: str, wave_size: int) -> list[str]:
    if found := _RANGE.fullmatch(key):
        names = [mir_name(f"{found[1]}{each}") for each in range(int(found[2]), int(found[3]) + 1)[:32]]
    else:
        names = ["$vcc_lo", "$vcc_hi"][: wave_size // 32] if mir_name(key) == "$vcc" else [mir_name(key)]
    return names if all(_HOLDS_DATA.fullmatch(each) and register(each[1:]) for each in names) else []


def _by_lane(key: str, value: Any, type_: Type, lanes: int) -> Array:
    numbers = [_number(key, each, type_) for each in (value if isinstance(value, list) else [value])]
    if lanes == 1 and len(set(numbers)) != 1:
        raise InputsError(f"`{key}` is the same in all lanes, so it takes one value")
    if lanes > 1 and not 0 < len(numbers) <= lanes:
        raise InputsError(f"`{key}` takes from 1 to {lanes} values, which repeat across the wave")
    return np.array([(numbers * lanes)[:lanes]], dtype_for(type_.bits))


def _number(key: str, value: Any, type_: Type) -> int:
    """A string has the bits. A bare number that is given for a float has its value."""
    format = F32 if isinstance(value, float) and type_.bits == 32 else Format.of(type_)
    if format.fraction and type(value) in (int, float) and abs(value) < 1e308:
        return float_bits([value], format)[0]
    number = int(value, 0) if isinstance(value, str) and _NUMBER.fullmatch(value) else value
    if not isinstance(number, int):
        raise InputsError(f'`{key}` takes numbers, such as 7 or "0x1f", and not {str(value)[:40]!r}')
    if not -(1 << type_.bits - 1) <= number < 1 << type_.bits:
        raise InputsError(f"`{key}` has {type_.bits} bits, which cannot hold {hex(number)[:40]}")
    return number % (1 << type_.bits)


def _words(key: str, value: Any) -> Iterator[tuple[int, Array]]:
    if not isinstance(value, dict) or len(value) > _MOST_WORDS:
        raise InputsError(f"`{key}` takes an object from addresses to dwords, with at most {_MOST_WORDS:,}")
    space = next(number for number, name in MEMORIES.items() if name == key)
    for place, word in value.items():
        if (address := _number(key, place, integer(64))) % 4:
            raise InputsError(f"in `{key}`, the address {place} is no multiple of 4")
        yield fill_key(space, address), np.full((1, 1), _number(key, word, integer(32)), np.uint32)


def _size(value: Any) -> Size:
    size = _three(WORKGROUP_SIZE, value, 1)
    if not 0 < prod(size) <= LARGEST_WORKGROUP:
        raise InputsError(f"`{WORKGROUP_SIZE}` must have from 1 to {LARGEST_WORKGROUP:,} work-items in all")
    return size


def _three(key: str, value: Any, rest: int) -> Size:
    numbers = [_number(key, each, integer(32)) for each in (value if isinstance(value, list) else [value])]
    if len(numbers) > 3:
        raise InputsError(f"`{key}` takes x, y and z")
    x, y, z = *numbers, *[rest] * (3 - len(numbers))
    return x, y, z
