"""The stack pointer, and the addresses of stack objects until LLVM lays out the frame."""

from collections.abc import Iterator
from contextlib import contextmanager
from operator import gt
from typing import NamedTuple

import numpy as np

from amdgpu_ls.analysis.values.graph import Use, value_graph
from amdgpu_ls.isa import families
from amdgpu_ls.isa.address_spaces import PRIVATE
from amdgpu_ls.isa.semantics.bits import Bits, constant
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import OperandKind, register_operand
from amdgpu_ls.memo import analysis
from amdgpu_ls.simulator.conventions import STACK_POINTER
from amdgpu_ls.simulator.machine.abi.special_inputs import has_flat_scratch
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.memory.addresses import OWN_BYTES
from amdgpu_ls.simulator.memory.pointers import Pointer
from amdgpu_ls.simulator.run import UnsupportedError
from amdgpu_ls.simulator.types import aligned

STACK_ALIGNMENT = 16
_DATA_OPERANDS = ("vdata", "data0", "data1", "sdata", "data")
_POINTER = register_operand(STACK_POINTER)


class _Layout(NamedTuple):
    fixed: dict[str, int]
    """From the stack pointer on entry."""
    fixed_bytes: int
    local: dict[str, int]
    """From the aligned end of the fixed objects."""
    local_bytes: int
    alignment: int


def stack_scale(function: MachineFunction) -> int:
    """Through a buffer, the stack pointer counts the bytes of the whole wave."""
    return 1 if has_flat_scratch(function.target) else function.wave_size


def stack_slot(waves: Waves, offset: int) -> Pointer:
    """Of an argument, at a call."""
    (pointer,) = waves.read(_POINTER, 1)
    return Pointer(PRIVATE, Bits(pointer.value // stack_scale(waves.frame.function)), offset)


@contextmanager
def own_frame(
    waves: Waves, function: MachineFunction, *, has_caller: bool, like: MachineFunction | None = None
) -> Iterator[dict[str, Bits]]:
    """Does the work of the prologue and the epilogue that it does not have yet.

    It gives each object's address, and the stack pointer as it was. `like` is the function once compiled.
    """
    if (layout := (like and _layout_like(function, like)) or _layout(function)) is None:
        yield {}
        return
    scale, callers = stack_scale(function), waves.running
    on_entry = waves.read(_POINTER, 1)[0] if has_caller else constant(0)
    start = on_entry.value // scale
    base = (start + (layout.fixed_bytes + layout.alignment - 1)) & np.uint32(-layout.alignment & 0xFFFFFFFF)
    if int((base * callers[:, None]).max()) + layout.local_bytes > OWN_BYTES:
        raise UnsupportedError(f"its stack has more than {OWN_BYTES:,} bytes")
    top = Bits((base + layout.local_bytes) * scale)
    pointers = [register_operand(name) for name in _stack_pointers(function, has_caller)]
    for pointer in pointers:
        waves.write(pointer, [top])
    fixed = {name: Bits(start + constant(offset).value) for name, offset in layout.fixed.items()}
    fixed[STACK_POINTER] = on_entry
    yield fixed | {name: Bits(base + offset) for name, offset in layout.local.items()}
    if has_caller:
        waves.run_only(callers & waves.is_alive)
        waves.write(_POINTER, [on_entry])


def require_comparable_frames(
    source: MachineFunction, other: MachineFunction, *, has_signature: bool
) -> None:
    """With a signature, a callee's pointer arguments are known as such, and are not compared."""
    is_alike = _layout(source) in (None, _layout(other)) or _layout_like(source, other)
    if not is_alike and (at := _address_escapes(source, has_signature)):
        error = UnsupportedError("it shows the address of a stack object, which is up to the compiler")
        error.at = at
        raise error


def _address_escapes(function: MachineFunction, has_signature: bool) -> MachineInstr | None:
    """The first instruction that takes one, or what is computed from it, other than to access memory."""
    graph, seen = value_graph(function), set()
    work = [
        Use(each, operand)
        for each in function.instructions
        for operand in each.explicit
        if operand.kind is OperandKind.STACK and not each.is_debug
    ]
    while work:
        at, operand = work.pop()
        if at.opcode.is_call and has_signature:
            continue
        if at.opcode.may_load or at.opcode.may_store:
            if (
                any(operand is at.operand(name) for name in _DATA_OPERANDS)
                and at.name not in families.SPILL_PSEUDO
            ):
                return at
        elif not at.defs or at.opcode.is_call or at.is_inline_asm:
            return at
        elif at not in seen:
            seen.add(at)
            work += [use for result in at.defs for use in graph.uses_after(at, result.registers)]
    return None


def _stack_pointers(function: MachineFunction, has_caller: bool) -> list[str]:
    """Before `finalize-isel` it has a name of its own. An entry point that calls nothing may have none."""
    stated = [name for name, _ in function.info.stack_pointer or ()]
    return [*{"$sp_reg", *stated, *[STACK_POINTER] * has_caller}]


def _layout_like(function: MachineFunction, compiled: MachineFunction) -> _Layout | None:
    """Where LLVM has put the objects, if its MIR says, so that their addresses can be compared too."""
    own, theirs = _layout(function), compiled.info.stack_objects
    if not own or _layout(compiled) or not compiled.info.scratch_bytes:
        return None
    if any(
        name not in theirs or theirs[name].size != function.info.stack_objects[name].size
        for name in own.local
    ):
        return None
    offsets = {name: theirs[name].offset for name in own.local}
    ends = [offset + theirs[name].size for name, offset in offsets.items()]
    # Objects that overlap would hide the very fault that made them do so.
    if min(offsets.values(), default=0) < 0 or any(map(gt, sorted(ends), sorted(offsets.values())[1:])):
        return None
    size = aligned(max([compiled.info.scratch_bytes, *ends]), STACK_ALIGNMENT)
    return own._replace(fixed_bytes=0, local=offsets, local_bytes=size) if size <= OWN_BYTES else None


@analysis
def _layout(function: MachineFunction) -> _Layout | None:
    """None if no instruction needs one."""
    objects, names = function.info.stack_objects, function.opcodes
    used = (
        operand.name
        for each in function.instructions
        if not each.is_debug
        for operand in each.operands
        if operand.kind is OperandKind.STACK
    )
    has_variable_size = any(not each.size for each in objects.values()) and bool(function.virtual_registers)
    if "ADJCALLSTACKUP" not in names and not has_variable_size and not (objects and any(used)):
        return None
    fixed = {name: each for name, each in objects.items() if name.startswith("%fixed-stack")}
    # `localstackalloc` has code reach one object from another, so their distances are settled.
    local = {name: each.local_offset for name, each in objects.items() if each.local_offset is not None}
    end = max((offset + objects[name].size for name, offset in local.items()), default=0)
    for name, each in objects.items():
        if name not in fixed and name not in local:
            local[name] = aligned(end, each.alignment)
            end = local[name] + each.size
    alignment = max([STACK_ALIGNMENT, *(each.alignment for each in objects.values())])
    # A tail call's arguments go where the incoming ones were. An object is never at the null address.
    fixed_bytes = max([4, *(each.offset + each.size for each in fixed.values())])
    if max(fixed_bytes, end, alignment) > OWN_BYTES:
        raise UnsupportedError(f"its stack has more than {OWN_BYTES:,} bytes")
    offsets = {name: each.offset for name, each in fixed.items()}
    return _Layout(offsets, fixed_bytes, local, aligned(end, STACK_ALIGNMENT), alignment)
