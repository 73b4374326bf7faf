"""Gives a ballot in MIR the width of the wave, and zeros where there are no lanes."""

from amdgpu_ls.analysis.masks.high_halves import HighHalf
from amdgpu_ls.isa.families import MOVE
from amdgpu_ls.isa.registers import Bank, register_class
from amdgpu_ls.machine.banks import bits_of, is_vector
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.model.context import MachineContext
from amdgpu_ls.model.stage import Stage
from amdgpu_ls.passes.instruction_edits import become
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.passes.spare_registers import spare_sgpr
from amdgpu_ls.text.span import Span

_SAME_ON_32_BITS = ("S_BCNT1_I32_B64", "S_FF1_I32_B64")


def narrow_generic_ballot(context: MachineContext, call: MachineInstr, bits: int, taken: set[str]) -> Rewrite:
    rewrite, result = Rewrite(), call.operands[0]
    rewrite.because(call, "the wave has 32 lanes")
    bank = _bank(context, result)
    mask = context.function.fresh_register("wave32", taken)
    rewrite.replace(call.operand_span(0), f"{mask}:{bank}(s32)")
    if bits == 64:
        zero = context.function.fresh_register("zero", taken)
        rewrite.insert_after(call, f"{zero}:{bank}(s32) = G_CONSTANT i32 0")
        rewrite.insert_after(call, f"{result.text} = G_MERGE_VALUES {mask}(s32), {zero}(s32)")
    else:
        rewrite.insert_after(call, f"{result.text} = G_ZEXT {mask}(s32)")
    return rewrite


def _bank(context: MachineContext, operand: Operand) -> str:
    return "_" if context.function.register_classes.get(operand.name, "_") == "_" else "sgpr"


def zero_high_half(context: MachineContext, half: HighHalf, taken: set[str]) -> Rewrite | None:
    """None if a register is needed and none is free, or if a move cannot write the result."""
    if any(_may_be_agpr(context.function, result) for result in half.at.defs):
        return None
    zeroing = _Zeroing(context, half.at, taken)
    zeroing.rewrite.because(half.at, "the wave has no lanes from 32 up, so their bits must be zero")
    if half.source is None:
        is_done = zeroing.define()
    elif half.source.name == "$exec_hi":
        is_done = zeroing.replace_high(half.source)
    else:
        is_done = zeroing.replace_pair(half.source)
    return zeroing.rewrite if is_done else None


def _may_be_agpr(function: MachineFunction, operand: Operand) -> bool:
    if operand.physical:
        return operand.physical.bank is Bank.AGPR
    found = register_class(function.register_classes.get(operand.name, ""))
    return found is not None and Bank.AGPR in found.banks


class _Zeroing:
    def __init__(self, context: MachineContext, at: MachineInstr, taken: set[str]) -> None:
        self.rewrite = Rewrite()
        self._context, self._function, self._at, self._taken = context, context.function, at, taken

    def define(self) -> bool:
        at, result = self._at, self._at.operands[0]
        if at.name == "G_MERGE_VALUES":
            return self.replace_high(at.operands[2])
        if at.name in ("REG_SEQUENCE", "INSERT_SUBREG"):
            operands = at.explicit
            index = next((i for i, each in enumerate(operands) if each.name == "sub0"), None)
            low = operands[index - 1].text if index else self._words(operands[1])[0]
            if (zero := self._zero()) is None:
                return False
            become(self.rewrite, at, f"REG_SEQUENCE {low}, %subreg.sub0, {zero}, %subreg.sub1")
        elif at.name != "IMPLICIT_DEF":
            self.rewrite.insert_after(at, f"{result.name}.sub1 = {self._clearing(result)}")
        elif bits_of(self._function, result) == 32:
            become(self.rewrite, at, self._clearing(result))
        else:
            self.rewrite.insert_after(at, f"{self._words(result)[1]} = {self._clearing(result)}")
        return not at.opcode.is_terminator

    def replace_high(self, source: Operand) -> bool:
        at, result = self._at, self._at.operands[0]
        place = at.operand_span(max(i for i, each in enumerate(at.operands) if each is source))
        if at.name == "COPY":
            is_generic = bool(result.type)
            become(self.rewrite, at, "G_CONSTANT i32 0" if is_generic else self._clearing(result))
        elif at.name == "G_MERGE_VALUES":
            zero = self._function.fresh_register("zero", self._taken)
            self.rewrite.insert_before(at, f"{zero}:{_bank(self._context, result)}(s32) = G_CONSTANT i32 0")
            self.rewrite.replace(place, f"{zero}(s32)")
        elif at.name in MOVE or at.name.startswith("V_MOV_B32") or at.opcode.is_sop2 or at.opcode.is_sopc:
            self.rewrite.replace(place, "0")
        elif spare := self._zero():
            self.rewrite.replace(place, spare)
        else:
            return False
        return True

    def replace_pair(self, source: Operand) -> bool:
        at, low = self._at, f"{source.name}_lo"
        if at.name in _SAME_ON_32_BITS:
            self.rewrite.replace(at.name_span, at.name.replace("B64", "B32"))
            self.rewrite.replace(at.span_of(source), low)
            return True
        if at.name in MOVE and (bits_of(self._function, at.operands[0]) or 64) != 64:
            return False  # its result is no pair, as while `$exec_lo` is being typed
        if at.name in MOVE and not at.opcode.is_terminator:
            *before, last = self._pair(at.operands[0], at.operands[0].text, low)
            self.rewrite.insert_before(at, *before)
            self.rewrite.replace(Span(*at.span.start, *at.operand_span(len(at.operands) - 1).end), last)
            return True
        spare = spare_sgpr(self._context, at.block, at.index, 64, "ballot", self._taken)
        if spare is None or at.opcode.is_terminator or at.is_phi:
            return False
        self.rewrite.insert_before(at, *self._scalar_pair(spare.name, spare.definition, low))
        self.rewrite.replace(at.span_of(source), spare.name)
        return True

    def _pair(self, result: Operand, definition: str, low: str) -> list[str]:
        if result.type:
            narrow, zero = self._fresh_halves()
            bank = _bank(self._context, result)
            return [
                f"{narrow}:{bank}(s32) = COPY {low}",
                f"{zero}:{bank}(s32) = G_CONSTANT i32 0",
                f"{definition} = G_MERGE_VALUES {narrow}(s32), {zero}(s32)",
            ]
        if result.physical or result.subregister or self._context.stage >= Stage.CONTROL_FLOW_LOWERED:
            first, second = self._words(result)
            is_whole = result.is_virtual and (result.is_undef or not result.subregister)
            kind = f":{result.class_name}" if result.class_name else ""
            move = "COPY" if is_vector(self._function, result) else "S_MOV_B32"
            return [
                f"{'undef ' if is_whole else ''}{first}{kind} = {move} {low}",
                f"{second} = {self._clearing(result)}",
            ]
        return self._scalar_pair(result.name, definition, low)

    def _scalar_pair(self, name: str, definition: str, low: str) -> list[str]:
        if name.startswith("$"):
            first, second = name[1:].split("_")
            return [f"${first} = S_MOV_B32 {low}", f"${second} = S_MOV_B32 0"]
        if self._context.stage >= Stage.CONTROL_FLOW_LOWERED:
            return [
                f"undef {definition.replace(':', '.sub0:')} = S_MOV_B32 {low}",
                f"{name}.sub1 = S_MOV_B32 0",
            ]
        narrow, zero = self._fresh_halves()
        return [
            f"{narrow}:sreg_32 = COPY {low}",
            f"{zero}:sreg_32 = S_MOV_B32 0",
            f"{definition} = REG_SEQUENCE {narrow}, %subreg.sub0, {zero}, %subreg.sub1",
        ]

    def _fresh_halves(self) -> list[str]:
        return [self._function.fresh_register(stem, self._taken) for stem in ("wave32", "zero")]

    def _words(self, pair: Operand) -> list[str]:
        if pair.physical:
            return [key for key, _ in pair.registers]
        return [f"{pair.name}.{index}" for index in (pair.subregister or "sub0_sub1").split("_")]

    def _clearing(self, result: Operand) -> str:
        return "V_MOV_B32_e32 0, implicit $exec" if is_vector(self._function, result) else "S_MOV_B32 0"

    def _zero(self) -> str | None:
        at = self._at
        if spare := spare_sgpr(self._context, at.block, at.index, 32, "zero", self._taken):
            self.rewrite.insert_before(at, f"{spare.definition} = S_MOV_B32 0")
        return spare.name if spare else None
