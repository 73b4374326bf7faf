"""Loads, stores and atomics through pointers."""

import re

import numpy as np

from amdgpu_ls.isa.address_spaces import (
    BUFFER_FAT_POINTER,
    CONSTANT,
    CONSTANT_32_BIT,
    FLAT,
    GLOBAL,
    LDS,
    PRIVATE,
    REGION,
)
from amdgpu_ls.isa.semantics.bits import Bits, Flags, computed_from, extent, has_any
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.ir.function import IrFunction
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.ops.pointers import widened
from amdgpu_ls.simulator.ir.registry import operation
from amdgpu_ls.simulator.ir.state import IrRun
from amdgpu_ls.simulator.layout import escaped, in_memory, loaded
from amdgpu_ls.simulator.memory.addresses import OWN_BYTES, spaces_of
from amdgpu_ls.simulator.memory.atomics import atomic_named
from amdgpu_ls.simulator.memory.buffers import buffer_pointer
from amdgpu_ls.simulator.memory.pointers import Place, Pointer
from amdgpu_ls.simulator.run import Run, UnsupportedError
from amdgpu_ls.simulator.types import Kind, Type
from amdgpu_ls.simulator.values import Value, fitted, repacked, to_words

ATOMIC_NAMES = {
    "min": "smin",
    "max": "smax",
    "swap": "xchg",
    "cmpswap": "cmpxchg",
    "inc": "uinc_wrap",
    "dec": "udec_wrap",
    "cond.sub.u32": "usub_cond",
    "sub.clamp.u32": "usub_sat",
    "csub": "usub_sat",
}
_OLD_ATOMIC = (
    r"llvm\.amdgcn\.(?:(?:global\.|flat\.)?atomic|ds)\.(f(?:add|min|max)|inc|dec|csub|cond\.sub\.u32)\b.*"
)


def place_of(
    run: Run, op: Operation, type_: Type, pointer: Bits, size: int, alignment: int, lanes: Flags
) -> Place:
    """Where an access goes. In a source, one that is misaligned or beside its variable is undefined."""
    space = type_.address_space
    if space == BUFFER_FAT_POINTER:
        offset, *words = to_words([pointer], type_.scalar)
        if run.is_source and alignment > 1:
            low_bits = (offset.value | words[0].value) & min(alignment, 256) - 1
            run.undefined_behaviour(lanes & (low_bits != 0), "an access is misaligned")
        place = buffer_pointer(op.program.context.target, words, [offset])
        if run.is_source:  # llc may split or merge these, and the hardware checks what it is given
            run.undefined_behaviour(
                lanes & place.is_ragged(size), "a buffer ends within a dword that is accessed"
            )
        return place._replace(is_plain=run.is_source)
    if type_.scalar.bits > 64:
        raise UnsupportedError(f"an access through `{type_.scalar.text}` has no semantics")
    if space == CONSTANT_32_BIT:
        space, pointer = CONSTANT, widened(op, pointer)
    if run.is_source and pointer.undefined is not None:
        run.undefined_behaviour(lanes & pointer.is_undefined, "an address is undefined")
    if run.is_source:
        address = pointer.value
        lowest, highest = extent(address)
        if has_any(low_bits := address & min(alignment, 1 << 31) - 1):
            run.undefined_behaviour(lanes & (low_bits != 0), "an access is misaligned")
        if highest + size > 1 << 8 * address.itemsize:
            wraps = address > (1 << 8 * address.itemsize) - size
            run.undefined_behaviour(lanes & wraps, "an access runs past the end of its address space")
        if space == FLAT and not lowest:
            run.undefined_behaviour(lanes & (address == 0), "it accesses a null pointer")
        if (outside := run.memory.variables.outside(space, address, size)) is not None:
            run.undefined_behaviour(lanes & outside, "an access is outside its variable")
    return Pointer(space if space in (FLAT, LDS, PRIVATE, REGION, CONSTANT) else GLOBAL, pointer)


@analysis
def _alignment(op: Operation) -> int:
    """With none stated, that of the type."""
    return op.alignment or (op.type if op.name == "load" else op.operand_types[op.name != "store"]).alignment


@analysis
def _is_invariant(op: Operation) -> bool:
    return op.metadata("invariant.load") is not None


def _is_atomic(op: Operation) -> bool:
    return bool(op.ordering)


def _is_used(op: Operation) -> bool:
    function = op.program.context.function
    return not (op.instruction and isinstance(function, IrFunction)) or bool(
        function.users(op.instruction.name)
    )


@operation("load")
def _load(run: IrRun, op: Operation, pointer: Value) -> Value:
    if not (size := op.type.store_size):
        return ()
    place = place_of(run, op, op.operand_types[0], pointer[0], size, _alignment(op), run.exec)
    if place.space == GLOBAL and _is_invariant(op):
        place = place._replace(space=CONSTANT)
    return loaded(run, run.memory.load(place, size, run.exec, is_atomic=_is_atomic(op)), op.type)


@operation("store")
def _store(run: IrRun, op: Operation, value: Value, pointer: Value) -> None:
    type_, pointer_type = op.operand_types
    if pointer_type.address_space in (CONSTANT, CONSTANT_32_BIT):
        run.undefined_behaviour(run.exec, "it stores to constant memory")
    if size := type_.store_size:
        place = place_of(run, op, pointer_type, pointer[0], size, _alignment(op), run.exec)
        if "ptr" in type_.text and not _stays_inside(place):
            value = escaped(run, value, type_)
        run.memory.store(place, in_memory(value, type_), size, run.exec, is_atomic=_is_atomic(op))


def _stays_inside(place: Place) -> bool:
    """Whether it is in the function's own memory."""
    if not isinstance(place, Pointer) or place.space not in (FLAT, LDS, PRIVATE):
        return False
    address = place.address.value
    is_low = address.astype(np.uint32) < OWN_BYTES
    return bool((is_low & (spaces_of(address) != FLAT) if place.space == FLAT else is_low).all())


def update(run: IrRun, op: Operation, place: Place, name: str, type_: Type, *operands: Value) -> list[Bits]:
    """An atomic on a value of this type, and what it found."""
    if type_.bits not in (8, 16, 32, 64):
        raise UnsupportedError(f"an atomic on `{type_.text}` has no semantics")
    atomic = atomic_named(name, type_.scalar.text if type_.scalar.kind is Kind.FLOAT else "")
    whole = [repacked(escaped(run, each, type_), type_.widths, (type_.bits,))[0] for each in operands]
    old = run.memory.update(place, atomic, whole, run.exec, is_used=_is_used(op))
    return repacked([old], (type_.bits,), type_.widths)


@operation("atomicrmw")
def _atomic_rmw(run: IrRun, op: Operation, pointer: Value, value: Value) -> Value:
    place = place_of(run, op, op.operand_types[0], pointer[0], op.type.store_size, _alignment(op), run.exec)
    _check_address_space(run, op, place)
    return update(run, op, place, ATOMIC_NAMES.get(op.flags[-1], op.flags[-1]), op.type, value)


@operation("cmpxchg")
def _compare_exchange(run: IrRun, op: Operation, pointer: Value, expected: Value, new: Value) -> Value:
    type_ = op.operand_types[1]
    place = place_of(run, op, op.operand_types[0], pointer[0], type_.store_size, _alignment(op), run.exec)
    _check_address_space(run, op, place)
    (old,) = update(run, op, place, "cmpxchg", type_, new, expected)
    return [
        old,
        fitted(computed_from((old.value == expected[0].value).astype(np.uint8), (old, *expected)), 1),
    ]


def _check_address_space(run: IrRun, op: Operation, place: Place) -> None:
    if place.space != FLAT or not isinstance(place, Pointer):
        return
    ends = [*map(int, re.findall(r"i32 (\d{1,9})", op.metadata("noalias.addrspace") or ""))]
    spaces = spaces_of(place.address.value)
    spaces = np.where(spaces == FLAT, GLOBAL, spaces)
    for low, high in zip(ends[::2], ends[1::2], strict=False):
        is_excluded = (spaces >= low) & (spaces < high)
        run.undefined_behaviour(run.exec & is_excluded, "a pointer is in a space that its metadata excludes")


@operation(_OLD_ATOMIC)
def _atomic_intrinsic(run: IrRun, op: Operation, pointer: Value, value: Value, *_: Value) -> Value:
    """Most of these are names that LLVM now reads as `atomicrmw`."""
    size, name = op.type.store_size, re.sub(_OLD_ATOMIC, r"\1", op.name)
    place = place_of(run, op, op.operand_types[0], pointer[0], size, size, run.exec)
    return update(run, op, place, ATOMIC_NAMES.get(name, name), op.type, value)


@operation("llvm.amdgcn.ds.append", "llvm.amdgcn.ds.consume")
def _append(run: IrRun, op: Operation, pointer: Value, *_: Value) -> Value:
    place = place_of(run, op, op.operand_types[0], pointer[0], 4, 4, run.exec)
    assert isinstance(place, Pointer)
    return [run.memory.count_lanes(place, "add" if op.name.endswith("append") else "sub", run.exec)]


@operation("fence")
def _fence(run: IrRun, op: Operation) -> None:
    run.memory.fence(run.exec)


@operation(
    r"llvm\.prefetch|llvm\.amdgcn\.((flat|global)\.prefetch|s\.(buffer\.)?prefetch\.data)",
    r"llvm\.amdgcn\.(buffer\.wbinvl1|s\.dcache)[\w.]*",
)
def _cache_control(run: Run, op: Operation, *operands: Value) -> None:
    """There are no caches."""
