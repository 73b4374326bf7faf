"""Checks assembly as llvm-mc expands it, and puts the findings on the lines that were written."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from amdgpu_ls.llvm.assembler.expansion import AssemblerError, Origin
from amdgpu_ls.llvm.assembler.includes import SourceLine
from amdgpu_ls.llvm.assembler.tools import UnavailableError
from amdgpu_ls.llvm.programs.process import Cancellation
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Basis, Fix, Related, Safety
from amdgpu_ls.rules.not_checked import is_gap, not_checked
from amdgpu_ls.rules.syntax import assembler_error, unread
from amdgpu_ls.syntax.asm.lines import statement_on
from amdgpu_ls.text.span import Edit, Span
from amdgpu_ls.workspace.background.waiting import run_jobs_without_llvm
from amdgpu_ls.workspace.documents.assembly_document import AssemblyDocument, ExpandedCheck
from amdgpu_ls.workspace.documents.expanded_document import ExpandedDocument, ExpansionRequest, expanded

_NOT_EXPANDED = (
    "macros, repeats, conditions and includes, and the waits and hazards across them, are not checked"
)
_MOST_ERRORS = 50
_WAIT_OR_NOP = re.compile(r"s_(?:wait\w*|nop)\s[^\\]*", re.IGNORECASE)

Found = tuple[Diagnostic, list[Edit]]
"""In lines of the file, with the edits of its fix."""


def check_expanded(request: ExpansionRequest, cancellation: Cancellation) -> tuple[list[Found], bool]:
    """And whether all the code was checked. It may run on any thread."""
    try:
        document = expanded(request, cancellation)
    except UnavailableError as error:
        line = next((n for n, text in enumerate(request.lines) if text.lstrip().startswith(".")), 0)
        return [
            (not_checked(Span.on_line(line, 0, len(request.lines[line])), f"{_NOT_EXPANDED}: {error}"), [])
        ], False
    refusals = {(each.at.main_line, each.message): each for each in document.errors}.values()
    found: list[Found] = [(_refusal(each, request.lines), []) for each in list(refusals)[:_MOST_ERRORS]]
    if any(each.is_of_instruction for each in document.errors):
        return found, False
    while not document.is_checked:
        cancellation.check()
        document.check_next()
    run_jobs_without_llvm(document, cancellation)
    moved = map(_Mover(document, request.lines).moved, document.diagnostics())
    return found + list({(each.span, each.message): (each, edits) for each, edits in moved}.values()), True


def record(document: AssemblyDocument, found: Sequence[Found], is_whole: bool) -> None:
    placed = []
    for diagnostic, edits in found:
        section, rewrite = document.source.section_at(diagnostic.span.line), Rewrite()
        for span, text in edits:
            rewrite.replace_anywhere(span.shifted(-section.start), text)
        fix = diagnostic.fix and diagnostic.fix._replace(rewrite=rewrite)
        placed.append(diagnostic._replace(section=section, fix=fix))
    document.expanded = ExpandedCheck(placed, is_whole)


def _refusal(error: AssemblerError, lines: Sequence[str]) -> Diagnostic:
    span = _span_of(error.at, lines)
    is_as_written = not error.at.file and error.statement == statement_on(error.at.text, 0).text
    detail = "" if is_as_written else f"\nIt is in `{error.statement}`{_in_file(error.at)}."
    if not error.is_of_instruction:
        return not_checked(span, f"a directive is not checked: llvm-mc says `{error.message}`{detail}")
    return assembler_error(span, error.message + detail)


def _span_of(at: SourceLine, lines: Sequence[str]) -> Span:
    statement = statement_on(lines[at.main_line] if at.file else at.text, 0)
    start = statement.column if statement.text else 0
    return Span.on_line(at.main_line, start, statement.column + len(statement.text))


def _in_file(at: SourceLine) -> str:
    return f", from line {at.line + 1} of `{at.file}`" if at.file else ""


class _Mover:
    def __init__(self, document: ExpandedDocument, lines: Sequence[str]) -> None:
        self._document, self._lines = document, lines
        self._times_assembled = Counter(each.written for each in document.origins)

    def moved(self, found: Diagnostic) -> Found:
        origin, message = self._document.origins[found.span.line], found.message
        if found.basis is Basis.GRAMMAR:  # llvm-mc has read it
            found = unread(found.span, message)
        elif (origin.written != origin.used_at or origin.written.file) and not is_gap(found):
            message += f"\nThe instruction is `{self._text(found.span.line)}`{_in_file(origin.written)}."
            found = found._replace(message=message)
        related = [each for span, why in found.related for each in self._notes(span.line, why)]
        if origin.written != origin.used_at and not origin.written.file:
            related.append(
                Related(_span_of(origin.written, self._lines), "it comes from this line of a macro")
            )
        edits = self._edits(found) if found.fix and found.fix.safety is Safety.SAFE else []
        fix = Fix(found.fix.title, Rewrite(), Safety.SAFE) if found.fix and edits else None
        span = _span_of(origin.used_at, self._lines)
        return found._replace(span=span, related=tuple(related), fix=fix, basis=found.basis).detached(), edits

    def _notes(self, line: int, why: str) -> Iterator[Related]:
        written, used_at = self._document.origins[line]
        detail = (
            "" if written == used_at and not written.file else f": `{self._text(line)}`{_in_file(written)}"
        )
        yield Related(_span_of(used_at, self._lines), why + detail)

    def _text(self, line: int) -> str:
        return self._document.buffer.lines[line].partition("//")[0].strip()

    def _edits(self, found: Diagnostic) -> list[Edit]:
        """None unless each has a place in this file. A wait or a nop harms no other use of a macro."""
        edits = []
        for span, text in found.fix_edits():
            origin = self._document.origins[span.line]
            if span.start == span.end and not span.column:
                edit = self._insertion(self._place_above(span.line, origin), text)
            else:
                new = self._document.buffer.lines[span.line][: span.column] + text
                edit = self._replacement(origin, new.partition("//")[0].strip())
            if edit is None:
                return []
            edits.append(edit)
        return list(dict.fromkeys(edits))

    def _place_above(self, line: int, origin: Origin) -> SourceLine:
        """Above the use of a macro, if this is the first thing in it."""
        is_first = self._document.origins[line - 1].used_at is not origin.used_at
        return origin.used_at if is_first else origin.written

    def _insertion(self, at: SourceLine, text: str) -> Edit | None:
        statement = statement_on(at.text, 0)
        if at.file or not statement.text:
            return None
        indent = "\t" if statement.labels else re.split(r"\S", self._lines[at.line])[0]
        new = "".join(f"{each.strip()}\n{indent}" for each in text.splitlines())
        return Edit(Span.on_line(at.line, statement.column, statement.column), new)

    def _replacement(self, origin: Origin, new: str) -> Edit | None:
        """A line that is assembled more than once may have other counts each time, so it stays."""
        at, statement = origin.written, statement_on(origin.written.text, 0)
        if not _WAIT_OR_NOP.fullmatch(new) or at.file:
            return None
        if self._times_assembled[at] == 1 and _WAIT_OR_NOP.fullmatch(statement.text):
            return Edit(_span_of(at, self._lines), new)
        return self._insertion(at, new)
