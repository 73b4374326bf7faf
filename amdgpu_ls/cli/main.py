"""The `amdgpu-ls` command."""

import io
import os
import sys
from importlib import import_module
from typing import Any, NoReturn

import click

from amdgpu_ls import __version__
from amdgpu_ls.cli.options import settings_options
from amdgpu_ls.cli.terminal import tell
from amdgpu_ls.discovery import module_names
from amdgpu_ls.workspace.settings import Settings

_COMMANDS = "amdgpu_ls.cli.commands"
# As a shell reports a command that SIGINT or SIGPIPE has ended.
_INTERRUPTED, _NO_READER = 130, 141


class _Commands(click.Group):
    """Imports only the command that runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return module_names(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in module_names(_COMMANDS):
            return None
        command: click.Command = import_module(f"{_COMMANDS}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        """What befalls the process costs one message, and a status that is neither 0 nor 1."""
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")  # the terminal may lack a file's characters
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            _stop(_INTERRUPTED, "Interrupted.")
        except BrokenPipeError:
            _stop(_NO_READER, "")
        except MemoryError:
            _stop(2, "Error: there is not enough memory.")
        except OSError as error:
            _stop(2, f"Error: {error}")


def _stop(status: int, message: str) -> NoReturn:
    """At once: a normal exit would wait for the workers, and try again to write what is buffered."""
    try:
        if message:
            tell(message)
    finally:
        os._exit(status)


@click.group(
    "amdgpu-ls",
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.option("--stdio", is_flag=True, help="Run the language server on standard input and output.")
@click.option(
    "--clientProcessId",
    "editor_id",
    type=click.IntRange(1, 2**31 - 1),
    metavar="PID",
    help="With --stdio, end when this process does.",
)
@click.version_option(__version__, prog_name="amdgpu-ls")
@settings_options
def main(stdio: bool, editor_id: int | None, settings: Settings) -> None:
    """Find the faults in AMDGPU IR and MIR that LLVM's verifiers let through."""
    context = click.get_current_context()
    if context.invoked_subcommand:
        if stdio or editor_id or settings != Settings():
            raise click.UsageError(
                f"Options go after the command: amdgpu-ls {context.invoked_subcommand} ..."
            )
    elif stdio:
        from amdgpu_ls.server.main import create_server  # pygls is slow to import; commands do without it

        server = create_server(settings)
        server.protocol.editor_id = editor_id
        server.start_io()
    else:
        click.echo(context.get_help(), err=True)
        context.exit(2)
