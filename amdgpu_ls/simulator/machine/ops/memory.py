"""FLAT, GLOBAL, SCRATCH, buffer and scalar memory instructions: how each forms its address."""

import re
from functools import cache

import numpy as np

from amdgpu_ls.isa import families
from amdgpu_ls.isa.address_spaces import FLAT, GLOBAL, LDS, PRIVATE
from amdgpu_ls.isa.semantics.bits import Bits, computed_from, constant, joined, shifted
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.simulator.machine.operands import M0, needed
from amdgpu_ls.simulator.machine.registry import handles
from amdgpu_ls.simulator.machine.transfers import run_transfer, stem_of, transfer_of, write_loaded
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.memory.addresses import SCRATCH_BASE
from amdgpu_ls.simulator.memory.buffers import buffer_pointer
from amdgpu_ls.simulator.memory.formats import IN_DESCRIPTOR, format_numbered, load_formatted, store_formatted
from amdgpu_ls.simulator.memory.pointers import Place, Pointer
from amdgpu_ls.simulator.run import UnsupportedError
from amdgpu_ls.simulator.values import repacked

_SCALE_OFFSET = 1 << 11
_FORMATTED = re.compile(r"(LOAD|STORE)_FORMAT_(D16_)?(HI_)?(XY?Z?W?)(_gfx80)?(?:_TFE)?")
_ZERO = constant(0)


@handles(
    families.INVALIDATE,
    families.WRITE_BACK,
    r"S_(DCACHE_(INV|WB)|GL1_INV|ATC_PROBE)\w*|(S|S_BUFFER|FLAT|GLOBAL)_PREFETCH\w*",
)
def _cache_control(waves: Waves, at: DecodedInstr) -> None:
    """There are no caches."""


@handles("ATOMIC_FENCE")
def _fence(waves: Waves, at: DecodedInstr) -> None:
    waves.memory.fence(waves.exec)


def _word(waves: Waves, at: DecodedInstr, name: str) -> Bits:
    """Zero where it has no such operand."""
    operand = at.operand(name)
    return waves.read(operand, 1)[0] if operand and operand.name != "$noreg" else _ZERO


def _scaled(at: DecodedInstr, offset: Bits) -> Bits:
    if (at.immediate("cpol") or 0) & _SCALE_OFFSET and at.target.generation == 12:
        return computed_from(offset.value * transfer_of(at.name).size, [offset])
    return offset


def _offset(at: DecodedInstr) -> int:
    if (operand := at.operand("offset")) and operand.value is None:
        raise UnsupportedError(f"the value of `{operand.text}` is not known")
    return at.immediate("offset") or 0


@handles(lambda opcode: opcode.is_flat)
def _flat(waves: Waves, at: DecodedInstr) -> None:
    transfer, offset = transfer_of(at.name), _offset(at)
    if at.opcode.is_flat_scratch:
        parts = _scaled(at, _word(waves, at, "vaddr")), _word(waves, at, "saddr")
        pointer = Pointer(PRIVATE, computed_from(parts[0].value + parts[1].value, parts), offset)
    else:
        pointer = Pointer(GLOBAL if at.opcode.is_flat_global else FLAT, _flat_address(waves, at), offset)
    memory, size = waves.memory, transfer.size
    if "_ASYNC_" in at.name:
        inner = Pointer(LDS, _word(waves, at, "vdst" if transfer.is_load else "vdata"), offset)
        source, to = (pointer, inner) if transfer.is_load else (inner, pointer)
        memory.store(to, memory.load(source, size, waves.exec), size, waves.exec)
    elif at.name in families.LOAD_INTO_LDS:
        _into_lds(waves, at, pointer)
    else:
        run_transfer(waves, at, pointer, waves.exec)


def _flat_address(waves: Waves, at: DecodedInstr) -> Bits:
    scalar = at.operand("saddr")
    if "_ADDTID" in at.name:
        offset = Bits(waves.launch.lane.astype(np.uint64) * 4)
    elif scalar:
        word = _word(waves, at, "vaddr")
        is_signed = at.target.has("gfx1250-insts")
        wide = (word.value.view(np.int32) if is_signed else word.value).astype(np.uint64)
        offset = _scaled(at, computed_from(wide, [word]))
    else:
        return joined(*waves.read(needed(at, "vaddr"), 2))
    base = joined(*waves.read(needed(at, "saddr"), 2))
    return computed_from(base.value + offset.value, (base, offset))


def _into_lds(waves: Waves, at: DecodedInstr, place: Place) -> None:
    transfer = transfer_of(at.name)
    if transfer.is_signed:
        raise UnsupportedError(f"`{at.name}` has no semantics")
    waves.memory.load_into_lds(place, waves.read(M0, 1)[0], _offset(at), transfer.size, waves.exec)


@handles(lambda opcode: opcode.is_smrd and opcode.index_of("sbase") is not None)
def _scalar(waves: Waves, at: DecodedInstr) -> None:
    """It drops the low bits of its address, up to those of a dword."""
    if "_SCRATCH_" in at.name:
        raise UnsupportedError(f"`{at.name}` has no semantics")
    kept = -min(transfer_of(at.name).size, 4)
    offset = _offset(at) * (4 if (at.target.generation or 8) < 8 else 1)
    more = _word(waves, at, "soffset")
    place: Place
    if "_BUFFER_" in at.name:
        place = buffer_pointer(at.target, waves.read(needed(at, "sbase"), 4), (more, constant(offset)))
        base = Bits(place.base.value & constant(kept, np.uint64).value, place.base.undefined)
        place = place._replace(base=base, offset=place.offset & constant(kept).value)
    else:
        base = joined(*waves.read(needed(at, "sbase"), 2))
        more = _scaled(at, computed_from(more.value.astype(np.uint64), [more]))
        address = (
            base.value + more.value + constant(offset, np.uint64).value & constant(kept, np.uint64).value
        )
        place = Pointer(GLOBAL, computed_from(address, (base, more)))
    run_transfer(waves, at, place, waves.running[:, None])


@handles(lambda opcode: opcode.is_mubuf or opcode.is_mtbuf)
def _buffer(waves: Waves, at: DecodedInstr) -> None:
    formatted = _formatted(at.name)
    if "STORE_LDS" in at.name:
        raise UnsupportedError(f"`{at.name}` has no semantics")
    place = _buffer_place(waves, at)
    if formatted:
        _run_formatted(waves, at, formatted, place)
    elif at.name in families.LOAD_INTO_LDS:
        _into_lds(waves, at, place)
    else:
        run_transfer(waves, at, place, waves.exec)


def _buffer_place(waves: Waves, at: DecodedInstr) -> Place:
    has_index, has_offset = (mode in at.name or "_BOTHEN" in at.name for mode in ("_IDXEN", "_OFFEN"))
    vector = waves.read(needed(at, "vaddr"), has_index + has_offset) if has_index or has_offset else []
    offset, scalar = vector[-1] if has_offset else _ZERO, _word(waves, at, "soffset")
    is_stack = (
        any(each.address_space == PRIVATE for each in at.memory) and at.name not in families.LOAD_INTO_LDS
    )
    words = [] if is_stack else waves.read(needed(at, "srsrc"), 4)
    if is_stack or (waves.exec & (words[1].value & 0xFFFF == SCRATCH_BASE >> 32)).any():
        # The stack is swizzled, and a scalar offset counts the bytes of all lanes.
        address = offset.value + scalar.value // waves.launch.wave_size
        return Pointer(PRIVATE, computed_from(address, (offset, scalar)), _offset(at))
    if "_ADDR64" in at.name:
        parts = joined(*words[:2]), joined(*waves.read(needed(at, "vaddr"), 2)), scalar
        address = parts[0].value + parts[1].value + scalar.value
        return Pointer(GLOBAL, computed_from(address, parts), _offset(at))
    offsets = offset, scalar, constant(_offset(at))
    return buffer_pointer(at.target, words, offsets, vector[0] if has_index else None)


@cache
def _formatted(name: str) -> re.Match[str] | None:
    return _FORMATTED.fullmatch(stem_of(name))


def _run_formatted(waves: Waves, at: DecodedInstr, name: re.Match[str], place: Place) -> None:
    direction, is_d16, is_high, components, is_unpacked = name.groups()
    number, count, bits = at.immediate("format"), len(components), 16 if is_d16 else 32
    format_ = IN_DESCRIPTOR if number is None else format_numbered(number, at.target)
    slots = (32 if is_unpacked else bits,) * count
    words = (32,) * -(-sum(slots) // 32)
    if direction == "STORE":
        data = waves.read(needed(at, "vdata"), len(words))
        parts = repacked([shifted(data[0], -16)] if is_high else data, words, slots)
        store_formatted(
            waves, place, format_, [repacked([each], slots[:1], (bits,))[0] for each in parts], waves.exec
        )
        return
    parts = load_formatted(waves, place, format_, count, bits, waves.exec)
    data = repacked([repacked([each], (bits,), slots[:1])[0] for each in parts], slots, words)
    if sum(slots) % 32 and not is_high:
        data[-1] = Bits(data[-1].value, data[-1].undefined_bits | np.uint32(0xFFFF0000))
    write_loaded(waves, at, 16 if is_high else None, data)
