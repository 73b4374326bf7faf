"""Runs a function, and shows its values on hover. docs/protocol.md describes the commands."""

import asyncio
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from secrets import token_hex
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.lane_values import describe_values
from amdgpu_ls.ide.prose import Paragraph
from amdgpu_ls.ide.targets import may_be_amdgcn
from amdgpu_ls.ide.trace import Trace
from amdgpu_ls.llvm.programs.failures import TroubleError
from amdgpu_ls.llvm.programs.process import Cancelled
from amdgpu_ls.server.arguments import function_of, place_of
from amdgpu_ls.server.lenses import Lens
from amdgpu_ls.server.markup import plain_message
from amdgpu_ls.server.progress import with_progress
from amdgpu_ls.server.publishing import lsp_diagnostic
from amdgpu_ls.server.server import Server
from amdgpu_ls.server.tasks import DocumentTasks
from amdgpu_ls.simulator.availability import NO_NUMPY, has_numpy
from amdgpu_ls.syntax.section import Language, Section
from amdgpu_ls.text.span import Span
from amdgpu_ls.workspace.commands.tracing import Tracing
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.documents.functions import is_own_function, own_functions
from amdgpu_ls.workspace.files.inputs_file import InputsFile

RUN, SET_INPUTS, HIDE_VALUES = "amdgpu-ls.run", "amdgpu-ls.setInputs", "amdgpu-ls.hideValues"

_ON_A_FAULT = "Run on these inputs, and show the values"
_PAUSE_SECONDS = 1.0
_POLL_SECONDS = 0.3


@dataclass
class _Shown:
    """The one function of a document whose values are shown. It is run again after edits."""

    name: str
    inputs: dict[str, Any]
    file: InputsFile | None = None
    trace: Trace | None = None
    trouble: str = ""
    state: tuple[int, int] | None = None
    """The document's version and epoch for which those two hold."""


def register(server: Server) -> None:
    values = _Values(server)
    server.on_changed.append(values.follow)
    server.on_closed.append(values.hide)
    server.lens_sources.append(values.lenses)
    server.leading_hover_sources.append(values.hover)
    server.action_sources.append(partial(_actions, server))

    @server.command(RUN)
    async def on_run(*arguments: Any) -> dict[str, Any] | None:
        document, section = function_of(server, arguments)
        if not isinstance(inputs := arguments[0].get("inputs"), dict | None):
            raise JsonRpcInvalidParams("`inputs` is an object from arguments and registers to their values")
        trace = await values.show(document, section, inputs)
        return trace and {"inputs": trace.inputs, "stop": trace.stop or None}

    @server.command(SET_INPUTS)
    async def on_set_inputs(*arguments: Any) -> dict[str, str] | None:
        return await values.open_inputs(*function_of(server, arguments))

    @server.command(HIDE_VALUES)
    def on_hide(*arguments: Any) -> None:
        values.hide(place_of(server, arguments)[0])
        server.refresh_lenses()


def _actions(server: Server, document: Document, span: Span) -> Iterator[types.CodeAction]:
    for fault in document.diagnostics_on(span):
        if fault.inputs:
            argument = {"uri": document.name, "line": fault.span.line, "inputs": json.loads(fault.inputs)}
            command = types.Command(_ON_A_FAULT, RUN, arguments=[argument])
            concerns = [lsp_diagnostic(server, document, fault)]
            yield types.CodeAction(_ON_A_FAULT, "refactor.run", concerns, command=command)


def _state(document: Document) -> tuple[int, int]:
    return document.version, document.epoch


class _Values:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._shown: dict[str, _Shown] = {}
        self._runs, self._polls = DocumentTasks(), DocumentTasks()

    def lenses(self, document: Document, lines: range) -> Iterator[Lens]:
        if document.source.language is Language.DUMP or not may_be_amdgcn(document.configuration.target):
            return
        for section in own_functions(document, lines):
            shown = self._of(document, section)
            title = _title(document, section, shown) if shown else "Simulate"
            yield Lens(section.start, RUN, title, "Simulate this function, and show its values on hover")
            if shown:
                yield Lens(section.start, SET_INPUTS, "Set inputs", "Set the inputs of the run")
                yield Lens(section.start, HIDE_VALUES, "Hide values", "Hide the values of the run")

    def hover(self, document: Document, cursor: Cursor) -> list[Paragraph]:
        shown = self._of(document, cursor.section)
        is_current = (
            shown and shown.state == _state(document) and not (shown.file and shown.file.has_changed())
        )
        return describe_values(cursor, shown.trace) if shown and shown.trace and is_current else []

    async def show(self, document: Document, section: Section, inputs: dict[str, Any] | None) -> Trace | None:
        """With no inputs, on the last ones. None once the user has been told why there is nothing to show."""
        server = self._server
        if document.source.language is Language.DUMP or not is_own_function(document, section):
            server.warn("a dump cannot be run, and neither can the IR in a file of MIR")
            return None
        if not has_numpy():
            if server.client_understands("needsNumpy"):
                server.protocol.notify("amdgpu-ls/needsNumpy", {})
            else:
                server.warn(f"the function was not run, as {NO_NUMPY}")
            return None
        if not (shown := self._of(document, section)):
            self.hide(document)
            shown = self._shown[document.name] = _Shown(section.name, {})
        if inputs is not None:
            shown.inputs = inputs
            if shown.file:
                shown.file.write(inputs)
        await asyncio.wait([self._runs.start(document, self._run(document, shown))])
        if shown.trouble and shown.state == _state(document):
            server.warn(shown.trouble)
        return shown.trace if shown.state == _state(document) else None

    async def open_inputs(self, document: Document, section: Section) -> dict[str, str] | None:
        server, shown = self._server, self._of(document, section)
        if not shown or not (shown.file or shown.state == _state(document)):
            await self.show(document, section, None)
        if not (shown := self._of(document, section)):
            return None
        if not shown.file:
            shown.file = InputsFile(server.viewer.folder / token_hex(4), shown.name)
            shown.file.write(shown.trace.inputs if shown.trace else shown.inputs)
            self._polls.start(document, self._poll(document, shown, shown.file))
        uri = shown.file.path.as_uri()
        if server.client_understands("showInputs"):
            server.protocol.notify("amdgpu-ls/showInputs", {"uri": uri, "source": document.name})
        else:
            server.show_document(uri)
        return {"uri": uri}

    def follow(self, document: Document) -> None:
        if (shown := self._shown.get(document.name)) and shown.state != _state(document):
            self._runs.start(document, self._run(document, shown, _PAUSE_SECONDS))

    def hide(self, document: Document) -> None:
        self._shown.pop(document.name, None)
        self._runs.cancel(document)
        self._polls.cancel(document)

    def _of(self, document: Document, section: Section) -> _Shown | None:
        shown = self._shown.get(document.name)
        return shown if shown and shown.name == section.name and is_own_function(document, section) else None

    async def _poll(self, document: Document, shown: _Shown, file: InputsFile) -> None:
        """An editor tells a server nothing of a file that it does not serve."""
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            if file.has_changed():
                await asyncio.wait([self._runs.start(document, self._run(document, shown))])

    async def _run(self, document: Document, shown: _Shown, pause: float = 0) -> None:
        shown.state = None
        await asyncio.sleep(pause)
        self._server.refresh_lenses()
        state, trace, trouble = _state(document), None, ""
        try:
            shown.inputs = shown.file.read() if shown.file else shown.inputs
            if all(each.name != shown.name for each in own_functions(document)):
                return
            tracing = Tracing.of(document, shown.name)
            work = partial(tracing.run, shown.inputs)
            trace = await with_progress(self._server, f"Running {shown.name}", work, tracing.cancellation)
        except TroubleError as error:
            trouble = str(error)
        except Cancelled:
            trouble = "the run was cancelled"
        shown.state, shown.trace, shown.trouble = state, trace, trouble
        self._server.refresh_lenses()


def _title(document: Document, section: Section, shown: _Shown) -> str:
    if shown.state != _state(document):
        return "Running…"
    if not (trace := shown.trace):
        return plain_message(f"Not run: {shown.trouble}")
    if not trace.stop:
        return "Ran: hover over a value"
    where = "" if trace.stop_line is None else f" at line {section.file_line(trace.stop_line) + 1}"
    return plain_message(f"Stopped{where}: {trace.stop}")
