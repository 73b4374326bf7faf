"""What a function costs, as lenses and hovers. One that was clicked once is reported on again after edits."""

import asyncio
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from amdgpu_ls.ide.prose import Paragraph
from amdgpu_ls.ide.targets import may_be_amdgcn
from amdgpu_ls.llvm.programs.discovery import NONE
from amdgpu_ls.llvm.programs.failures import WrongUseError
from amdgpu_ls.llvm.programs.process import Cancellation, Cancelled
from amdgpu_ls.server.arguments import function_of
from amdgpu_ls.server.lenses import Lens
from amdgpu_ls.server.progress import with_progress
from amdgpu_ls.server.server import Server
from amdgpu_ls.server.tasks import DocumentTasks
from amdgpu_ls.server.uris import path_of
from amdgpu_ls.syntax.section import Language, Section
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.documents.functions import own_functions
from amdgpu_ls.workspace.previews.view import View
from amdgpu_ls.workspace.reports.editor import detached, hover_at, report_at_label, title_of, titles_in
from amdgpu_ls.workspace.reports.report import Failure, Report
from amdgpu_ls.workspace.reports.reporting import as_written
from amdgpu_ls.workspace.reports.wording import report_lines

RESOURCES = "amdgpu-ls.resources"
REPORT = "amdgpu-ls.report"

_ASK = "Compile for registers and occupancy"
_EXPLAIN = "Show the loops, and what limits occupancy"
_SHOW = "Show the report on this function"
_STALE = "Registers and occupancy: compiling…"
_PAUSE_SECONDS = 1.0
_MOST_FOLLOWED = 12


class _Known(NamedTuple):
    report: Report | Failure
    code: tuple[str, ...]
    epoch: int
    version: int
    """Its lines are those of this version."""


def register(server: Server) -> None:
    reports = _Reports(server)
    server.on_changed.append(reports.follow)
    server.on_closed.append(reports.close)
    server.lens_sources.append(reports.lenses)
    server.hover_sources.append(reports.hover)

    @server.command(RESOURCES)
    async def on_resources(*arguments: Any) -> str | None:
        report = await reports.make(*function_of(server, arguments))
        return title_of(report) if report else None

    @server.command(REPORT)
    async def on_report(*arguments: Any) -> dict[str, str] | None:
        document, section = function_of(server, arguments)
        if not (report := reports.current(document, section) or await reports.make(document, section)):
            return None
        view = View(
            "report", ".txt", "".join(f"{line}\n" for line in (report.function, *report_lines(report)))
        )
        return {
            "uri": server.viewer.show(
                (REPORT, document.name, section.name), section.name, view, document.name
            ).uri
        }


class _Reports:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._known: dict[str, dict[str, _Known]] = {}
        self._tasks = DocumentTasks()

    def lenses(self, document: Document, lines: range) -> Iterator[Lens]:
        if not may_be_amdgcn(document.configuration.target):
            return
        for section in own_functions(document, lines):
            if document.source.language is Language.ASM:
                yield Lens(
                    section.start, RESOURCES, partial(self._written_title, document, section), _EXPLAIN
                )
            elif _compiles(document):
                yield Lens(section.start, RESOURCES, self._title(document, section), _ASK)
            if isinstance(report := self.current(document, section), Report):
                yield from (
                    Lens(line, REPORT, title, _SHOW) for line, title in titles_in(report) if line in lines
                )

    def hover(self, document: Document, line: int) -> list[Paragraph]:
        section = document.source.section_at(line)
        report = self.current(document, section) or report_at_label(document, section, line)
        return hover_at(report, line) if isinstance(report, Report) else []

    def current(self, document: Document, section: Section) -> Report | Failure | None:
        known = self._known.get(document.name, {}).get(section.name)
        return (
            known.report
            if known and (known.version, known.epoch) == (document.version, document.epoch)
            else None
        )

    async def make(self, document: Document, section: Section) -> Report | Failure | None:
        if document.source.language is Language.DUMP:
            self._server.warn("LLVM cannot compile a dump")
            return None
        epoch, version, cancellation = document.epoch, document.version, Cancellation()
        title = f"{'Measuring' if document.source.language is Language.ASM else 'Compiling'} {section.name}"
        try:
            report = await with_progress(
                self._server,
                title,
                detached(document, path_of(document.name), section, cancellation),
                cancellation,
            )
        except WrongUseError as error:
            self._server.warn(str(error))
            report = None
        except Cancelled:
            report = None
        if self._server.documents.get(document.name) is not document:  # closed in the meantime
            return report
        known = self._known.setdefault(document.name, {})
        known.pop(section.name, None)
        if report:
            known[section.name] = _Known(report, section.code.lines, epoch, version)
        for name in list(known)[:-_MOST_FOLLOWED]:
            del known[name]
        self._server.refresh_lenses()
        if (epoch, version) != (document.epoch, document.version):  # it was made of what no longer holds
            self.follow(document)
        return report

    def follow(self, document: Document) -> None:
        self._tasks.cancel(document)
        if self._known.get(document.name) and (
            _compiles(document) or document.source.language is Language.ASM
        ):
            self._tasks.start(document, self._renew(document))

    def close(self, document: Document) -> None:
        self._known.pop(document.name, None)
        self.follow(document)

    async def _renew(self, document: Document) -> None:
        """A callee may have changed too. What LLVM has seen before, it is not given again."""
        await asyncio.sleep(_PAUSE_SECONDS)
        for section in own_functions(document):
            if section.name in self._known.get(document.name, ()):
                await self.make(document, section)

    def _written_title(self, document: Document, section: Section) -> str:
        """Macros are expanded only on a click."""
        return title_of(self.current(document, section) or as_written(document, section))

    def _title(self, document: Document, section: Section) -> str:
        known = self._known.get(document.name, {}).get(section.name)
        if known is None:
            return _ASK
        return (
            title_of(known.report)
            if (known.code, known.epoch) == (section.code.lines, document.epoch)
            else _STALE
        )


def _compiles(document: Document) -> bool:
    return document.settings.llvm != NONE and document.source.language in (Language.IR, Language.MIR)
