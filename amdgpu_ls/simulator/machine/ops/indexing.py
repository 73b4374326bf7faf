"""Registers that are chosen by an index: `movrel`, the index mode of GFX9, and their pseudos.

An index that leaves the tuple which the instruction names reads an undefined value, and writes nothing.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from amdgpu_ls.isa.registers import first_word_of_index, register, subregister
from amdgpu_ls.isa.semantics.bits import Bits, bit_and, bit_or, computed_from, constant, select, shifted
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.operands import Operand, register_operand
from amdgpu_ls.simulator.machine.alu import run_operation
from amdgpu_ls.simulator.machine.operands import M0
from amdgpu_ls.simulator.machine.registry import handles
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.run import UnsupportedError

_INDEXES_SOURCE, _INDEXES_RESULT = 1, 8


def _places(waves: Waves, index: Bits, first: int, count: int) -> list[tuple[int, Bits]]:
    """Each word that a running wave picks, with where it does."""
    place = index.value + np.uint32(first & 0xFFFFFFFF)
    taken = np.unique(np.broadcast_to(place, (len(waves.running), place.shape[1]))[waves.running])
    return [
        (n, computed_from((place == n).astype(np.uint32), [index])) for n in taken[taken < count].tolist()
    ]


def _picked(waves: Waves, words: Sequence[Bits], index: Bits, first: int, result: Operand) -> Bits:
    word = waves.junk(result.name, is_scalar=waves.is_scalar(result))
    for place, where in _places(waves, index, first, len(words)):
        word = select(where, words[place], word)
    return word


def _with(waves: Waves, words: Sequence[Bits], index: Bits, first: int, new: Sequence[Bits]) -> list[Bits]:
    changed = list(words)
    for offset, word in enumerate(new):
        for place, where in _places(waves, index, first + offset, len(words)):
            changed[place] = select(where, word, words[place])
    return changed


def _word_of(index: Operand) -> int:
    """A subregister index, which a pseudo may give as a number."""
    if index.name and (part := subregister(index.name)):
        return part.offset // 32
    return first_word_of_index(index.value or 0)


@handles(r"SI_INDIRECT_SRC_V\d+|V_INDIRECT_REG_READ_GPR_IDX_B32_V\d+")
def _read_pseudo(waves: Waves, at: DecodedInstr) -> None:
    result, vector, index, offset = at.explicit
    first = offset.value or 0 if at.name.startswith("SI") else _word_of(offset)
    waves.write(result, [_picked(waves, waves.read(vector), _index(waves, index), first, result)])


@handles(r"SI_INDIRECT_DST_V\d+|[SV]_INDIRECT_REG_WRITE_\w+")
def _write_pseudo(waves: Waves, at: DecodedInstr) -> None:
    if at.name.startswith("SI"):
        result, vector, index, offset, new = at.explicit
        first = offset.value or 0
    else:
        result, vector, new, *given, offset = at.explicit
        index, first = given[0] if given else M0, _word_of(offset)
    words = waves.read(new, 2 if "B64" in at.name else 1)
    waves.write(result, _with(waves, waves.read(vector), _index(waves, index), first, words))


def _index(waves: Waves, operand: Operand) -> Bits:
    return constant(0) if operand.name == "$noreg" else waves.read(operand, 1)[0]


def _window(waves: Waves, at: DecodedInstr, base: Operand) -> tuple[list[Operand], int]:
    """What an index can reach from an operand, and the operand's place in that. Assembly names no tuple."""
    whole = next((each for each in at.uses if each.is_implicit and each.overlaps(base.registers)), None)
    if whole and (unit := base.word(0)):
        return [replace(whole, is_undef=False)], whole.index_of(unit) or 0
    if not base.physical:
        raise UnsupportedError(f"`{at.name}` does not name the registers that it indexes")
    bank = base.registers[0][0].rstrip("0123456789")
    names = [name for n in range(256) if register((name := f"{bank}{n}")[1:])]
    if base.registers[0][0] not in names:
        raise UnsupportedError(f"`{base.spelling}` cannot be indexed")
    return [register_operand(name) for name in names], names.index(base.registers[0][0])


def _read(waves: Waves, at: DecodedInstr, index: Bits) -> None:
    result, base = at.explicit[:2]
    window, first = _window(waves, at, base)
    words = [word for each in window for word in waves.read(each)]
    offsets = range(waves.size_of(result))
    waves.write(result, [_picked(waves, words, index, first + offset, result) for offset in offsets])


def _write(waves: Waves, at: DecodedInstr, index: Bits) -> None:
    base, new = at.explicit[:2]
    window, first = _window(waves, at, base)
    old = [word for each in window for word in waves.read(each)]
    words = _with(waves, old, index, first, waves.read(new, 2 if "B64" in at.name else 1))
    if len(window) == 1:
        waves.write(window[0], words)
    else:
        for each, before, word in zip(window, old, words, strict=True):
            if word is not before:
                waves.write(each, [word])


@handles("[SV]_MOVRELS_B(32|64)(_e32)?")
def _read_relative(waves: Waves, at: DecodedInstr) -> None:
    _read(waves, at, _index(waves, M0))


@handles("[SV]_MOVRELD_B(32|64)(_e32)?")
def _write_relative(waves: Waves, at: DecodedInstr) -> None:
    _write(waves, at, _index(waves, M0))


@handles("S_SET_GPR_IDX_(ON|OFF|IDX|MODE)")
def _set_index_mode(waves: Waves, at: DecodedInstr) -> None:
    """m0 has the index in its low byte, and from bit 12 the operands that take it."""
    m0, which = _index(waves, M0), at.name.rpartition("_")[2]
    if which in ("ON", "IDX"):
        m0 = bit_or(bit_and(m0, constant(~0xFF)), bit_and(_index(waves, at.explicit[0]), constant(0xFF)))
    if which in ("ON", "MODE"):
        m0 = bit_or(bit_and(m0, constant(~0xF000)), shifted(_index(waves, at.explicit[-1]), 12))
    waves.write(M0, [m0])
    waves.is_indexing = which == "ON" or (waves.is_indexing and which != "OFF")


@handles("V_MOV_B32_(e32|indirect_read|indirect_write)")
def _move(waves: Waves, at: DecodedInstr) -> None:
    if not waves.is_indexing:
        run_operation(waves, at)
        return
    m0 = _index(waves, M0)
    modes = set((np.broadcast_to(m0.value, (len(waves.running), 1))[waves.running] >> 12 & 15).flat)
    if modes not in ({_INDEXES_SOURCE}, {_INDEXES_RESULT}):
        raise UnsupportedError("an index mode other than `SRC0` or `DST` has no semantics")
    (_read if modes == {_INDEXES_SOURCE} else _write)(waves, at, bit_and(m0, constant(0xFF)))
