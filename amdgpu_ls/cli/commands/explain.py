"""`amdgpu-ls explain`."""

from collections.abc import Iterator

import click

from amdgpu_ls.cli.inputs import open_document
from amdgpu_ls.cli.options import format_option, settings_options
from amdgpu_ls.cli.terminal import printable, tell, write_items
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.workspace.commands.explaining import Explanation, are_modes_predicted, explanations
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.documents.functions import own_functions
from amdgpu_ls.workspace.settings import Settings

_COLOURS = {"exact": "green", "wqm": "yellow", "strict-wqm": "magenta", "strict-wwm": "cyan"}
_MODE_WIDTH = len("strict-wwm")
_LONGEST_CHAIN = 5
_LONGEST_JSON_CHAIN = 100


@click.command("explain", short_help="List a file with each instruction's lane mode.")
@click.argument("path", metavar="FILE")
@format_option()
@settings_options
def command(path: str, output_format: str, settings: Settings) -> None:
    """List a file, or standard input (-), with each instruction's lane mode beside it."""
    document = open_document(path, settings)
    sections = own_functions(document)
    if output_format == "json":
        found = (item for section in sections for item in _items(document, section, _LONGEST_JSON_CHAIN))
        write_items(item._asdict() for item in found)
    else:
        for section in sections:
            click.echo("\n".join(_listing(document, section)) + "\n")


def _items(document: Document, section: Section, longest_chain: int) -> Iterator[Explanation]:
    context = document.context(section)
    if problems := context.function.problems:
        line = section.file_line(problems[0].span.line) + 1
        warning = f"{document.name}:{line}: {problems[0].message}; lines that do not parse are left out"
        tell(warning)
    return explanations(document, section, longest_chain)


def _listing(document: Document, section: Section) -> Iterator[str]:
    context = document.context(section)
    if not context.target.is_amdgcn:
        yield printable(f"{context.function.name}: no lane modes, as the target is not amdgcn")
        return
    items = {item.line: item for item in _items(document, section, _LONGEST_CHAIN + 1)}
    notes = [context.target.cpu, "predicted" if are_modes_predicted(document, section) else None]
    yield click.style(printable(", ".join([context.function.name, *filter(None, notes)])), bold=True)
    yield click.style(f"{'line':>6}  {'needs':{_MODE_WIDTH}}  runs in", dim=True)
    blocks = context.function.blocks
    last = max((each.span.end_line for each in context.function.instructions[-1:]), default=-1)
    for code_line in range(blocks[0].span.line if blocks else 0, last + 1):
        number = section.file_line(code_line) + 1
        item = items.get(number)
        modes = f"{_cell(item.needs if item else '')}  {_cell(item.runs_in if item else '')}"
        yield f"{number:>6}  {modes} | {printable(section.code.lines[code_line])}{_because(item)}"


def _cell(mode: str) -> str:
    return click.style(f"{'-' if mode == 'none' else mode:{_MODE_WIDTH}}", fg=_COLOURS.get(mode))


def _because(item: Explanation | None) -> str:
    if not item or not item.because:
        return ""
    lines = list(map(str, item.because))
    if len(lines) > _LONGEST_CHAIN:
        lines[_LONGEST_CHAIN - 2 : -1] = ["..."]
    return click.style(f"  ; because of line {' -> '.join(lines)}", dim=True)
