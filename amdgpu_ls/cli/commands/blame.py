"""`amdgpu-ls blame`."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import click

from amdgpu_ls.cli.formats.json import as_object
from amdgpu_ls.cli.formats.text import write
from amdgpu_ls.cli.inputs import STANDARD_INPUT, UnreadableInput, open_document
from amdgpu_ls.cli.options import code_options, format_option, settings_options
from amdgpu_ls.cli.terminal import note, printable, tell
from amdgpu_ls.llvm.programs.failures import TransformError, TroubleError
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.text.encoding import to_bytes
from amdgpu_ls.text.wording import counted
from amdgpu_ls.workspace.commands.blaming import (
    Blame,
    Inquiry,
    diff_of,
    one_for_each_fault,
    reported,
    reproducer_name,
    verified,
)
from amdgpu_ls.workspace.commands.checking import FileReport, lines_of
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.settings import Settings


@click.command("blame")
@click.argument("path", metavar="FILE")
@click.option("--diff", is_flag=True, help="Also print what each guilty pass changed.")
@click.option(
    "--reproducers",
    "folder",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Save a test in DIR for each fault: the function before the pass, with a RUN line.",
)
@format_option()
@code_options
@settings_options
def command(path: str, diff: bool, folder: Path | None, output_format: str, settings: Settings) -> None:
    """Compile a file, and name the pass that brings in each fault.

    Exits with 0 if there is no error or warning, 1 if there is, and 2 if the file cannot be read or compiled.
    """
    document = open_document(path, replace(settings, audit=False), every_configuration=True)
    names, obstacles = verified(document)
    try:
        found, compiled, gaps = Inquiry.of(document, names).run(reproduce=folder is not None)
    except (TransformError, TroubleError) as error:
        raise UnreadableInput(f"{path}: {error}") from error
    found = reported(document, found)
    items = [*((item, None) for item in obstacles), *((each.diagnostic.labelled(), each) for each in found)]
    gaps = document.shown([*gaps, *document.background.gaps()])
    items += [(gap, None) for gap in gaps]
    if output_format == "json":
        objects = [
            as_object(path, item) | {"pass": (each and each.pass_name) or None} for item, each in items
        ]
        click.echo(json.dumps(objects, indent=2))
    else:
        for item, each in items:
            _write(document, item, each, diff)
    if folder:
        for each in one_for_each_fault(found):
            _save(each, folder, "stdin" if path == STANDARD_INPUT else Path(path).stem)
    if names and not compiled:
        note(path, "no function is for an AMD GPU; --mcpu names one")
    if output_format == "text":
        rest = f"; {counted(len(gaps), 'thing')} not checked" if gaps else ""
        done = counted(compiled, "compiled function")
        click.echo(f"{counted(len(found), 'fault')} in {done}{rest}.", err=True)
    sys.exit(int(any(item.severity.is_alarm for item, _ in items)))


def _write(document: Document, item: Diagnostic, found: Blame | None, with_diff: bool) -> None:
    if found:
        verb = "brought in by" if found.after else "fails in"
        culprit = f"{verb} {found.pass_name}" if found.pass_name else "no single pass shows it"
        if found.other_passes:
            culprit += f", or by {', '.join(found.other_passes)}: the code between these cannot be run"
        item = item._replace(message=f"{item.message}\n= {culprit}")
    write([FileReport(document.name, [item], lines_of(document, [item]))])
    if found and found.pass_name and with_diff:
        click.echo("\n".join(map(printable, diff_of(found).split("\n"))))


def _save(found: Blame, folder: Path, stem: str) -> None:
    if not found.reproducer:
        tell(f"note: the fault in `{found.function}` does not show on its own")
        return
    file = folder / reproducer_name(stem, found)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with file.open("xb") as stream:
            stream.write(to_bytes(found.reproducer.text))
    except FileExistsError:
        tell(f"note: {file} is there already, and is left as it is")
    except OSError as error:
        raise UnreadableInput(f"{file}: {error.strerror}") from error
    else:
        tell(f"saved {file}")
