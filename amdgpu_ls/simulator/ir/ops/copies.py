"""Intrinsics that move blocks: `memcpy` and its kin, loads into LDS, masked and transposing loads."""

from collections.abc import Iterator

import numpy as np

from amdgpu_ls.isa.semantics.bits import Bits, Flags, in_any_lane, select
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.ops.memory import place_of
from amdgpu_ls.simulator.ir.registry import operation
from amdgpu_ls.simulator.ir.state import IrRun
from amdgpu_ls.simulator.layout import from_memory, in_memory
from amdgpu_ls.simulator.memory.pointers import Place
from amdgpu_ls.simulator.memory.transposes import transposed
from amdgpu_ls.simulator.run import UnsupportedError
from amdgpu_ls.simulator.values import Value, cut, fitted, from_words, repacked

_MOST_BYTES = 1 << 12
_MOST_VARYING_BYTES = 1 << 9
_STEP = 64


def _pieces(run: IrRun, op: Operation, length: Bits) -> Iterator[tuple[int, int, Flags]]:
    """Each with its offset, its size and its lanes."""
    if (size := op.constants[2]) is not None:
        if size > _MOST_BYTES:
            raise UnsupportedError(f"`{op.name}` moves more than {_MOST_BYTES:,} bytes")
        yield from ((first, min(_STEP, size - first), run.exec) for first in range(0, size, _STEP))
        return
    is_long = run.exec & ((length.value > _MOST_VARYING_BYTES) | length.is_undefined)
    run.discard(in_any_lane(is_long), f"`{op.name}` moves more than {_MOST_VARYING_BYTES} bytes")
    left = np.where(run.exec & run.is_alive[:, None], cut(length.value, 32), 0)
    for size in np.unique(left[left > 0]).tolist():
        yield from ((first, min(_STEP, size - first), left == size) for first in range(0, size, _STEP))


def _block(
    run: IrRun, op: Operation, index: int, pointer: Value, first: int, size: int, lanes: Flags
) -> Place:
    stated = op.instruction.arguments[index].attributes.get("align", "") if op.instruction else ""
    alignment = int(stated) if stated.isdigit() else 1
    return place_of(run, op, op.operand_types[index], pointer[0], first + size, alignment, lanes).plus(first)


@operation(r"llvm\.mem(cpy|move)(\.inline)?")
def _copy(run: IrRun, op: Operation, to: Value, source: Value, length: Value, *_: Value) -> None:
    pieces = list(_pieces(run, op, length[0]))
    if "cpy" in op.name:
        _check_overlap(run, op, to[0], source[0], length[0])
    data = [run.memory.load(_block(run, op, 1, source, *piece), *piece[1:]) for piece in pieces]
    for piece, words in zip(pieces, data, strict=True):
        run.memory.store(_block(run, op, 0, to, *piece), words, *piece[1:])


def _check_overlap(run: IrRun, op: Operation, to: Bits, source: Bits, length: Bits) -> None:
    """By the low words, which a pointer keeps in every address space."""
    a, b = (cut(each.value, 32).astype(np.int64) for each in (to, source))
    overlaps = (a != b) & (np.abs(a - b) < cut(length.value, 32))
    run.undefined_behaviour(run.exec & overlaps, f"the two blocks of `{op.name}` overlap")


@operation(r"llvm\.memset(\.inline)?")
def _set(run: IrRun, op: Operation, to: Value, byte: Value, length: Value, *_: Value) -> None:
    word = repacked([byte[0]] * 4, (8,) * 4, (32,))
    for first, size, lanes in _pieces(run, op, length[0]):
        run.memory.store(_block(run, op, 0, to, first, size, lanes), word * -(-size // 4), size, lanes)


@operation("llvm.amdgcn.global.load.lds", "llvm.amdgcn.load.to.lds")
def _load_to_lds(run: IrRun, op: Operation, source: Value, to: Value, *_: Value) -> None:
    size, offset = op.immediate(2), (op.immediate(3) ^ 1 << 31) - (1 << 31)
    place = place_of(run, op, op.operand_types[0], source[0], 0, 1, run.exec).plus(offset)
    run.memory.load_into_lds(place, to[0], offset, size, run.exec)


@operation(r"llvm\.amdgcn\.global\.(load\.async\.to|store\.async\.from)\.lds\.b\d+")
def _asynchronous_copy(run: IrRun, op: Operation, outer: Value, inner: Value, *_: Value) -> None:
    size, offset = int(op.name.rpartition(".b")[2]) // 8, (op.immediate(2) ^ 1 << 31) - (1 << 31)
    places = [
        place_of(run, op, type_, pointer[0], 0, 1, run.exec).plus(offset)
        for type_, pointer in zip(op.operand_types, (outer, inner), strict=False)
    ]
    source, to = places if ".load." in op.name else places[::-1]
    run.memory.store(to, run.memory.load(source, size, run.exec), size, run.exec)


@operation(r"llvm\.amdgcn\.(ds\.read\.tr\d+\.b\d+|ds\.load\.tr16\.b128|global\.load\.tr\.b128)")
def _transposing_load(run: IrRun, op: Operation, pointer: Value) -> Value:
    is_cdna, size = ".read." in op.name, op.type.store_size
    if not is_cdna and run.launch.wave_size == 64:
        raise UnsupportedError(f"`{op.name}` has no semantics in wave64")
    bits = int(op.name.split(".")[4].removeprefix("tr") or 16)
    place = place_of(run, op, op.operand_types[0], pointer[0], size, 1, run.exec)
    words = transposed(run.memory.load(place, size, run.exec), bits, 16 if is_cdna else 8, run.exec)
    return from_words(words, op.type)


def _elements(
    run: IrRun, op: Operation, index: int, pointers: Value, mask: Value, size: int
) -> Iterator[tuple[Place, Flags]]:
    for number, flag in enumerate(mask):
        run.undefined_behaviour(run.exec & flag.is_undefined, "a mask is undefined")
        lanes = run.exec & (flag.value != 0)
        is_gathered = op.operand_types[index].count > 1
        pointer, first = (pointers[number], 0) if is_gathered else (pointers[0], number * size)
        yield place_of(run, op, op.operand_types[index], pointer, first + size, 1, lanes).plus(first), lanes


@operation("llvm.masked.load", "llvm.masked.gather")
def _masked_load(run: IrRun, op: Operation, pointers: Value, *rest: Value) -> Value:
    """Up to LLVM 21, an alignment comes before the mask."""
    element, (mask, others) = op.type.scalar, rest[-2:]
    if element.bits % 8 or element.bits > 64:
        raise UnsupportedError(f"`{op.name}` of `{op.type.text}` has no semantics")
    size = element.store_size
    places = _elements(run, op, 0, pointers, mask, size)
    loaded = [from_memory(run.memory.load(place, size, lanes), element)[0] for place, lanes in places]
    return [fitted(select(*each), element.bits) for each in zip(mask, loaded, others, strict=True)]


@operation("llvm.masked.store", "llvm.masked.scatter")
def _masked_store(run: IrRun, op: Operation, value: Value, pointers: Value, *rest: Value) -> None:
    element = op.operand_types[0].scalar
    if element.bits % 8:
        raise UnsupportedError(f"`{op.name}` of `{op.operand_types[0].text}` has no semantics")
    size = element.store_size
    for scalar, (place, lanes) in zip(value, _elements(run, op, 1, pointers, rest[-1], size), strict=True):
        run.memory.store(place, in_memory([scalar], element), size, lanes)
