"""A place in a file, with what is known about it."""

from dataclasses import dataclass
from functools import cached_property

from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.model.context import AnyContext, is_ir, is_mir
from amdgpu_ls.model.ir.function import IrFunction
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.model.module import Module
from amdgpu_ls.readers.mir.function import MirFunction
from amdgpu_ls.syntax.section import Language, Section
from amdgpu_ls.syntax.source import Source
from amdgpu_ls.text.span import Position


@dataclass(eq=False, repr=False)
class Cursor:
    source: Source
    module: Module
    configuration: Configuration
    section: Section
    position: Position
    """In the file."""
    context: AnyContext | None
    """None outside functions."""

    @property
    def line_text(self) -> str:
        return self.source.buffer.lines[self.position.line]

    @property
    def is_in_assembly(self) -> bool:
        return self.source.language is Language.ASM

    @property
    def function(self) -> IrFunction | MirFunction | None:
        context = self.context
        return context.function if context and (is_mir(context) or is_ir(context)) else None

    @property
    def instruction(self) -> IrInstruction | MachineInstr | None:
        """That of the cursor's line, also from its comment. In IR a line may hold several."""
        if not self.context or not (position := self.section.to_code(self.position)):
            return None
        function = self.context.function
        on_line = function.instructions_in(range(position.line, position.line + 1))
        under = (each for each in on_line if position <= each.span.end)
        return next(under, None) or function.instruction_at(position.line)

    @property
    def code_above(self) -> range:
        """The section's code lines above the cursor's line."""
        return self.section.code_lines_in(range(self.section.start, self.position.line))

    @cached_property
    def in_code(self) -> Position | None:
        """The position in the section's code lines. None in a comment or on a blank line."""
        position = self.section.to_code(self.position)
        return (
            position if position and position.column <= len(self.section.code.lines[position.line]) else None
        )
