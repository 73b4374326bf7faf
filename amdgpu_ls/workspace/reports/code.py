"""A machine function with the way from its instructions to the user's file and its source."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from amdgpu_ls.analysis.costs.spills import Spills, spills_in
from amdgpu_ls.analysis.costs.usage import Usage, usage_of
from amdgpu_ls.blocks import Instruction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.model.context import MachineContext, is_machine
from amdgpu_ls.model.debug_locations import SourceLocation, source_locations
from amdgpu_ls.readers.assembly.function import AsmFunction
from amdgpu_ls.readers.assembly.reader import kernel_metadata
from amdgpu_ls.syntax.mir.fields import number_at
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.reports.report import Mention, Place

_METADATA = ("vgpr_count", "agpr_count", "sgpr_count", "vgpr_spill_count", "sgpr_spill_count")


def source_of(document: Document, line: int) -> SourceLocation | None:
    """Inlined code counts at its call in the function's own source."""
    found = source_locations(document.source, document.module, line)
    return found[-1]._replace(column=0) if found else None


def place_in(document: Document, section: Section, at: Instruction) -> Place:
    line = section.file_line(at.line)
    return Place(document.written_line(line), source_of(document, line))


@dataclass
class Code:
    document: Document
    section: Section
    origin: Callable[[MachineInstr], Place] | None = None
    """For what LLVM made of the user's file."""
    _places: dict[MachineInstr, Place] = field(default_factory=dict)

    @cached_property
    def context(self) -> MachineContext:
        context = self.document.context(self.section)
        assert is_machine(context)
        return context

    @cached_property
    def spills(self) -> Spills:
        function, section = self.context.function, self.section
        comments: dict[int, str] | None = {} if self.usage.vgpr_spills == 0 else None
        if isinstance(function, AsmFunction) and function.surroundings.notes:
            comments = {
                line: section.lines[row].partition(";")[2] for line, row in enumerate(section.code.rows)
            }
        return spills_in(function, comments)

    @cached_property
    def usage(self) -> Usage:
        function = self.context.function
        if not isinstance(function, AsmFunction):
            return usage_of(function, {})
        around = function.surroundings
        metadata = kernel_metadata(around.file.kernel_list).get(function.name)
        listed = [(key, number_at(metadata, f".{key}")) for key in _METADATA]
        found = [*around.notes, *listed, *(around.descriptor or ()), *around.resources]
        return usage_of(function, {key: value for key, value in found if value is not None and value >= 0})

    def place(self, at: MachineInstr) -> Place:
        if at not in self._places:
            self._places[at] = self.origin(at) if self.origin else place_in(self.document, self.section, at)
        return self._places[at]

    def text(self, at: MachineInstr) -> str:
        start, end = at.source.extent
        is_assembly = isinstance(self.context.function, AsmFunction)
        return " ".join(self.context.function.lines[at.line][start:end].split()) if is_assembly else at.name

    def opcode(self, at: MachineInstr) -> str:
        return self.text(at).partition(" ")[0]

    def mention(self, at: MachineInstr) -> Mention:
        return Mention(self.text(at), self.place(at))
