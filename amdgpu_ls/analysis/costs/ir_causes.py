"""What in the IR a waterfall loop or an access to scratch comes from."""

from collections.abc import Iterator
from typing import NamedTuple

from amdgpu_ls.analysis.uniformity import Divergence, value_divergence
from amdgpu_ls.isa.address_spaces import PRIVATE
from amdgpu_ls.model.context import IrContext
from amdgpu_ls.model.ir.function import IrFunction
from amdgpu_ls.model.ir.instruction import IrInstruction, Operand
from amdgpu_ls.syntax.ir.types import address_space_of

_DESCRIPTORS = ("ptr addrspace(8)", "ptr addrspace(7)", "<4 x i32>", "<8 x i32>")
_FORWARDS = ("getelementptr", "addrspacecast", "bitcast", "select", "phi")


class StackUse(NamedTuple):
    """Why an alloca cannot be kept in registers."""

    alloca: IrInstruction
    at: IrInstruction | None
    variable: Operand | None = None
    """An index that is not a constant. With none, the address escapes there."""


def divergent_operand(
    context: IrContext, at: IrInstruction, is_descriptor: bool
) -> tuple[Operand, Divergence[IrInstruction]] | None:
    """The one that must be scalar: a callee, a descriptor, or else the last, as offsets and indices are."""
    operands = [at.callee] if at.callee and at.callee.is_local else reversed(at.operands)
    found = [
        (each, fact) for each in operands if each.is_local and (fact := value_divergence(context, at, each))
    ]
    return min(found, key=lambda each: (each[0].type in _DESCRIPTORS) != is_descriptor, default=None)


def stack_uses(function: IrFunction, in_scratch: set[IrInstruction]) -> Iterator[StackUse]:
    """For the allocas that these accesses reach, and those that are passed to a call."""
    for alloca in function.instructions:
        if alloca.opcode != "alloca":
            continue
        users = _users_of_address(function, alloca)
        calls = [each for each in users if each.opcode == "call" and not each.callee_name.startswith("llvm.")]
        if not calls and in_scratch.isdisjoint(users):
            continue
        indices = (
            StackUse(alloca, each, index)
            for each in users
            if each.opcode == "getelementptr"
            for index in each.operands[1:]
            if index.is_local
        )
        escapes = (StackUse(alloca, each) for each in [*calls, *filter(_takes_address, users)])
        yield next(indices, None) or next(escapes, StackUse(alloca, None))


def _takes_address(user: IrInstruction) -> bool:
    is_stored = user.opcode == "store" and address_space_of(user.operands[0].type) == PRIVATE
    return is_stored or user.opcode == "ptrtoint"


def _users_of_address(function: IrFunction, alloca: IrInstruction) -> list[IrInstruction]:
    found, work = dict[IrInstruction, None](), [alloca]
    for pointer in work:
        for user in function.users(pointer.name):
            if user not in found:
                found[user] = None
                work += [user] * (user.opcode in _FORWARDS)
    return list(found)
