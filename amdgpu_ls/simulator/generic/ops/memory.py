"""Addresses, loads, stores and atomics, through pointers and through buffer descriptors."""

import re

from amdgpu_ls.machine.memory import MemoryAccess
from amdgpu_ls.machine.operands import OperandKind
from amdgpu_ls.model.ir.mentions import name_from
from amdgpu_ls.simulator import types
from amdgpu_ls.simulator.errors import UnsupportedError
from amdgpu_ls.simulator.generic.builder import Builder, generic
from amdgpu_ls.simulator.generic.registers import I1, I8, I32, Typed, as_float, immediate, retyped, type_named
from amdgpu_ls.simulator.types import VOID, Type

_NARROW = re.compile(r"_([SU]?)(BYTE|SHORT)$")


def _access(b: Builder) -> MemoryAccess:
    if not b.at.memory or not b.at.memory[0].type:
        raise UnsupportedError(f"`{b.at.name}` does not say how much it accesses")
    return b.at.memory[0]


def _in_memory(b: Builder, held: Type) -> Type:
    stated = type_named(_access(b).type)
    return held if stated.bits == held.bits else stated


@generic("FRAME_INDEX")
def _frame_index(b: Builder) -> Typed:
    return Typed(I32, b.waves.read(b.operand(OperandKind.STACK), 1))


@generic("GLOBAL_VALUE")
def _global(b: Builder) -> Typed:
    symbol = b.operand(OperandKind.GLOBAL)
    if symbol.target_flag:
        return Typed(b.type, b.waves.read(symbol, 1))
    return b.binary("add", b.ir("global", b.type, symbol=name_from(symbol.name[1:])), symbol.offset)


@generic("AMDGPU_WAVE_ADDRESS")
def _lane_address(b: Builder, offset: Typed) -> Typed:
    return b.binary("udiv", offset, b.waves.launch.wave_size)


@generic("PTR_ADD")
def _add_to_pointer(b: Builder, base: Typed, offset: Typed) -> Typed:
    return b.ir("getelementptr", b.type, base, offset, flags=b.at.flags, element_type=I8)


@generic("([SZ]EXT)?LOAD")
def _load(b: Builder, pointer: Typed) -> Typed:
    loaded = b.ir("load", _in_memory(b, b.type), pointer, access=_access(b))
    if loaded.type.count != b.type.count:
        loaded = retyped(loaded, types.integer(loaded.type.bits))
    if b.name != "LOAD" or loaded.type.count > 1:
        return b.resized(loaded, b.type.scalar.bits, b.name[:-4].lower() or "anyext")
    return retyped(loaded, b.type)


@generic("STORE")
def _store(b: Builder, value: Typed, pointer: Typed) -> None:
    type_ = _in_memory(b, value.type)
    is_by_element = type_ is not value.type and type_.count == value.type.count
    value = b.resized(value, type_.scalar.bits) if is_by_element else retyped(value, type_)
    b.ir("store", VOID, value, pointer, access=_access(b))


@generic(r"ATOMICRMW_\w+")
def _read_modify_write(b: Builder, pointer: Typed, value: Typed) -> Typed:
    name = b.name.partition("_")[2].lower()
    type_ = as_float(b.type) if name[0] == "f" else b.type
    return b.ir("atomicrmw", type_, pointer, retyped(value, type_), flags=(name,), access=_access(b))


@generic("ATOMIC_CMPXCHG(_WITH_SUCCESS)?", "AMDGPU_ATOMIC_CMPXCHG")
def _compare_exchange(b: Builder, pointer: Typed, *values: Typed) -> list[Typed]:
    """AMDGPU's own has one vector, with the new value first."""
    if len(values) == 1:
        values = tuple(Typed(b.type, [each]) for each in reversed(values[0].value))
    return b.several("cmpxchg", (b.type, I1), pointer, *values, access=_access(b))[: len(b.types)]


@generic("MEMCPY(_INLINE)?|MEMMOVE|MEMSET")
def _copy_or_set(b: Builder, to: Typed, source: Typed, length: Typed, *_: Typed) -> None:
    for pointer, access in zip((to, source), b.at.memory, strict=False):
        low_bits = b.binary("and", pointer, (access.alignment or 1) - 1).value[0]
        b.waves.undefined_behaviour(b.waves.exec & (low_bits.value != 0), "an access is misaligned")
    b.ir("llvm." + b.name.lower().replace("_", "."), VOID, to, source, length, immediate(0, I1))


@generic("FENCE")
def _fence(b: Builder, *_: Typed) -> None:
    b.ir("fence", VOID)


@generic("PREFETCH|AMDGPU_S_BUFFER_PREFETCH|DEBUGTRAP")
def _nothing(b: Builder, *_: Typed) -> None:
    pass


def _narrow_type(b: Builder, whole: Type) -> tuple[Type, str]:
    """What is in memory, and how it is extended."""
    found = _NARROW.search(b.name)
    if not found:
        return _in_memory(b, whole) if b.name.endswith("D16") else whole, "anyext"
    return types.integer(8 if found[2] == "BYTE" else 16), "sext" if found[1] == "S" else "zext"


@generic(r"AMDGPU_T?BUFFER_(LOAD|STORE)(_FORMAT(_D16)?|_[SU]?(BYTE|SHORT))?", r"AMDGPU_BUFFER_ATOMIC_\w+")
def _buffer_access(b: Builder, *inputs: Typed) -> Typed | None:
    """Back into the intrinsic: it has the index only if that is used, and no immediate offset."""
    name = _NARROW.sub("", b.name).removeprefix("AMDGPU_").removesuffix("_D16").lower().replace("_", ".")
    count = 0 if ".load" in name else 1 + name.endswith("cmpswap")
    data, (descriptor, index, offset, scalar_offset, constant, *rest, has_index) = (
        inputs[:count],
        inputs[count:],
    )
    type_, extension = _narrow_type(b, b.type if b.types else data[0].type)
    type_ = as_float(type_) if ".atomic.f" in name else type_
    result = b.ir(
        f"llvm.amdgcn.{'struct' if has_index.number else 'raw'}.{name}",
        type_ if b.types else VOID,
        *(retyped(each, type_) for each in data),
        descriptor,
        *([index] if has_index.number else []),
        b.binary("add", offset, constant.number or 0),
        scalar_offset,
        *(immediate(each.number or 0, I32) for each in rest),
    )
    if not b.types:
        return None
    return retyped(result, b.type) if extension == "anyext" else b.resized(result, b.type.bits, extension)


@generic(r"AMDGPU_S_BUFFER_LOAD\w*")
def _scalar_buffer_load(b: Builder, *inputs: Typed) -> Typed:
    type_, extension = _narrow_type(b, b.type)
    return b.resized(b.ir("llvm.amdgcn.s.buffer.load", type_, *inputs), b.type.scalar.bits, extension)
