"""`amdgpu-ls reduce`."""

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import click

from amdgpu_ls.cli.inputs import UnreadableInput, open_document
from amdgpu_ls.cli.options import code_options, settings_options
from amdgpu_ls.cli.terminal import note, tell, write
from amdgpu_ls.llvm.programs.failures import TransformError, TroubleError
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.workspace.background.with_llvm import check_with_llvm, required_llvm
from amdgpu_ls.workspace.commands.blaming import Inquiry, verified
from amdgpu_ls.workspace.commands.reducing import Progress, Request, described, is_reducible
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.settings import Settings

_INTERRUPTED = 130
_SECONDS_TO_A_LINE = 5


@click.command("reduce")
@click.argument("path", metavar="FILE")
@click.option("--function", metavar="NAME", help="Take the finding in this function.")
@click.option("--line", type=click.IntRange(1), metavar="N", help="Take the finding on this line.")
@click.option("--seconds", type=click.FloatRange(0), metavar="N", help="Stop after about so long.")
@code_options
@settings_options
def command(
    path: str, function: str | None, line: int | None, seconds: float | None, settings: Settings
) -> None:
    """Shrink a file while the same finding and pass stay.

    It takes the first finding, and LLVM's faults before the file's own. Ctrl-C prints the smallest so far.
    """
    document = open_document(path, replace(settings, audit=False), every_configuration=True)
    if document.source.language not in (Language.IR, Language.MIR):
        raise UnreadableInput(f"{path}: only IR and MIR can be reduced")
    terminal = _Terminal()
    try:
        required_llvm(document.settings.llvm, document.source.language)
        finding = _chosen(document, function, line)
        with terminal.catching_signals():
            reduced = Request.of(document, finding).run(terminal, seconds)
    except (TransformError, TroubleError) as error:
        raise UnreadableInput(f"{path}: {error}") from error
    finally:
        terminal.end_line()
    write(reduced.file.text)
    tell(f"{'Reduced to' if reduced.is_finished else 'Stopped at'} {described(reduced.progress)}.")
    sys.exit(_INTERRUPTED * terminal.is_stopped())


def _chosen(document: Document, function: str | None, line: int | None) -> Diagnostic:
    check_with_llvm(document)
    names, obstacles = verified(document)
    if function and function not in {each.name for each in document.source.functions()}:
        raise UnreadableInput(f"{document.name}: there is no function `{function}`")
    wanted = function or (line and document.source.section_at(min(line, len(document.buffer.lines)) - 1).name)
    names = [name for name in names if name == (wanted or name)]
    found = [*Inquiry.of(document, names).findings(), *document.diagnostics()]
    found = [
        each
        for each in document.wanted(found)
        if is_reducible(document, each) and document.source.section_at(each.span.line).name in names
    ]
    lines = sorted({each.span.line + 1 for each in found})
    found = [each for each in found if not line or each.span.line + 1 == line]
    if not found:
        place = f" on line {line}" if line else f" in `{function}`" if function else ""
        cause = f": LLVM does not accept line {obstacles[0].span.line + 1}" if obstacles else ""
        cause = f"; its function has one on line {lines[0]}" if lines else cause
        raise UnreadableInput(
            f"{document.name}: there is no error or warning{place} that can be reduced{cause}"
        )
    rest = f", the first of {len(found)}; --line, --function or --select takes another" * (len(found) > 1)
    note(f"{document.name}:{found[0].span.line + 1}", f"reducing `{found[0].code}`{rest}")
    return found[0]


class _Terminal:
    """Progress is one line that is rewritten, or in a log, a line now and then."""

    def __init__(self) -> None:
        self._is_stopped = self._has_line = False
        self._last = time.monotonic()

    def is_stopped(self) -> bool:
        return self._is_stopped

    def note(self, progress: Progress) -> None:
        if sys.stderr.isatty():
            self._has_line = True
            click.echo(f"\r{described(progress)}\x1b[K", nl=False, err=True)
        elif time.monotonic() > self._last + _SECONDS_TO_A_LINE:
            self._last = time.monotonic()
            tell(described(progress))

    def end_line(self) -> None:
        if self._has_line:
            click.echo("\r\x1b[K", nl=False, err=True)

    @contextmanager
    def catching_signals(self) -> Iterator[None]:
        """The first one asks for the result, and the second acts as usual."""

        def restore() -> None:
            for number, handler in usual.items():
                signal.signal(number, handler)

        def stop(*_: object) -> None:
            self._is_stopped = True
            restore()

        usual = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            restore()
