"""Where a function gives exec its first value, and what looks at exec before that."""

from collections.abc import Iterator
from functools import cached_property
from typing import Generic, NamedTuple

from amdgpu_ls.analysis.cfg import control_flow
from amdgpu_ls.analysis.exec_writes import INITIALISERS, MOVES, is_exec, obeys_exec, writes_exec
from amdgpu_ls.analysis.register_flow import register_flow
from amdgpu_ls.analysis.words import Read, consumers, origins, word_of
from amdgpu_ls.blocks import Inst
from amdgpu_ls.isa.address_spaces import PRIVATE
from amdgpu_ls.isa.intrinsics import Intrinsic, intrinsic
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.registers import EXEC, SCC
from amdgpu_ls.model.context import SHADERS, IrContext, MachineContext
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.model.module import Module

_INTRINSICS = {"llvm.amdgcn.init.exec", "llvm.amdgcn.init.exec.from.input", "llvm.amdgcn.init.whole.wave"}
_LANE_INTRINSICS = {f"llvm.amdgcn.{name}" for name in ("ps.live", "live.mask", "kill", "wqm.demote")}
_IGNORE_EXEC = ("llvm.amdgcn.readlane", "llvm.amdgcn.writelane", "llvm.amdgcn.mbcnt.")
_LANE_PSEUDOS = ("SI_PS_LIVE", "SI_LIVE_MASK", "SI_KILL_", "SI_DEMOTE_", "V_READFIRSTLANE_")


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
    return isinstance(instruction, MachineInstr) and instruction.name in INITIALISERS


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
    found = list(_LoweredForms(context).initialisations())
    if any(name in INITIALISERS or name.startswith("G_INTRINSIC") for name in function.opcodes):
        found += [
            Initialisation(pseudo, list(filter(_needs_lanes, pseudo.block.instructions[: pseudo.index])))
            for pseudo in function.instructions
            if pseudo.name in INITIALISERS or ((called := _called(pseudo)) and called.name in _INTRINSICS)
        ]
    return sorted(found, key=lambda each: each.at.line)


def _called(instruction: MachineInstr) -> Intrinsic | None:
    return intrinsic(instruction.intrinsic_name) if instruction.name.startswith("G_") else None


def _names_exec(instruction: MachineInstr) -> bool:
    return not instruction.is_debug and any(
        is_exec(operand) and not (operand.is_def or operand.is_undef) for operand in instruction.explicit
    )


def _needs_lanes(instruction: MachineInstr) -> bool:
    """The same readers as in IR."""
    if called := _called(instruction):
        return _intrinsic_sees_lanes(called)
    opcode = instruction.opcode
    is_private = any(access.address_space == PRIVATE for access in instruction.memory)
    is_per_lane = opcode.is_vmem or opcode.is_ds or opcode.is_generic
    stores = opcode.is_exp or (opcode.may_store and is_per_lane and not is_private)
    return stores or _names_exec(instruction) or instruction.name.startswith(_LANE_PSEUDOS)


class _LoweredForms:
    def __init__(self, context: MachineContext) -> None:
        self._context, self._function = context, context.function
        self._flow = register_flow(context)

    def initialisations(self) -> Iterator[Initialisation[MachineInstr]]:
        start = 0
        for writer in self._flow.all_writers("$exec_lo"):
            is_counted = writer.name.startswith("S_BFM_")
            if not (is_counted or _sets_constant(writer)) or self._is_something_else(writer):
                continue
            rest = self._completion(writer) if is_counted else ()
            # Hand-written late code sets exec at will, so there only a stale copy of exec is evidence.
            is_sure = bool(rest) or (self._is_shader and "SAVEEXEC" not in writer.name)
            above = writer.block.instructions[start : writer.index] if writer.block.index == 0 else []
            readers, start = [each for each in above if self._reads(each, is_sure)], writer.index
            unfinished = writer.block.instructions[writer.index + 1 : rest[-1].index] if rest else []
            readers += filter(_names_exec, unfinished)
            if is_sure or readers:
                yield Initialisation(writer, readers, False, rest)

    @property
    def _is_shader(self) -> bool:
        return self._context.calling_convention in SHADERS or bool(self._function.virtual_registers)

    def _reads(self, instruction: MachineInstr, is_sure: bool) -> bool:
        if writes_exec(instruction):
            return instruction.name.startswith("S_WQM_")
        if not _names_exec(instruction):
            writers = self._flow.writers_at(instruction.block, instruction.index, EXEC[:1])
            is_whole_wave = any(each and not each.name.startswith(("S_WQM_", "EXIT_")) for each in writers)
            return is_sure and obeys_exec(instruction) and not is_whole_wave
        saved = word_of(instruction.defs[0], 0) if instruction.defs else None
        readers = (
            [each for each, _ in consumers(self._function, self._flow, instruction, saved)] if saved else []
        )
        return (is_sure or bool(readers)) and not any(map(_may_restore, readers))

    def _completion(self, count: MachineInstr) -> tuple[MachineInstr, ...]:
        """`S_BFM` cannot turn on a full wave, so a conditional move follows it."""
        move = next(filter(writes_exec, count.block.instructions[count.index + 1 :]), None)
        if move is None or not move.name.startswith("S_CMOV_"):
            return ()
        compares = self._flow.writers_at(move.block, move.index, SCC)
        return (*(each for each in compares if each and each.block is move.block), move)

    def _is_something_else(self, writer: MachineInstr) -> bool:
        """Whole-wave code, the end of a branch, or the mask that a chain call hands over."""
        code = writer.block.instructions
        following = next((each for each in code[writer.index + 1 :] if writes_exec(each)), None)
        if following and self._undoes(following, writer):
            return True
        if following is None and code[-1].name.startswith(("SI_TCRETURN", "SI_CS_CHAIN", "S_SETPC")):
            return True
        earlier = filter(None, self._flow.writers_at(writer.block, writer.index, EXEC[:1]))
        keeps_lanes = ("S_WQM_", "S_BFM_", "S_CMOV_", "EXIT_", "SI_INIT_", *MOVES)
        if any(each.opcode.is_terminator or not each.name.startswith(keeps_lanes) for each in earlier):
            return True
        return any(self._undoes(restore, writer) for restore in self._restores)

    @cached_property
    def _restores(self) -> list[MachineInstr]:
        return list(filter(_may_restore, self._flow.all_writers("$exec_lo")))

    def _undoes(self, restore: MachineInstr, writer: MachineInstr) -> bool:
        """Whether it brings back an exec from before the writer, or one that cannot be traced."""
        if not _may_restore(restore) or self._precedes(restore.block, restore.index, writer):
            return False
        saved = (each for each in restore.explicit[1:] if each.registers and not is_exec(each))
        for operand in saved:
            for read, origin in origins(self._function, self._flow, Read.by(restore, operand)):
                place = (origin.block, origin.index) if origin else (read.block, read.place)
                is_reload = origin is not None and ("RESTORE" in origin.name or "READLANE" in origin.name)
                if (is_reload and restore.name in MOVES) or self._precedes(*place, writer):
                    return True
        return False

    def _precedes(self, block: MachineBlock, index: int, later: MachineInstr) -> bool:
        if block is later.block:
            return index <= later.index
        return control_flow(self._function).dominators.dominates(block, later.block)


def _sets_constant(writer: MachineInstr) -> bool:
    """Zero is a kill."""
    operands = writer.explicit
    if writer.name.startswith("S_OR_SAVEEXEC_"):
        return len(operands) == 2 and operands[1].value == -1
    is_move = writer.name.startswith("S_MOV_B") and not writer.opcode.is_terminator
    return is_move and len(operands) == 2 and is_exec(operands[0]) and bool(operands[1].value)


def _may_restore(instruction: MachineInstr) -> bool:
    is_move = instruction.name in MOVES or instruction.name.startswith(("EXIT_STRICT_", "S_OR_B"))
    return is_move and writes_exec(instruction) and bool(instruction.uses)
