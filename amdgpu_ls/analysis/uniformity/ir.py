"""Uniformity in IR."""

import re
from collections.abc import Iterable, Iterator

from amdgpu_ls.analysis.uniformity import sources
from amdgpu_ls.analysis.uniformity.facts import Source
from amdgpu_ls.analysis.uniformity.workgroup import workgroup_of
from amdgpu_ls.isa.intrinsics import Intrinsic
from amdgpu_ls.isa.registers import Bank, register
from amdgpu_ls.machine.inline_asm import AsmOperand, Role
from amdgpu_ls.model.context import KERNELS, IrContext
from amdgpu_ls.model.ir.function import Argument, IrBlock
from amdgpu_ls.model.ir.inline_asm import asm_operands
from amdgpu_ls.model.ir.instruction import IrInstruction, Operand
from amdgpu_ls.model.module import Module
from amdgpu_ls.syntax.ir.types import address_space_of

_WORKITEM_ID = "llvm.amdgcn.workitem.id."
_SAVE_EXEC = {"llvm.amdgcn.if", "llvm.amdgcn.else"}
_VECTOR_REGISTER = re.compile(r'!"(?:a|v(?!cc))')
_INDEX = re.compile(r",\s*(\d{1,9})\b")

VECTOR_ARGUMENT = Source("is an argument that is not inreg, so each lane has its own", is_assumed=True)
_CALL = Source("is a call, whose result may differ between lanes", is_assumed=True)
_VECTOR_ASM = Source("is inline assembly with a result in a vector register", is_assumed=True)
_SCALAR_ASM = "comes from inline assembly in a scalar register"


class IrValues:
    def __init__(self, context: IrContext) -> None:
        self._context, self._function = context, context.function
        self._workgroup = workgroup_of(context)
        self.sources: dict[IrInstruction | Argument, Source] = {}
        self.always_uniform: dict[IrInstruction, str] = {}
        if self._workgroup.has_one_lane:
            reason = "is in a workgroup of one work-item"
            self.always_uniform = dict.fromkeys(self._function.instructions, reason)
            return
        for argument in self._function.arguments:
            if not self._is_scalar(argument):
                self.sources[argument] = VECTOR_ARGUMENT
        for instruction in self._function.instructions:
            verdict = self._verdict(instruction)
            if isinstance(verdict, str):
                self.always_uniform[instruction] = verdict
            elif verdict:
                self.sources[instruction] = verdict

    def readers(self, value: IrInstruction | Argument) -> Iterable[IrInstruction]:
        return self._function.users(value.name)

    dependents = readers

    def choices(self, block: IrBlock) -> Iterator[IrInstruction]:
        for phi in block.instructions:
            if phi.opcode == "phi":
                values = {each.text for each in phi.operands if not each.is_undefined}
                if len(values - {f"%{phi.name}"}) > 1:
                    yield phi

    def is_branch(self, instruction: IrInstruction) -> bool:
        return instruction.is_terminator

    def _is_scalar(self, argument: Argument) -> bool:
        convention = self._function.calling_convention
        is_by_value = convention.startswith("amdgpu_") and "byval" in argument.attributes
        return convention in KERNELS or "inreg" in argument.attributes or is_by_value

    def _verdict(self, instruction: IrInstruction) -> Source | str | None:
        """A source, the reason why it is always uniform, or None if its operands decide."""
        match instruction.opcode:
            case "load":
                return sources.load_source([instruction.address_space])
            case "atomicrmw" | "cmpxchg":
                return sources.ATOMIC
            case "addrspacecast":
                return self._cast(instruction)
            case "extractvalue":
                return self._member(instruction)
            case "lshr" | "ashr" | "and" if self._drops_lane_bits(instruction):
                return "keeps only those bits of the work-item ID that a wave has in common"
            case "call" | "invoke":
                return self._call(instruction)
        return None

    def _call(self, call: IrInstruction) -> Source | str | None:
        if call.asm:
            return _SCALAR_ASM if all(_scalar_results(call)) else _VECTOR_ASM
        return self._intrinsic(call, call.intrinsic) if call.intrinsic else _CALL

    def _intrinsic(self, call: IrInstruction, intrinsic: Intrinsic) -> Source | str | None:
        name = intrinsic.name
        if name.startswith(_WORKITEM_ID) and self._workgroup.is_same_in_wave(name[-1]):
            return "is the same throughout a wave at the declared workgroup size"
        if name == "llvm.read_register" and self._reads_vector_register(call):
            return Source("reads a register that has a value for each lane", is_assumed=True)
        if name == "llvm.amdgcn.addrspacecast.nonnull":
            return self._cast(call)
        return sources.ONE_RESULT if intrinsic.is_always_uniform else sources.intrinsic_source(intrinsic)

    def _reads_vector_register(self, call: IrInstruction) -> bool:
        spelling = "".join(operand.text for operand in call.operands)
        node = self._context.module.ask(Module.declaration, spelling)
        return call.type == "i1" or bool(_VECTOR_REGISTER.search(node.text if node else spelling))

    def _cast(self, cast: IrInstruction) -> Source | None:
        from_space = address_space_of(cast.operands[0].type) if cast.operands else None
        return sources.cast_source(self._context.target, from_space, address_space_of(cast.type))

    def _member(self, extract: IrInstruction) -> str | None:
        whole = self._function.definition(extract.operands[0])
        indices = member_indices(extract)
        if not isinstance(whole, IrInstruction) or len(indices) != 1:
            return None
        if whole.asm:
            return _SCALAR_ASM if any(_scalar_results(whole)[indices[0] :][:1]) else None
        is_mask = whole.intrinsic and whole.intrinsic.name in _SAVE_EXEC and indices == [1]
        return "is a lane mask, which is one scalar" if is_mask else None

    def _drops_lane_bits(self, instruction: IrInstruction) -> bool:
        if not self._workgroup.keeps_x_in_order:
            return False
        (left, right), wave_size = instruction.operands, self._workgroup.wave_size
        if instruction.opcode != "and":
            return self._is_x(left) and (right.integer or 0) >= wave_size.bit_length() - 1
        return any(
            self._is_x(value) and mask.integer is not None and mask.integer % wave_size == 0
            for value, mask in ((left, right), (right, left))
        )

    def _is_x(self, operand: Operand) -> bool:
        call = self._function.definition(operand)
        return isinstance(call, IrInstruction) and call.callee_name == _WORKITEM_ID + "x"


def member_indices(instruction: IrInstruction) -> list[int]:
    """Of an `extractvalue` or an `insertvalue`."""
    return [
        int(index) for index in _INDEX.findall(instruction.text.rpartition(instruction.operands[-1].text)[2])
    ]


def asks_for_scalar(operand: AsmOperand) -> bool:
    """Whether an IR constraint allows no register but an SGPR: `s`, `si`, `{s4}`, `{m0}`."""
    if operand.registers:
        named = register(operand.registers[0][0][1:])
        return named is not None and named.bank is Bank.SGPR
    return "s" in operand.constraint and set(operand.constraint).isdisjoint("varV{")


def _scalar_results(call: IrInstruction) -> list[bool]:
    return [
        asks_for_scalar(each) or each.constraint == "r"
        for each in asm_operands(call)
        if each.role is Role.OUTPUT and each.argument is None
    ]
