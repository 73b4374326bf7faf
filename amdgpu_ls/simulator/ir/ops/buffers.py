"""The intrinsics that access memory through a buffer descriptor."""

from collections.abc import Sequence

import numpy as np

from amdgpu_ls.isa.address_spaces import BUFFER_FAT_POINTER, CONSTANT
from amdgpu_ls.isa.semantics.bits import Bits, constant
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.ops.memory import ATOMIC_NAMES, update
from amdgpu_ls.simulator.ir.registry import operation
from amdgpu_ls.simulator.ir.state import IrRun
from amdgpu_ls.simulator.layout import escaped, from_memory, in_memory
from amdgpu_ls.simulator.memory.buffers import LONG_RECORDS, buffer_pointer
from amdgpu_ls.simulator.memory.formats import (
    IN_DESCRIPTOR,
    Format,
    format_numbered,
    load_formatted,
    store_formatted,
)
from amdgpu_ls.simulator.memory.pointers import BufferPointer
from amdgpu_ls.simulator.run import Run, UnsupportedError
from amdgpu_ls.simulator.types import Kind, Type
from amdgpu_ls.simulator.values import Value, fitted, literal, repacked, to_words

_ANY = r"llvm\.amdgcn\.(raw|struct)(\.ptr)?\."


def _place(op: Operation, first: int, operands: Sequence[Value], skipped: int = 0) -> BufferPointer:
    """The descriptor is operand `first`. Then come `skipped` others, an index if any, and two offsets."""
    words = to_words(operands[first], op.operand_types[first])
    rest = [each[0] for each in operands[first + 1 + skipped :]]
    index = rest.pop(0) if ".struct." in op.name else None
    return buffer_pointer(op.program.context.target, words, rest[:2], index)


def _format(op: Operation) -> Format:
    if "tbuffer" not in op.name:
        return IN_DESCRIPTOR
    return format_numbered(op.immediate(len(op.constants) - 2), op.program.context.target)


def _component_bits(op: Operation, type_: Type) -> int:
    bits = 16 if type_.scalar.bits == 16 else 32
    if type_.bits % bits or type_.bits > 4 * bits:
        raise UnsupportedError(f"`{op.name}` of `{type_.text}` has no semantics")
    return bits


@operation(_ANY + r"(t?buffer\.load(\.format)?|atomic\.buffer\.load)")
def _load(run: IrRun, op: Operation, *operands: Value) -> Value:
    """A struct has the data, and then the status that a fault would set."""
    place, has_status = _place(op, 0, operands), op.type.kind is Kind.STRUCT
    type_ = op.type.members[0] if has_status else op.type
    if "format" in op.name or "tbuffer" in op.name:
        bits = _component_bits(op, type_)
        components = load_formatted(run, place, _format(op), type_.bits // bits, bits, run.exec)
        data = repacked(components, (bits,) * len(components), type_.widths)
    else:
        words = run.memory.load(place, type_.store_size, run.exec, is_atomic="atomic" in op.name)
        data = from_memory(words, type_)
    return data + [literal(0, 32)] * has_status


@operation(_ANY + r"t?buffer\.store(\.format)?")
def _store(run: IrRun, op: Operation, *operands: Value) -> None:
    place, type_ = _place(op, 1, operands), op.operand_types[0]
    value = escaped(run, operands[0], type_)
    if "format" in op.name or "tbuffer" in op.name:
        bits = _component_bits(op, type_)
        components = repacked(value, type_.widths, (bits,) * (type_.bits // bits))
        store_formatted(run, place, _format(op), components, run.exec)
    else:
        run.memory.store(place, in_memory(value, type_), type_.store_size, run.exec)


@operation(_ANY + r"buffer\.atomic\..*")
def _atomic(run: IrRun, op: Operation, *operands: Value) -> Value:
    name = op.name.partition(".atomic.")[2]
    count = 1 + (name == "cmpswap")
    place = _place(op, count, operands)
    return update(run, op, place, ATOMIC_NAMES.get(name, name), op.operand_types[0], *operands[:count])


@operation(_ANY + r"buffer\.load\.lds")
def _load_to_lds(run: IrRun, op: Operation, *operands: Value) -> None:
    offset = op.immediate(len(operands) - 2)
    place = _place(op, 0, operands, skipped=2).plus(offset)
    run.memory.load_into_lds(place, operands[1][0], offset, op.immediate(2), run.exec)


@operation("llvm.amdgcn.s.buffer.load")
def _scalar_load(run: IrRun, op: Operation, descriptor: Value, offset: Value, *_: Value) -> Value:
    """It may become a scalar load, which drops the low bits of its address, or a vector one."""
    words, size = to_words(descriptor, op.operand_types[0]), op.type.store_size
    place = buffer_pointer(op.program.context.target, words, offset, space=CONSTANT)
    is_misaligned = (place.base.value | place.offset) & min(size, 4) - 1 != 0
    data = run.memory.load(place, size, run.exec)
    if run.is_source and is_misaligned.any():
        doubt = np.where(is_misaligned, constant(-1).value, constant(0).value)
        data = [Bits(word.value, word.undefined_bits | doubt) for word in data]
    return from_memory(data, op.type)


@operation("llvm.amdgcn.make.buffer.rsrc")
def _make_descriptor(
    run: Run, op: Operation, base: Value, stride: Value, records: Value, flags: Value
) -> Value:
    if op.program.context.target.has(LONG_RECORDS):
        widths: tuple[int, ...] = (57, 45, 6, 16, 4)
        given = [base[0], records[0], literal(0, 6), stride[0], flags[0]]
    else:
        widths, given = (48, 16, 32, 32), [base[0], stride[0], records[0], flags[0]]
    fields = [*map(fitted, given, widths)]
    if op.type.address_space == BUFFER_FAT_POINTER:
        widths, fields = (32, *widths), [constant(0), *fields]
    return repacked(fields, widths, op.type.widths)
