"""`amdgpu-ls pipeline`."""

import json
import shutil
from collections.abc import Iterator

import click

from amdgpu_ls.cli.options import format_option, settings_options
from amdgpu_ls.cli.terminal import note, write
from amdgpu_ls.cli.transforming import configuration_option, function_option, transforming
from amdgpu_ls.llvm.codegen.pipeline import Step
from amdgpu_ls.llvm.programs.failures import TransformError, WrongUseError
from amdgpu_ls.text.diff import added_and_removed
from amdgpu_ls.text.wording import counted
from amdgpu_ls.workspace.documents.functions import functions_of
from amdgpu_ls.workspace.previews.compilation import Compilation
from amdgpu_ls.workspace.previews.compiled import comparison, refused_flags_note, step_diff
from amdgpu_ls.workspace.settings import Settings

_PIPED_SIZE = (200, 24)


@click.command("pipeline", short_help="Show each pass of llc that changes a function.")
@click.argument("path", metavar="FILE")
@function_option
@click.option("--step", default="", metavar="PASS[,N]", help="Only this pass; N counts its runs from 0.")
@click.option("--list", "names_only", is_flag=True, help="Name the passes, without their diffs.")
@click.option("--versus-mcpu", default="", metavar="CPU", help="Compare with another processor.")
@click.option("--versus-llvm", default="", metavar="DIR|embedded", help="Compare with another LLVM.")
@configuration_option
@format_option()
@settings_options
def command(
    *,
    path: str,
    function: str | None,
    step: str,
    names_only: bool,
    versus_mcpu: str,
    versus_llvm: str,
    label: str | None,
    output_format: str,
    settings: Settings,
) -> None:
    """Show the passes of llc that change each function, in order, each with its diff.

    With --versus-mcpu or --versus-llvm, show the function after --step, or its assembly, side by side.
    """
    items: list[dict[str, object]] = []
    with transforming(path, settings, label) as document:
        compilations = [
            Compilation.of(document, section.name) for section in functions_of(document, function)
        ]
        if not compilations:
            raise WrongUseError("the file has no function")
        if refused := refused_flags_note(compilations[0]):
            note(path, refused)
        failures = []
        for compilation in compilations:
            if versus_mcpu or versus_llvm:
                shown = _compared(compilation, compilation.elsewhere(versus_mcpu, versus_llvm), step)
            else:
                shown = _steps(compilation, step, names_only and output_format == "text")
            try:
                for text, item in shown:
                    if output_format == "text":
                        write(text, is_diff="diff" in item)
                    elif item:
                        items.append({"function": compilation.function, **item})
            except WrongUseError:
                raise
            except TransformError as error:
                failures.append(f"`{compilation.function}`: {error}")
        if output_format == "json":
            click.echo(json.dumps(items, indent=2))
        if failures:
            raise TransformError("; ".join(failures))


def _steps(compilation: Compilation, only: str, names_only: bool) -> Iterator[tuple[str, dict[str, object]]]:
    """Each piece of the text, with its JSON item if it has one."""
    pipeline = compilation.pipeline()
    if only:
        compilation.after(only)  # raises for a pass that does not run
    steps = [step for step in pipeline.steps if only.removesuffix(",0") in ("", step.name)]
    changes = f"{only} changes nothing" if only and not steps else counted(len(steps), "change")
    yield f"{compilation.function} ({compilation.label}): {changes}\n", {}
    for step in steps:
        if names_only:
            yield _summary(step), {}
            continue
        diff = step_diff(step)
        item = {"pass": step.name, "title": step.title, "is_machine": step.is_machine, "diff": diff}
        yield f"\n{diff}", {**item}
    yield "\n", {}
    if pipeline.failure and not only:
        raise TransformError(pipeline.failure.message)


def _summary(step: Step) -> str:
    added, removed = added_and_removed(step.before, step.text)
    return f"  {step.name:34} {f'+{added}':>5} {f'-{removed}':>5}  {step.title}\n"


def _compared(first: Compilation, second: Compilation, step: str) -> Iterator[tuple[str, dict[str, object]]]:
    view = comparison(first, second, step, shutil.get_terminal_size(_PIPED_SIZE).columns)
    assert view.alone
    assert view.left is not None
    sides = [{"label": first.label, "text": view.left}, {"label": second.label, "text": view.text}]
    yield f"{first.function}, {f'after {step}' if step else 'assembly'}\n{view.alone[1]}\n", {"sides": sides}
