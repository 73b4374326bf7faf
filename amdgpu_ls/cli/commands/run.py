"""`amdgpu-ls run`."""

import json

import click

from amdgpu_ls.cli.options import format_option, settings_options
from amdgpu_ls.cli.terminal import note, tell, write
from amdgpu_ls.cli.transforming import configuration_option, function_option, transforming
from amdgpu_ls.llvm.codegen.pass_names import split_passes
from amdgpu_ls.llvm.codegen.transforms import Output
from amdgpu_ls.passes.registry import built_in_passes
from amdgpu_ls.text.diff import unified
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.previews.chain import Chain
from amdgpu_ls.workspace.previews.compilation import Compilation
from amdgpu_ls.workspace.previews.compiled import refused_flags_note
from amdgpu_ls.workspace.settings import Settings

_BUILT_IN = "\b\nBuilt-in passes:\n" + "\n".join(
    f"  {p.name:17}{p.summary}" for p in built_in_passes().values()
)


@click.command("run", epilog=_BUILT_IN)
@click.argument("path", metavar="FILE")
@click.option("--pass", "passes", multiple=True, metavar="A,B", help="Built-in passes, or else LLVM's.")
@click.option("--run-line", is_flag=True, help="Run llc or opt as the file's RUN line does.")
@click.option("--assembly", is_flag=True, help="Compile down to assembly, after any passes.")
@click.option("--diff", is_flag=True, help="Print what changes, and not the whole result.")
@click.option("--why", is_flag=True, help="Give the reason for each change of a built-in pass.")
@function_option
@configuration_option
@format_option()
@settings_options
def command(
    *,
    path: str,
    passes: tuple[str, ...],
    run_line: bool,
    assembly: bool,
    diff: bool,
    why: bool,
    function: str | None,
    label: str | None,
    output_format: str,
    settings: Settings,
) -> None:
    """Print a file, or standard input (-), as passes transform it. The file itself is not changed.

    Exits with 1 if LLVM fails, and with 2 on wrong use, such as an unknown pass.
    """
    names = split_passes(",".join(passes))
    if run_line == bool(names or assembly):
        raise click.UsageError("Give --pass, --assembly or both; or else --run-line.")
    with transforming(path, settings, label) as document:
        source, start = document.buffer.text(), Compilation.of(document, function)
        chain = Chain(start, source).run(names)
        output = start.run_line() if run_line else chain.assembly() if assembly else chain.output
        is_llvms = run_line or assembly or chain.used_llvm
        text = output.text.replace("\n", document.buffer.newline) if is_llvms else output.text
        if diff:
            before = _comparable(document, start, output) if is_llvms else source
            text = unified(before, text, path, path)
    notes = [*chain.notes, *filter(None, [refused_flags_note(start) if is_llvms else ""])]
    notes += [] if assembly else chain.caveats
    if diff and not text and not notes:
        notes.append("nothing changes")
    if output_format == "json":
        reasons = [{"pass": r.pass_name, "line": r.line + 1, "reason": r.text} for r in chain.reasons]
        click.echo(json.dumps([{"file": path, "text": text, "notes": notes, "reasons": reasons}], indent=2))
        return
    write(text, is_diff=diff)
    for line in output.printed.splitlines():
        tell(line)
    for message in notes:
        note(path, message)
    for reason in chain.reasons if why else ():
        tell(f"{path}:{reason.line + 1}: {reason.pass_name}: {reason.text}")


def _comparable(document: Document, start: Compilation, output: Output) -> str:
    """What LLVM prints without the passes, so that a diff is not all comments and layout."""
    before = start.unchanged(output.compiled_to) if output.language else start.assembly().text
    return before.replace("\n", document.buffer.newline)
