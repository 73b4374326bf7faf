"""Runs the effects that `machine/effects.py` states: copies, spills and scalar mask logic."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from amdgpu_ls.isa import families
from amdgpu_ls.isa.semantics.bits import (
    ALL_LANES,
    Bits,
    bit_and,
    bit_not,
    bit_or,
    bit_xor,
    blend,
    computed_from,
    constant,
    mask_of,
    mask_words,
    select,
    shifted,
    spoilt,
    whole_quads,
)
from amdgpu_ls.machine.banks import bits_of, is_lane_mask
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.effects import Apply, Assignment, Op, Term, operands_in
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.operands import Operand, OperandKind
from amdgpu_ls.simulator.lanes.reads import first_of, from_lane, uniform
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.run import UnsupportedError


def _whole_quads(mask: Bits) -> Bits:
    return Bits(whole_quads(mask.value), None if mask.undefined is None else whole_quads(mask.undefined))


_BY_WORD: dict[Op, Callable[..., Bits]] = {
    Op.NOT: bit_not,
    Op.AND: bit_and,
    Op.OR: bit_or,
    Op.XOR: bit_xor,
    Op.WQM: _whole_quads,
    Op.PER_LANE: lambda word: word,
}


def run_effect(waves: Waves, at: DecodedInstr) -> None:
    if not at.effect:
        raise UnsupportedError(f"`{at.name}` has no semantics")
    function = waves.frame.function
    if at.name in families.COPY and (
        any(each.is_scc or is_lane_mask(function, each) for each in at.explicit)
        or _widens(function, at.explicit[1], at.explicit[0])
    ):
        waves.write(at.explicit[0], copied(waves, at.explicit[1], at.explicit[0]))
        return
    if at.name in families.UNDEFINED and not waves.is_scalar(kept := at.explicit[0]):
        # It emits no code, so it cannot harm the lanes that a strict mode has turned on around it.
        waves.write(kept, [spoilt(word, ALL_LANES) for word in waves.read(kept)])
        return
    results: dict[Operand, list[Bits]] = {}
    size = _size(waves, at.effect[0])
    for assignment in at.effect:
        result, term, part = assignment
        if part and part.bits == 16:
            index, place = divmod(part.offset, 32)
            half = shifted(_words(waves, term, 1, result)[0], place)
            results[result][index] = blend(constant(0xFFFF << place).value, half, results[result][index])
        elif part:
            results[result][part.offset // 32 : (part.offset + part.bits) // 32] = _words(
                waves, term, part.bits // 32, result
            )
        else:
            results[result] = _words(waves, term, size, result)
    for result, words in results.items():
        _assign(waves, at, result, words)


def _widens(function: MachineFunction, source: Operand, result: Operand) -> bool:
    """Such a copy says nothing of the upper half."""
    return bool(source.registers) and bits_of(function, source) == 16 and bits_of(function, result) == 32


def copied(waves: Waves, source: Operand, result: Operand) -> list[Bits]:
    """What a copy writes. Between a `vreg_1` and a VGPR it is a compare or a select."""
    function, size = waves.frame.function, waves.size_of(result)
    if source.is_scc:
        return _from_scc(waves, result, size)
    if result.is_scc:
        return [_into_scc(waves, source)]
    if is_lane_mask(function, result) and not waves.is_scalar(source):
        flags = _is_nonzero(waves.read(source, 1)[0])
        return mask_of(flags, waves.exec)
    if is_lane_mask(function, source) and not waves.is_scalar(result):
        return [select(waves.read_mask(source), constant(-1), constant(0))] * size
    words = waves.read(source, size)
    if _widens(function, source, result):
        words = [Bits(words[0].value, words[0].undefined_bits | np.uint32(0xFFFF0000))]
    return into_scalar(waves, result, words) if waves.is_scalar(result) else words


def _is_mask_of_scc(function: MachineFunction, other: Operand) -> bool:
    """SelectionDAG copies SCC to and from lane masks, until `si-fix-sgpr-copies`. All else means 0 or 1."""
    return other.is_virtual and not function.is_from_global_isel and other.name not in function.register_types


def _into_scc(waves: Waves, source: Operand) -> Bits:
    function, words = waves.frame.function, into_scalar(waves, source, waves.read(source))
    if _is_mask_of_scc(function, source) and function.is_from_llc and waves.is_scalar(source):
        words = [bit_and(word, Bits(on)) for word, on in zip(words, mask_words(waves.exec), strict=False)]
    return _is_nonzero(reduce(bit_or, words))


def _from_scc(waves: Waves, result: Operand, size: int) -> list[Bits]:
    """A person may have meant either form, so only the lowest bit is then defined."""
    function = waves.frame.function
    if not _is_mask_of_scc(function, result):
        return [waves.scc, *[constant(0)] * (size - 1)]
    mask = select(waves.scc, constant(-1), constant(0))
    if function.is_from_llc:
        return [mask] * size
    return [
        Bits(mask.value, mask.undefined_bits | constant(-2 + min(index, 1)).value) for index in range(size)
    ]


def into_scalar(waves: Waves, result: Operand, words: list[Bits]) -> list[Bits]:
    """Until `si-fix-sgpr-copies`, a scalar register may stand for a vector one. It then keeps all lanes."""
    if all(word.value.shape[1] == 1 for word in words):
        return words
    firsts = first_of(waves, words)
    pairs = zip(words, firsts, strict=True)
    unlike = (np.not_equal(word.value, first.value) & ~word.is_undefined for word, first in pairs)
    if not (strays := reduce(np.logical_or, unlike) & waves.exec).any():
        return firsts
    if waves.is_source:  # a pass may keep all lanes, or take the first
        waves.undefined_behaviour(strays, "a value that differs between lanes is copied to a scalar register")
        return firsts
    if result.physical:
        raise UnsupportedError("a vector register is copied to a scalar one")
    return words


def _size(waves: Waves, assignment: Assignment) -> int:
    result, term, _ = assignment
    return waves.size_of(next(operands_in(term)) if result.kind is OperandKind.STACK else result)


def _assign(waves: Waves, at: DecodedInstr, result: Operand, words: list[Bits]) -> None:
    if result.is_scc:
        waves.set_scc(words[0])
    elif waves.is_scalar(result):
        waves.write(result, into_scalar(waves, result, words))
    else:
        term = at.value_of(result.registers)
        keeps_lanes = isinstance(term, Apply) and term.op is Op.WRITE_LANE
        is_scalar_spill = result.kind is OperandKind.STACK and isinstance(term, Operand)
        waves.write(result, words, ALL_LANES if keeps_lanes or is_scalar_spill else None)


def _words(waves: Waves, term: Term, size: int, result: Operand) -> list[Bits]:
    if isinstance(term, Operand):
        words = waves.read(term, size) if not term.is_scc else [waves.scc]
        return (
            [_column(word) for word in words]
            if term.kind is OperandKind.STACK and waves.is_scalar(result)
            else words
        )
    if term.op is Op.UNDEFINED:
        return [
            waves.junk(f"{result.name}.{index}", is_scalar=waves.is_scalar(result)) for index in range(size)
        ]
    inputs = [_words(waves, each, size, result) for each in term.inputs]
    if operation := _BY_WORD.get(term.op):
        return [operation(*words) for words in zip(*inputs, strict=True)]
    match term.op, inputs:
        case Op.SELECT, [if_set, if_clear]:
            return [select(waves.scc, *pair) for pair in zip(if_set, if_clear, strict=True)]
        case Op.NONZERO, [words]:
            return [_is_nonzero(reduce(bit_or, words))]
        case Op.READ_LANE, [[vector], [lane]]:
            return from_lane(waves, [vector], uniform(waves, lane))
        case Op.WRITE_LANE, [[vector], [lane], [scalar]]:
            is_chosen = waves.launch.lane == lane.value % waves.launch.wave_size
            return [select(computed_from(is_chosen.astype(np.uint32), [lane]), scalar, vector)]
    raise UnsupportedError(f"{term.op.name.lower()} has no semantics")


def _column(word: Bits) -> Bits:
    return Bits(word.value[:, :1], None if word.undefined is None else word.undefined[:, :1])


def _is_nonzero(word: Bits) -> Bits:
    """One defined bit that is set settles it."""
    value = (word.value != 0).astype(np.uint32)
    if word.undefined is None:
        return Bits(value)
    return Bits(value, (word.is_undefined & (word.value & ~word.undefined == 0)).astype(np.uint32))
