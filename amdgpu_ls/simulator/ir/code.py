"""An IR function, decoded for running. A block is decoded when it is first reached."""

from dataclasses import dataclass
from functools import cache

from amdgpu_ls.analysis.uniformity.cycles import cycles_of
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.ir.function import IrBlock, IrFunction
from amdgpu_ls.model.ir.instruction import IrInstruction, Operand, ValueKind
from amdgpu_ls.simulator.constants import Constant
from amdgpu_ls.simulator.ir.evaluation import number_of, plain_value
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.promises import with_promises
from amdgpu_ls.simulator.ir.registry import Handler, handler_of
from amdgpu_ls.simulator.lanes.widths import widths_of
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.run import UnsupportedError
from amdgpu_ls.simulator.types import VOID, Type
from amdgpu_ls.simulator.values import Value

DEFINED_CALL = "call in the file"
"""The name of a call whose callee is run."""


@dataclass(slots=True)
class Step:
    instruction: IrInstruction
    op: Operation
    handler: Handler
    operands: tuple[str, ...]
    """Their keys among a frame's values: a local's name, or a constant's spelling."""
    may_stop_lanes: bool
    """After it, some lanes may have ended or be waiting."""
    is_convergent: bool
    is_kept: bool = True
    """Lanes that are off may still need what it gave them earlier."""
    dead: tuple[str, ...] = ()
    """The values that nothing reads after it."""


class Code:
    def __init__(self, program: Program, function: IrFunction) -> None:
        self.program, self.function = program, function
        self.cycles, self.widths = cycles_of(function), widths_of(program.context)
        self.irreducible_until = {
            block: cycle.end
            for cycle in self.cycles.all
            if not cycle.is_reducible
            for block in self.cycles.blocks(cycle)
        }
        """For a block in an irreducible cycle, where the outermost such ends."""
        self.literals: dict[str, Value] = {}
        self.expressions: dict[str, Constant] = {}
        """The constants whose values differ between runs."""
        self._numbers: dict[str, int | None] = {}
        self.steps = cache(self._steps)
        """Of a block, but for its phis."""
        self.copies = cache(self._copies)
        """The phis that an edge leads to, each with the key of what it takes."""
        self._used_afar = {
            operand.name
            for user in function.instructions
            for operand in user.operands
            if operand.kind is ValueKind.LOCAL
            and (
                user.opcode == "phi"
                or getattr(function.values.get(operand.name), "block", 0) is not user.block
            )
        }

    def _steps(self, block: IrBlock) -> list[Step]:
        if not block.instructions or not block.instructions[-1].is_terminator:
            raise UnsupportedError(f"the block `%{block.name}` has no terminator")
        steps = []
        for instruction in block.instructions:
            try:
                if instruction.opcode != "phi":
                    steps.append(self._step(instruction))
            except UnsupportedError as error:
                error.at = instruction
                raise
        self._find_lifetimes(steps)
        return steps

    def type_of(self, at: IrInstruction) -> Type:
        if at.opcode != "extractvalue":
            return self.program.image.type(at.type)
        type_ = self.program.image.type(at.operands[0].type)
        for index in at.form.indices:
            if not type_.is_aggregate or index >= type_.count:
                raise UnsupportedError(f"`{type_.text}` has no member {index}")
            type_ = type_.member(index)
        return type_

    def _find_lifetimes(self, steps: list[Step]) -> None:
        """Most values are read only before any lane can part from the others."""
        last_use = {key: index for index, step in enumerate(steps) for key in step.operands}
        next_stop = len(steps)
        for index, step in reversed(list(enumerate(steps))):
            next_stop = index if step.may_stop_lanes else next_stop
            name = step.instruction.name
            if name and name not in self._used_afar and (last := last_use.get(name, index)) <= next_stop:
                step.is_kept = False
                steps[last].dead += (name,)

    def _copies(self, source: IrBlock, target: IrBlock) -> list[tuple[IrInstruction, str]]:
        copies = []
        for phi in target.instructions:
            if phi.opcode != "phi":
                break
            given = next((value for value, label in phi.incoming if label.name == source.name), None)
            if given is None:
                raise UnsupportedError(f"`%{phi.name}` has no value for `%{source.name}`")
            copies.append((phi, self._key(given, self.program.image.type(phi.type))))
        return copies

    def _step(self, at: IrInstruction) -> Step:
        image, intrinsic = self.program.image, at.intrinsic
        operands = at.operands
        if at.callee and at.callee.name != "llvm.assume":  # any other bundle means nothing here
            is_indirect = at.callee.kind in (ValueKind.LOCAL, ValueKind.CONSTANT)
            operands = (*at.arguments, at.callee) if is_indirect else at.arguments
        types = tuple([image.type(operand.type or "ptr") for operand in operands])
        keys = tuple(map(self._key, operands, types))
        name, symbol = self._name_and_symbol(at)
        element = image.type(at.form.element_type) if at.form.element_type else VOID
        numbers = tuple(map(self._numbers.get, keys))
        op = Operation(name, self.type_of(at), types, self.program, at.flags, numbers, symbol, element, at)
        may_stop = intrinsic.has_side_effects or intrinsic.writes_memory if intrinsic else bool(at.callee)
        handler = with_promises(handler_of(name), op)
        return Step(at, op, handler, keys, may_stop, bool(intrinsic and intrinsic.is_convergent))

    def _name_and_symbol(self, at: IrInstruction) -> tuple[str, str]:
        symbol, image = at.callee_name, self.program.image
        if at.opcode != "call":
            return at.opcode, symbol
        if symbol.startswith("llvm."):
            return at.intrinsic.name if at.intrinsic else symbol, symbol
        if symbol and (aliasee := image.aliasee(symbol)) and aliasee.form == "global":
            symbol = aliasee.name
        return "asm" if at.asm else DEFINED_CALL if symbol and image.program(symbol) else "call", symbol

    def _key(self, operand: Operand, type_: Type) -> str:
        if operand.kind is ValueKind.LOCAL:
            defined = self.function.values.get(operand.name)
            is_spelt_otherwise = defined and defined.type and defined.type != operand.type
            if (
                defined
                and is_spelt_otherwise
                and operand.type
                and self.program.image.type(defined.type) is not type_
            ):
                raise UnsupportedError(f"`%{operand.name}` is no `{type_.text}`")
            return operand.name
        key = f'"{type_.text} {operand.text}' if type_ is not VOID else '"'  # no name has a quote
        if key not in self._numbers:
            constant = self.program.image.constant(type_, "none" if type_ is VOID else operand.text)
            self._numbers[key] = number_of(constant)
            if (value := plain_value(constant)) is None:
                self.expressions[key] = constant
            else:
                self.literals[key] = value
        return key


@analysis
def code_of(program: Program) -> Code:
    function = program.context.function
    if not isinstance(function, IrFunction):
        raise UnsupportedError(f"`@{program.name}` is not IR")
    if function.problems or function.has_damaged_header or not function.blocks:
        raise UnsupportedError("a line of it does not parse")
    return Code(program, function)
