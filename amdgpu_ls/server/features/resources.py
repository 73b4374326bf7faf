"""Lenses with what a function costs: its compiled resources, and for MIR its peak register pressure."""

import asyncio
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from lsprotocol import types

from amdgpu_ls.ide.targets import may_be_amdgcn
from amdgpu_ls.llvm.codegen.transforms import WrongUseError
from amdgpu_ls.llvm.programs.discovery import NONE
from amdgpu_ls.llvm.programs.process import Cancelled
from amdgpu_ls.server.arguments import function_of
from amdgpu_ls.server.lenses import Lens
from amdgpu_ls.server.progress import compiling
from amdgpu_ls.server.server import Server
from amdgpu_ls.server.tasks import DocumentTasks
from amdgpu_ls.syntax.section import Language, Section
from amdgpu_ls.text.wording import counted
from amdgpu_ls.workspace.commands.explaining import register_peaks
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.documents.functions import own_functions
from amdgpu_ls.workspace.previews.compilation import Compilation
from amdgpu_ls.workspace.previews.resources import resources_of

RESOURCES = "amdgpu-ls.resources"
PRESSURE = "amdgpu-ls.pressure"

_ASK = "Compile for registers and occupancy"
_STALE = "Registers and occupancy: compiling…"
_COMPILED = (Language.IR, Language.MIR)
_PAUSE_SECONDS = 1.0
_MOST_FOLLOWED = 12


class _Figures(NamedTuple):
    """A function that was clicked once is compiled again after edits."""

    title: str
    code: tuple[str, ...]
    epoch: int


def register(server: Server) -> None:
    resources = _Resources(server)
    server.on_changed.append(resources.follow)
    server.on_closed.append(resources.close)
    server.lens_sources.append(resources.lenses)

    @server.command(RESOURCES)
    async def on_resources(*arguments: Any) -> str | None:
        document, section = function_of(server, arguments)
        if document.source.language not in _COMPILED:
            server.warn("LLVM cannot compile a dump, or assembly")
            return None
        return await resources.compile(document, section)

    @server.command(PRESSURE)
    def on_pressure(*arguments: Any) -> None:
        document, section = function_of(server, arguments)
        for peak in register_peaks(document, section)[:1]:
            server.show_document(document.name, types.Position(peak.line, 0))


class _Resources:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._figures: dict[str, dict[str, _Figures]] = {}
        self._tasks = DocumentTasks()

    def lenses(self, document: Document, lines: range) -> Iterator[Lens]:
        if not may_be_amdgcn(document.configuration.target):
            return
        compiles = document.settings.llvm != NONE and document.source.language in _COMPILED
        for section in own_functions(document, lines):
            if compiles:
                yield Lens(section.start, RESOURCES, self._title(document, section), _ASK)
            if not section.is_ir:
                title = partial(_pressure_title, document, section)
                yield Lens(section.start, PRESSURE, title, "Go to the peak of register pressure")

    async def compile(self, document: Document, section: Section) -> str | None:
        epoch = document.epoch
        try:
            title = await compiling(self._server, Compilation.of(document, section.name), resources_of)
        except WrongUseError as error:
            self._server.warn(str(error))
            title = None
        except Cancelled:
            title = None
        if self._server.documents.get(document.name) is not document:  # closed in the meantime
            return title
        figures = self._figures.setdefault(document.name, {})
        figures.pop(section.name, None)
        if title:
            figures[section.name] = _Figures(title, section.code.lines, epoch)
        for name in list(figures)[:-_MOST_FOLLOWED]:
            del figures[name]
        self._server.refresh_lenses()
        if epoch != document.epoch:  # it was compiled with what no longer holds
            self.follow(document)
        return title

    def follow(self, document: Document) -> None:
        self._tasks.cancel(document)
        if self._figures.get(document.name) and document.settings.llvm != NONE:
            self._tasks.start(document, self._recompile(document))

    def close(self, document: Document) -> None:
        self._figures.pop(document.name, None)
        self.follow(document)

    async def _recompile(self, document: Document) -> None:
        """A callee may have changed too. What LLVM has seen before costs nothing."""
        await asyncio.sleep(_PAUSE_SECONDS)
        for section in own_functions(document):
            if section.name in self._figures.get(document.name, ()):
                await self.compile(document, section)

    def _title(self, document: Document, section: Section) -> str:
        known = self._figures.get(document.name, {}).get(section.name)
        if known is None:
            return _ASK
        return known.title if (known.code, known.epoch) == (section.code.lines, document.epoch) else _STALE


def _pressure_title(document: Document, section: Section) -> str:
    peaks = (
        f"{counted(registers, bank.value)} at line {line + 1}"
        for bank, registers, line in register_peaks(document, section)
    )
    return f"Peak pressure: {', '.join(peaks) or 'no register has a bank'}"
