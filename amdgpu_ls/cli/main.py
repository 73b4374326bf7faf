"""The `amdgpu-ls` command."""

from importlib import import_module

import click

from amdgpu_ls import __version__
from amdgpu_ls.cli.options import settings_options
from amdgpu_ls.discovery import module_names
from amdgpu_ls.workspace.settings import Settings

_COMMANDS = "amdgpu_ls.cli.commands"


class _Commands(click.Group):
    """Imports only the command that runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return module_names(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in module_names(_COMMANDS):
            return None
        command: click.Command = import_module(f"{_COMMANDS}.{cmd_name}").command
        return command


@click.group(
    "amdgpu-ls",
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.option("--stdio", is_flag=True, help="Run the language server on standard input and output.")
@click.version_option(__version__, prog_name="amdgpu-ls")
@settings_options
def main(stdio: bool, settings: Settings) -> None:
    """Find the faults in AMDGPU IR and MIR that LLVM's verifiers let through."""
    context = click.get_current_context()
    if context.invoked_subcommand:
        if stdio or settings != Settings():
            raise click.UsageError(
                f"Options go after the command: amdgpu-ls {context.invoked_subcommand} ..."
            )
    elif stdio:
        from amdgpu_ls.server.server import Server  # pygls is slow to import, and commands do without it

        Server(settings).start_io()
    else:
        click.echo(context.get_help(), err=True)
        context.exit(2)
