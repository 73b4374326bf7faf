"""`amdgpu-ls rule`."""

import json
import sys

import click

from amdgpu_ls.cli.options import format_option, settings_options
from amdgpu_ls.rules.rule import Rule, all_rules
from amdgpu_ls.workspace.settings import Settings, SettingsError, rule_for


@click.command("rule")
@click.argument("code", required=False)
@format_option()
@settings_options
def command(code: str | None, output_format: str, settings: Settings) -> None:
    """Show a rule's documentation, or list the rules."""
    rules = [_find(code)] if code else list(all_rules().values())
    if output_format == "json":
        keys = ("code", "severity", "summary", "documentation")
        click.echo(json.dumps([{key: getattr(rule, key) for key in keys} for rule in rules], indent=2))
    elif code:
        _show(f"# {code} ({rules[0].severity})\n\n{rules[0].documentation.strip()}")
    else:
        width = max(len(rule.code) for rule in rules)
        for rule in rules:
            click.echo(f"{rule.code:<{width}}  {rule.severity:<7}  {rule.summary}")


def _find(code: str) -> Rule:
    try:
        return rule_for(code)
    except SettingsError as error:
        raise click.UsageError(str(error)) from error


def _show(markdown: str) -> None:
    if not sys.stdout.isatty():
        click.echo(markdown)
        return
    from rich.console import Console
    from rich.markdown import Markdown

    Console().print(Markdown(markdown))
