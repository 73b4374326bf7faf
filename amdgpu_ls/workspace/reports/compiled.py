"""LLVM's code for a file of IR or MIR, tied to the file's lines.

The figures come from a plain compile. As debug locations may change the code, a second compile, in which
each instruction has its own line as its location, says only where things come from.
"""

import re
from collections.abc import Mapping
from functools import cache, cached_property

from amdgpu_ls.analysis.changes.matching import Matching
from amdgpu_ls.analysis.costs.usage import Usage
from amdgpu_ls.audit.locations import LocationTable, counterparts, located, own_line
from amdgpu_ls.llvm.codegen.resources import REMARKS_FLAG, spill_counts
from amdgpu_ls.llvm.codegen.transforms import Output
from amdgpu_ls.llvm.inputs.excerpt import Excerpt
from amdgpu_ls.llvm.inputs.snapshot import Part
from amdgpu_ls.llvm.programs.failures import TransformError
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.model.configuration import target_for
from amdgpu_ls.model.stage import Stage
from amdgpu_ls.syntax.section import Language, Section
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.documents.functions import own_functions
from amdgpu_ls.workspace.files.reading import document_class
from amdgpu_ls.workspace.previews.compilation import Compilation
from amdgpu_ls.workspace.reports.code import Code, place_in, source_of
from amdgpu_ls.workspace.reports.report import Place
from amdgpu_ls.workspace.settings import Settings

_LOC = re.compile(r"\s*\.loc\s+\d+\s+(\d+)\s+(\d+)(.*)")
_BEFORE_ALLOCATION = "-stop-after=machine-scheduler"


class Compiled:
    """Raises `TransformError` and `Cancelled`."""

    def __init__(self, document: Document, compilation: Compilation) -> None:
        self._document, self._compilation = document, compilation
        self._output = self._run(compilation.excerpt, REMARKS_FLAG)
        self._read = cache(self._functions_in)

    def final(self, section: Section) -> Code | None:
        """None for a function that LLVM drops."""
        if code := self._code(self._output.text, Language.ASM, section):
            lines = cache(lambda: self._lines(section, code.context.function))
            code.origin = lambda at: self._place(lines().get(at), code, at)
        return code

    def usage(self, section: Section, code: Code) -> Usage:
        usage = code.usage
        if self._compilation.stage >= Stage.ALLOCATED:  # LLVM counts spills as it makes them
            return usage._replace(vgpr_spills=None, sgpr_spills=None)
        counts = self._spill_counts.get(section.name)
        return usage._replace(vgpr_spills=counts[0], sgpr_spills=counts[1]) if counts else usage

    def unallocated(self, section: Section) -> Code | None:
        """Of IR, with lines. None where LLVM cannot stop there, as at -O0."""
        if not (code := self._code(self._scheduled, Language.MIR, section)):
            return None
        table, lines = self._locations, code.context.function.lines
        code.origin = lambda at: self._place(
            own_line(Part(section, section.start), table.comment_for(lines[at.line]))
        )
        return code

    @cached_property
    def _spill_counts(self) -> Mapping[str, tuple[int, int]]:
        return spill_counts(self._output.printed)

    @cached_property
    def _with_lines(self) -> str:
        return self._attempt()

    @cached_property
    def _scheduled(self) -> str:
        return "" if self._compilation.llvm.is_embedded else self._attempt(_BEFORE_ALLOCATION)

    @cached_property
    def _locations(self) -> LocationTable:
        return LocationTable(self._scheduled)

    def _attempt(self, *flags: str) -> str:
        if self._document.source.language is not Language.IR:
            return ""
        try:
            return self._run(located(self._compilation.excerpt, in_assembly=True), *flags).text
        except TransformError:
            return ""

    def _run(self, excerpt: Excerpt, *own: str) -> Output:
        compilation = self._compilation
        key = own, None if REMARKS_FLAG in own else hash(excerpt.text)
        return compilation.kept(
            key, lambda: compilation.transformer.assembly(excerpt, compilation.stage, *own)
        )

    def _functions_in(self, text: str, language: Language, cpu: str, mattr: str) -> dict[str, Code]:
        document = document_class(language)("", text, language, Settings(llvm="none", mcpu=cpu, mattr=mattr))
        return {each.name: Code(document, each) for each in own_functions(document)}

    def _code(self, text: str, language: Language, section: Section) -> Code | None:
        target = target_for(
            self._compilation.configuration, self._document.module.function_attributes(section.name)
        )
        found = (
            self._read(text, language, target.cpu or "" if target.processor else "", target.mattr)
            if text
            else {}
        )
        return found.get(section.name) or found.get(f".L{section.name}")

    def _place(self, line: int | None, code: Code | None = None, at: MachineInstr | None = None) -> Place:
        """The assembly's own `.loc` is surer than a line that was found by likeness."""
        stated = place_in(code.document, code.section, at).source if code and at else None
        is_exact = self._document.source.language is Language.IR
        found = None if line is None else source_of(self._document, line)
        return Place(line, found or stated if is_exact else stated or found)

    def _lines(self, section: Section, function: MachineFunction) -> Mapping[MachineInstr, int]:
        own = self._document.context(section).function
        if isinstance(own, MachineFunction):
            return {
                after: section.file_line(each.line) for after, each in Matching(own, function).earlier.items()
            }
        if not (twin := self._code(self._with_lines, Language.ASM, section)):
            return {}
        pairs, lines = counterparts(function, twin.context.function), _lines_by_row(section, twin.section)
        rows = twin.section.code.rows
        return {each: line for each, same in pairs.items() if (line := lines[rows[same.line]]) is not None}


def _lines_by_row(section: Section, assembly: Section) -> list[int | None]:
    lines: list[int | None] = []
    line = None
    for text in assembly.lines:
        if found := _LOC.match(text):
            line = own_line(Part(section, section.start), f":{found[1]}:{found[2]} {found[3]}")
        lines.append(line)
    return lines
