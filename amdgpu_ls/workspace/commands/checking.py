"""Checking whole files, on all cores."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from amdgpu_ls.model.debug_locations import SourceLocation
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.not_checked import not_checked
from amdgpu_ls.text.span import Span
from amdgpu_ls.workspace.background.with_llvm import check_with_llvm
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.documents.limits import within_limit
from amdgpu_ls.workspace.documents.original_source import source_notes
from amdgpu_ls.workspace.files.reading import InputError, NotCheckedError, load
from amdgpu_ls.workspace.files.workers import Input, for_each
from amdgpu_ls.workspace.settings import Settings


class FileReport(NamedTuple):
    name: str
    items: list[Diagnostic]
    lines: dict[int, str]
    """The text of each line on which an item or its related place starts."""
    error: str = ""
    """Why the file was not checked."""
    sources: Mapping[Span, list[tuple[SourceLocation, str]]] = {}
    """The original source of the items that have a debug location, by their span."""


def check_files(inputs: Sequence[Input], settings: Settings) -> Iterator[FileReport]:
    """The reports come in the order of the inputs."""
    return for_each(partial(check_file, settings=settings), inputs, _unchecked)


def _unchecked(given: Input, reason: str) -> FileReport:
    return FileReport(given.name, [], {}, reason)


def check_file(given: Input, settings: Settings) -> FileReport:
    try:
        document = load(given.name, given.read(), settings, every_configuration=True)
    except NotCheckedError as error:
        gap = not_checked(Span(0, 0, 0, 0), f"this file is not checked: {error}")
        return FileReport(given.name, [] if gap.code in settings.ignore else [gap], {0: ""})
    except InputError as error:
        return _unchecked(given, str(error))
    check_with_llvm(document)
    return report_of(document)


def report_of(document: Document) -> FileReport:
    items = [each.detached() for each in within_limit(document.diagnostics())]
    sources = {item.span: notes for item in items if (notes := source_notes(document, item))}
    return FileReport(document.name, items, lines_of(document, items), sources=sources)


def lines_of(document: Document, items: Sequence[Diagnostic]) -> dict[int, str]:
    shown = {span.line for item in items for span in (item.span, *(other.span for other in item.related))}
    return {line: document.buffer.lines[line] for line in shown}
