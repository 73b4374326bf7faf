"""Puts a witness into words, and into the form that `simulate` takes."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice

import numpy as np

from amdgpu_ls.isa.address_spaces import LDS, PRIVATE, REGION
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.simulator.comparison.judgement import STORE, Difference, Scalar, number_at
from amdgpu_ls.simulator.comparison.search import Witness
from amdgpu_ls.simulator.comparison.shrinking import words_read
from amdgpu_ls.simulator.comparison.verdict import Counterexample
from amdgpu_ls.simulator.inputs.notation import mask_number, written
from amdgpu_ls.simulator.inputs.slots import Slot
from amdgpu_ls.simulator.run import CLOBBER, UNDEFINED_BEHAVIOUR
from amdgpu_ls.simulator.sides import Sides
from amdgpu_ls.simulator.types import Kind, Type
from amdgpu_ls.text.wording import counted

POISON = "poison"
_MOST_SHOWN = 8
_MOST_LANES_SHOWN = 3
_MOST_WORDS_LISTED = 256
_SPACES = {LDS: "LDS ", PRIVATE: "scratch ", REGION: "GDS "}


def counterexample(sides: Sides, witness: Witness) -> Counterexample:
    difference = witness.difference
    types = _types(sides, witness)
    expected, got = difference.expected, difference.got
    words = words_read(sides, witness)
    lines = [*_inputs(sides, witness), *_memory(words), *_lanes(witness)]
    lines += [f"this assumes that {each}" for each in sorted(witness.assumptions)]
    inputs = written(witness.inputs, dict(islice(words.items(), _MOST_WORDS_LISTED)))
    return Counterexample(
        _summary(witness, types),
        lines,
        inputs,
        _bits(expected),
        POISON if _is_poison(difference) else _bits(got),
    )


def shown(value: int, type_: Type | None) -> str:
    """Its bits, and what they mean where that is not plain."""
    if type_ and (kind := type_.float_format):
        with np.errstate(invalid="ignore"):
            number = kind.decode(np.array([value], kind.dtype)).item()
        text = f"{number:.{ {16: 5, 32: 9}.get(type_.bits, 17) }g}"
        return f"{text}{'.0' * text.lstrip('-').isdecimal()} ({value:#x})"
    if type_ and type_.kind is Kind.INTEGER and type_.bits >= 8 and 0 < (1 << type_.bits) - value <= 128:
        return f"{value - (1 << type_.bits)} ({value:#x})"
    return str(value) if value < 10 else f"{value:#x}"


def lane_of(witness: Witness) -> str:
    _, wave, lane, *_ = witness.difference
    inputs = witness.inputs
    is_helper = inputs.lanes_with_inputs[wave, lane] and not inputs.frame.lanes[wave, lane]
    return f"{'helper ' * bool(is_helper)}lane {lane}" + (
        f" of wave {wave}" if len(witness.inputs.frame.trial) > 1 else ""
    )


def _summary(witness: Witness, types: Sequence[Type]) -> str:
    (kind, _, _, expected, got, before, _, place), who = witness.difference, lane_of(witness)
    if kind.startswith(CLOBBER):
        return f"it does not restore the callee-saved register{kind.removeprefix(CLOBBER)} in {who}"
    if kind.startswith(UNDEFINED_BEHAVIOUR):
        return f"{who} has new {kind}"
    if expected is None:
        return f"{who} comes to {'an' if kind[0] in 'aeio' else 'a'} {kind} that the source does not"
    if got is None:
        return f"{who} never reaches the {kind}"
    wrong = [n for n, (one, other) in enumerate(zip(expected, got, strict=True)) if _differ(one, other)]
    index = wrong[0]
    type_ = types[index] if len(types) == len(expected) else None
    right = _with_open_bits(expected[index], type_)
    found = POISON if got[index].undefined & ~expected[index].undefined else shown(got[index].value, type_)
    part = f" as element {index}" if len(expected) > 1 else ""
    if place:
        address = f"{_SPACES.get(place[0], '')}{place[1]:#x}"
        if before is None:
            return f"{who} stores {found} at {address}, which should keep {right}"
        return f"{found} is left at {address}, where {who} should store {right}"
    verb = "returns" if kind == "return" else f"gives the {kind}"
    return f"{who} {verb} {found}{part} instead of {right}"


def _is_poison(difference: Difference) -> bool:
    pairs = zip(difference.expected or (), difference.got or (), strict=False)
    return any(got.undefined & ~expected.undefined for expected, got in pairs)


def _differ(expected: Scalar, got: Scalar) -> bool:
    return bool((expected.value ^ got.value | got.undefined) & ~expected.undefined)


def _with_open_bits(scalar: Scalar, type_: Type | None) -> str:
    text = shown(scalar.value, type_)
    return f"{text}, of which the bits {scalar.undefined:#x} may be anything" if scalar.undefined else text


def _types(sides: Sides, witness: Witness) -> Sequence[Type]:
    """Of the values that differ, where that is known."""
    kind, at = witness.difference.kind, witness.difference.before
    if kind == "return" and sides.signature:
        return sides.signature.result.scalars
    if kind == STORE and isinstance(at, IrInstruction) and at.opcode == "store":
        return sides.before.image.type(at.operands[0].type).scalars
    return ()


def _bits(scalars: list[Scalar] | None) -> str | list[str] | None:
    texts = [f"{each.value:#x}" for each in scalars or ()]
    return None if scalars is None else texts[0] if len(texts) == 1 else texts


def _inputs(sides: Sides, witness: Witness) -> Iterator[str]:
    """Those of the lane, and of the others if there are few."""
    inputs, (_, wave, lane, *_) = witness.inputs, witness.difference
    lanes = np.flatnonzero(inputs.frame.lanes[wave]).tolist()
    with_helpers = np.flatnonzero(inputs.lanes_with_inputs[wave]).tolist()
    others = [each for each in with_helpers if each != lane and len(lanes) <= _MOST_LANES_SHOWN]
    own: dict[str, str] = {}
    for each in (lane, *others):
        pairs = [
            (slot, number_at(value, wave, each))
            for slot, value in zip(inputs.slots, inputs.values, strict=True)
        ]
        groups = groupby(pairs, key=lambda pair: sides.spelt(pair[0].name))
        texts = {name: _value([*group]) for name, group in groups}
        if new := [f"{name} = {text}" for name, text in texts.items() if own.get(name) != text]:
            place = f"and in {'lane' if each in lanes else 'helper lane'} {each},"
            yield f"{place if own else 'with'} {_listed(new, 2 * _MOST_SHOWN)}"
        own = own or texts


def _value(scalars: Sequence[tuple[Slot, int]]) -> str:
    first, value = scalars[0]
    if first.element is None and first.type.kind is Kind.POINTER and first.type.bits > 64:
        return _buffer(value >> first.type.bits - 128)
    if first.element is not None and first.descriptor_word is not None:
        return _buffer(sum(word << 32 * index for index, (_, word) in enumerate(scalars)))
    texts = [shown(value, slot.type) for slot, value in scalars]
    return texts[0] if first.element is None else f"<{_listed(texts, _MOST_SHOWN)}>"


def _buffer(descriptor: int) -> str:
    base, stride, records = (
        descriptor & (1 << 48) - 1,
        descriptor >> 48 & 0x3FFF,
        descriptor >> 64 & 0xFFFFFFFF,
    )
    limits = [f"stride {stride}"] * bool(stride) + [f"{records} records"] * (records < 1 << 31)
    return f"a buffer at {base:#x}" + f" ({', '.join(limits)})" * bool(limits)


def _memory(words: dict[tuple[int, int], int]) -> Iterator[str]:
    """Of many, those that are 0 are told together."""
    told = {place: word for place, word in words.items() if word or len(words) <= 2}
    texts = [f"{shown(word, None)} at {_SPACES.get(space, '')}{at:#x}" for (space, at), word in told.items()]
    if texts:
        rest = ", and 0 in the others that it reads" * (len(told) < len(words))
        yield f"memory holds the dword{'s' * (len(texts) > 1)} {_listed(texts, _MOST_SHOWN // 2)}{rest}"
    elif words:
        yield "memory holds 0 wherever the lane reads"


def _lanes(witness: Witness) -> Iterator[str]:
    inputs = witness.inputs
    frame, on = inputs.frame, np.flatnonzero(inputs.frame.lanes).tolist()
    if inputs.is_kernel:
        size, place = (
            [number_at(each, 0, 0) for each in axes] for axes in (frame.workgroup_size, frame.workgroup_id)
        )
        where = f", at {tuple(place)} in the grid" if any(place) else ""
        shape = " x ".join(map(str, size)) if max(size[1:]) > 1 else counted(size[0], "work-item")
        yield f"the workgroup has {shape}{where}"
    elif len(on) > _MOST_LANES_SHOWN:
        yield "all lanes are on" if frame.lanes.all() else f"exec is {mask_number(frame.lanes[0]):#x}"
    else:
        yield (
            f"only lane {on[0]} is on"
            if len(on) == 1
            else f"only lanes {', '.join(map(str, on[:-1]))} and {on[-1]} are on"
        )


def _listed(texts: Sequence[str], most: int) -> str:
    return ", ".join(texts[:most]) + (f" and {len(texts) - most} more" if len(texts) > most else "")
