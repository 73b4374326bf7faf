"""The divergence in IR that is still there when llc chooses registers."""

from amdgpu_ls.analysis.uniformity import Cause, Divergence, value_divergence
from amdgpu_ls.analysis.uniformity.ir import VECTOR_ARGUMENT, member_indices
from amdgpu_ls.analysis.uniformity.sources import PRIVATE_LOAD
from amdgpu_ls.model.context import IrContext
from amdgpu_ls.model.ir.function import Argument
from amdgpu_ls.model.ir.instruction import IrInstruction, Operand
from amdgpu_ls.model.module import Module

_INSERTS = {"extractvalue": "insertvalue", "extractelement": "insertelement"}
_LONGEST_SEARCH = 64


def lasting_divergence(
    context: IrContext, reader: IrInstruction, operand: Operand
) -> Divergence[IrInstruction] | None:
    """None also where inlining, or another of llc's simplifications, may do away with it."""
    operand = _unpacked(context, operand)
    divergence = value_divergence(context, reader, operand)
    if not divergence:
        return None
    source = divergence.source
    if source.origin is VECTOR_ARGUMENT and "alwaysinline" in context.attributes:
        return None
    if source.origin is PRIVATE_LOAD and not _stays_per_lane(context, source.at):
        return None
    if isinstance(source.at, IrInstruction) and not source.at.intrinsic and source.at.callee_name:
        callee = source.at.callee_name
        if callee.startswith("llvm.") or "alwaysinline" in context.module.ask(
            Module.function_attributes, callee
        ):
            return None
    is_from_loop = divergence.at is reader and divergence.cause is Cause.LOOP_EXIT
    return None if is_from_loop and _is_invariant(context, operand) else divergence


def _stays_per_lane(context: IrContext, load: IrInstruction | Argument) -> bool:
    """llc may turn a local variable into a register, and then only what was stored in it counts."""
    for _ in range(_LONGEST_SEARCH):
        if not isinstance(load, IrInstruction) or not load.pointer:
            return False
        if load.is_volatile:
            return True
        store = _store_read_by(context, load, load.pointer)
        stored = value_divergence(context, store, store.operands[0]) if store else None
        if stored is None or stored.source.origin is not PRIVATE_LOAD:
            return stored is not None and stored.source.origin is not VECTOR_ARGUMENT
        load = stored.source.at
    return False


def _store_read_by(context: IrContext, load: IrInstruction, pointer: Operand) -> IrInstruction | None:
    """The last one above it in its block, or the only one, if nothing else can write the variable."""
    variable = context.function.definition(pointer)
    if not isinstance(variable, IrInstruction) or variable.opcode != "alloca":
        return None
    users = [
        each for each in context.function.users(variable.name) if "llvm.lifetime" not in each.callee_name
    ]
    if not all(
        each.opcode in ("load", "store") and each.operands[-1].name == variable.name for each in users
    ):
        return None
    stores = [each for each in users if each.opcode == "store"]
    above = [each for each in stores if each.block is load.block and each.index < load.index]
    return above[-1] if above else stores[0] if len(stores) == 1 else None


def _unpacked(context: IrContext, operand: Operand) -> Operand:
    """For a member that is taken out of an aggregate, the value that was put in."""
    extract = context.function.definition(operand)
    if not isinstance(extract, IrInstruction) or extract.opcode not in _INSERTS:
        return operand
    whole = context.function.definition(extract.operands[0])
    for _ in range(_LONGEST_SEARCH):
        if not isinstance(whole, IrInstruction) or whole.opcode != _INSERTS[extract.opcode]:
            break
        if None in (*_position(whole), *_position(extract)):
            break
        if _position(whole) == _position(extract):
            return whole.operands[1]
        whole = context.function.definition(whole.operands[0])
    return operand


def _position(access: IrInstruction) -> list[int | None]:
    return [*member_indices(access)] if access.opcode.endswith("value") else [access.operands[-1].integer]


def _is_invariant(context: IrContext, operand: Operand) -> bool:
    """Whether it owes nothing to a phi, a load or a call, so that llc hoists it out of its loop."""
    work = [context.function.definition(operand)]
    for value in work:
        if isinstance(value, IrInstruction):
            if value.opcode in ("phi", "load", "call") or len(work) > _LONGEST_SEARCH:
                return False
            work += map(context.function.definition, value.operands)
    return True
