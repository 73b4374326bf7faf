"""Where a function gives exec its first value, and what looks at exec before that."""

from typing import Generic, NamedTuple

from amdgpu_ls.analysis.masks.exec_saves import is_temporary, users_of_save
from amdgpu_ls.analysis.scans import exec_writes, instructions_of
from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.analysis.values.lasting import value_analysis
from amdgpu_ls.blocks import Inst
from amdgpu_ls.isa import families
from amdgpu_ls.isa.address_spaces import PRIVATE
from amdgpu_ls.isa.intrinsics import Intrinsic, intrinsic
from amdgpu_ls.machine.effects import Op
from amdgpu_ls.machine.exec_mask import (
    constant_exec,
    masked_with,
    names_exec,
    obeys_exec,
    removes_lanes,
    restores_exec,
    sets_exec_by,
)
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.patch import Patch
from amdgpu_ls.machine.registers import SCC
from amdgpu_ls.model.context import IrContext, MachineContext
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.model.module import Module

_INTRINSICS = {"llvm.amdgcn.init.exec", "llvm.amdgcn.init.exec.from.input", "llvm.amdgcn.init.whole.wave"}
_LANE_INTRINSICS = {f"llvm.amdgcn.{name}" for name in ("ps.live", "live.mask", "kill", "wqm.demote")}
_IGNORE_EXEC = ("llvm.amdgcn.readlane", "llvm.amdgcn.writelane", "llvm.amdgcn.mbcnt.")
_MAY_INITIALISE = families.Family(families.INIT_EXEC, families.GENERIC_INTRINSIC)
_SEES_LANES = families.Family(families.LIVE_MASK_QUERY, families.DROPS_LANES, families.READ_FIRST_LANE)


class Initialisation(NamedTuple, Generic[Inst]):
    at: Inst
    early_readers: list[Inst]
    """What depends on exec above it in its block."""
    is_hoisted: bool = True
    """LLVM moves the intrinsics and pseudos to the top of their block. Lowered code stays where it is."""
    rest: tuple[Inst, ...] = ()
    """The instructions that complete a lowered one."""


def is_initialiser(instruction: object) -> bool:
    """An intrinsic or a pseudo, which LLVM moves above all else in its block."""
    if isinstance(instruction, IrInstruction):
        return instruction.intrinsic is not None and instruction.intrinsic.name in _INTRINSICS
    return isinstance(instruction, MachineInstr) and instruction.name in families.INIT_EXEC


def ir_initialisations(context: IrContext) -> list[Initialisation[IrInstruction]]:
    return [
        Initialisation(
            call, [each for each in call.block.instructions[: call.index] if _sees_lanes(context, each)]
        )
        for call in context.function.instructions
        if is_initialiser(call)
    ]


def _sees_lanes(context: IrContext, instruction: IrInstruction) -> bool:
    """Plain arithmetic is no reader: its result is right in whichever lanes run it."""
    if instruction.opcode in ("store", "atomicrmw", "cmpxchg"):
        return instruction.address_space != PRIVATE
    if instruction.callee_name.startswith(("llvm.read_register.", "llvm.read_volatile_register.")):
        named = [operand.text for operand in instruction.arguments]
        nodes = [context.module.ask(Module.declaration, text) for text in named]
        return any('!"exec' in text for text in (*named, *(node.text for node in nodes if node)))
    if instruction.intrinsic:
        return _intrinsic_sees_lanes(instruction.intrinsic)
    return (
        instruction.asm is not None and "exec" in instruction.asm.text.lower() + instruction.asm.constraints
    )


def _intrinsic_sees_lanes(called: Intrinsic) -> bool:
    if (
        called.name in _INTRINSICS
        or called.name.startswith(_IGNORE_EXEC)
        or not called.name.startswith("llvm.amdgcn.")
    ):
        return False
    if called.name in _LANE_INTRINSICS or called.name.startswith("llvm.amdgcn.exp."):
        return True
    is_store = any(word in called.name for word in (".store", ".atomic"))
    return is_store or called.name == "llvm.amdgcn.exp" or (called.is_convergent and bool(called.results))


def mir_initialisations(context: MachineContext) -> list[Initialisation[MachineInstr]]:
    function = context.function
    found = [lowered] if function.blocks and (lowered := _lowered_initialisation(function)) else []
    found += [
        Initialisation(pseudo, list(filter(_needs_lanes, pseudo.block.instructions[: pseudo.index])))
        for pseudo in instructions_of(function, _MAY_INITIALISE)
        if pseudo.name in families.INIT_EXEC or ((called := _called(pseudo)) and called.name in _INTRINSICS)
    ]
    return sorted(found, key=lambda each: each.at.line)


def _called(instruction: MachineInstr) -> Intrinsic | None:
    return intrinsic(instruction.intrinsic_name) if instruction.opcode.is_generic else None


def _needs_lanes(instruction: MachineInstr) -> bool:
    if called := _called(instruction):
        return _intrinsic_sees_lanes(called)
    opcode = instruction.opcode
    is_private = any(access.address_space == PRIVATE for access in instruction.memory)
    stores = opcode.is_exp or (opcode.may_store and not is_private)
    is_per_lane = obeys_exec(instruction) or opcode.is_generic
    return (stores and is_per_lane) or names_exec(instruction) or instruction.name in _SEES_LANES


def _minds(_: object, patch: Patch) -> bool:
    return patch.block.index == 0 or any(each.name in families.EARLY_TERMINATE for each in patch.changed)


@value_analysis(_minds)
def _lowered_initialisation(function: MachineFunction) -> Initialisation[MachineInstr] | None:
    """One with a fault. Lowered code may set exec at will, so it takes evidence to call a write this."""
    writes, is_inside = exec_writes(function).get(function.blocks[0], []), False
    for write, following in zip(writes, [*writes[1:], None], strict=False):
        if is_inside or is_temporary(function, write):
            is_inside = not restores_exec(write)
        elif (
            write.name in families.BIT_FIELD_MASK
            and following
            and following.name in families.CONDITIONAL_MOVE
        ):
            return _counted(function, write, following)
        elif constant_exec(write) and not (write.opcode.is_terminator or write.name in families.INIT_EXEC):
            readers = _early_readers(function, write)
            has_evidence = any(_is_wasted(function, each, write, following) for each in readers)
            return Initialisation(write, readers, False) if has_evidence else None
        elif not sets_exec_by(write, Op.WQM):
            break
    return None


def _counted(
    function: MachineFunction, count: MachineInstr, move: MachineInstr
) -> Initialisation[MachineInstr] | None:
    """`S_BFM` cannot turn on a full wave, so a conditional move follows it. Nothing else looks like that."""
    block = count.block
    compares = value_graph(function).defs_at(block, move.index, SCC)
    rest = (*(each for each in compares if each and each.block is block), move)
    readers = _early_readers(function, count) + list(
        filter(names_exec, block.instructions[count.index + 1 : move.index])
    )
    return Initialisation(count, readers, False, rest) if readers else None


def _early_readers(function: MachineFunction, init: MachineInstr) -> list[MachineInstr]:
    """Without the code between a save of exec and its restore, which chooses its own lanes."""
    readers, is_inside = [], False
    for each in init.block.instructions[: init.index]:
        if each.writes_exec:
            is_entry = sets_exec_by(each, Op.WQM) and not (is_inside or is_temporary(function, each))
            readers += [each] * is_entry
            is_inside = not is_entry and not restores_exec(each)
        elif not is_inside and (obeys_exec(each) or names_exec(each)):
            readers += [each] * (not any(map(restores_exec, users_of_save(function, each))))
    return readers


def _is_wasted(
    function: MachineFunction, reader: MachineInstr, init: MachineInstr, following: MachineInstr | None
) -> bool:
    """Whether it is an entry into WQM that nothing gets to use, or a copy that serves as the live mask.

    An AND that ends whole-wave code is another way to put exec back.
    """
    code = init.block.instructions
    if reader.writes_exec:
        return not any(map(obeys_exec, code[reader.index : init.index]))
    ends_region = following and any(map(obeys_exec, code[init.index : following.index]))
    users = [each for each in users_of_save(function, reader) if not (ends_region and each is following)]
    is_killing = families.EARLY_TERMINATE.is_among(function.opcodes)
    return any(masked_with(each) or (is_killing and removes_lanes(each)) for each in users)
