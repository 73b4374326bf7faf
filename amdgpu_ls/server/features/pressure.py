"""A lens with a machine function's peak register pressure."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from lsprotocol import types

from amdgpu_ls.ide.targets import may_be_amdgcn
from amdgpu_ls.server.arguments import function_of
from amdgpu_ls.server.lenses import Lens
from amdgpu_ls.server.server import Server
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.text.wording import counted
from amdgpu_ls.workspace.commands.explaining import register_peaks
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.documents.functions import own_functions

PRESSURE = "amdgpu-ls.pressure"


def register(server: Server) -> None:
    server.lens_sources.append(_lenses)

    @server.command(PRESSURE)
    def on_pressure(*arguments: Any) -> None:
        document, section = function_of(server, arguments)
        for peak in register_peaks(document, section)[:1]:
            server.show_document(document.name, types.Position(peak.line, 0))


def _lenses(document: Document, lines: range) -> Iterator[Lens]:
    for section in own_functions(document, lines) if may_be_amdgcn(document.configuration.target) else ():
        if not section.is_ir:
            title = partial(_title, document, section)
            yield Lens(section.start, PRESSURE, title, "Go to the peak of register pressure")


def _title(document: Document, section: Section) -> str:
    peaks = (
        f"{counted(registers, bank.value)} at line {line + 1}"
        for bank, registers, line in register_peaks(document, section)
    )
    return f"Peak pressure: {', '.join(peaks) or 'no register has a bank'}"
