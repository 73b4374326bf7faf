"""`amdgpu-ls graph`."""

import click

from amdgpu_ls.cli.options import settings_options
from amdgpu_ls.cli.terminal import write
from amdgpu_ls.cli.transforming import configuration_option, function_option, transforming
from amdgpu_ls.ide.graph import as_dot, graph_of
from amdgpu_ls.llvm.programs.failures import WrongUseError
from amdgpu_ls.workspace.documents.functions import latest_functions
from amdgpu_ls.workspace.settings import Settings


@click.command("graph", short_help="Print each function's control-flow graph as DOT.")
@click.argument("path", metavar="FILE")
@function_option
@configuration_option
@settings_options
def command(path: str, function: str | None, label: str | None, settings: Settings) -> None:
    """Print each function's control-flow graph as DOT, coloured by lane mode. For a dump, its last one."""
    with transforming(path, settings, label) as document:
        sections = latest_functions(document, function)
        if not sections:
            raise WrongUseError(f"there is no function `{function}`" if function else "there is no function")
        for section in sections:
            write(as_dot(graph_of(section, document.context(section))))
