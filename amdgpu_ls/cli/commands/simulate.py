"""`amdgpu-ls simulate`."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import click

from amdgpu_ls.cli.inputs import STANDARD_INPUT, UnreadableInput, bytes_of, open_document, require_simulator
from amdgpu_ls.cli.options import format_option, settings_options
from amdgpu_ls.cli.terminal import note, printable, write_items
from amdgpu_ls.simulator.errors import InputsError
from amdgpu_ls.text.wording import counted
from amdgpu_ls.workspace.settings import Settings

_MOST_STORES, _MOST_REGISTERS, _MOST_RUNS = 16, 64, 8


@click.command("simulate", short_help="Run each function once, and show what it returns and stores.")
@click.argument("path", metavar="FILE")
@click.option(
    "--inputs",
    "inputs_path",
    metavar="FILE",
    help='JSON such as {"f": {"%x": ["0x1", "0x2"], "exec": "0xf"}}. What it leaves out is generated.',
)
@click.option("--function", metavar="NAME", help="Run only this function.")
@format_option()
@settings_options
def command(
    path: str, inputs_path: str | None, function: str | None, output_format: str, settings: Settings
) -> None:
    """Run each function of a file of IR, MIR or assembly once, on one wave or one workgroup."""
    require_simulator()
    from amdgpu_ls.workspace.commands.simulating import simulations

    if path == inputs_path == STANDARD_INPUT:
        raise click.UsageError("Only one of the file and its inputs can be standard input.")
    inputs = {} if inputs_path is None else _inputs(inputs_path)
    try:
        items = list(simulations(open_document(path, settings), inputs, function))
    except InputsError as error:
        raise UnreadableInput(f"{path}: {error}") from error
    if not items:
        note(path, "it has no function")
    if output_format == "json":
        write_items(items)
    else:
        for item in items:
            heading, *rest = map(printable, _described(path, item))
            click.echo("\n".join([click.style(heading, bold=True), *rest]))


def _inputs(path: str) -> dict[str, dict[str, Any]]:
    try:
        inputs = json.loads(bytes_of(path))
    except (ValueError, RecursionError) as error:
        raise UnreadableInput(f"{path}: this is not valid JSON: {error}") from error
    if not isinstance(inputs, dict) or not all(isinstance(each, dict) for each in inputs.values()):
        raise UnreadableInput(
            f'{path}: it must have an object for each function, as in {{"f": {{"%x": "0x1"}}}}'
        )
    return {name.removeprefix("@"): given for name, given in inputs.items()}


def _described(path: str, item: dict[str, Any]) -> Iterator[str]:
    place = f" ({path}:{item['line']})" if item["line"] else ""
    heading = f"{item['function'] or path}: {item['result']}"
    yield heading + (f": {item['reason']}{place}" if item["reason"] else "")
    registers, stores = item["registers"], item["stores"]
    for name, value in list(registers.items())[:_MOST_REGISTERS]:
        yield f"  {name} = {_lanes(value) if isinstance(value, list) else _value(value)}"
    yield from _rest(len(registers) - _MOST_REGISTERS, "more value")
    for each in stores[:_MOST_STORES]:
        who = f"lane {each['lane']}" + (f" of wave {each['wave']}" if each["wave"] else "")
        space = "" if each["space"] == "memory" else f"{each['space']} "
        what = f"{_value(each['value'])} in {counted(each['size'], 'byte')}"
        yield f"  {who} stores {what} at {space}{each['address']}"
    yield from _rest(len(stores) - _MOST_STORES, "more store")
    for event in [*item["events"], {"kind": "return", "values": item["returns"]}]:
        for index, lanes in enumerate(event["values"]):
            yield f"  {event['kind']}{f' [{index}]' * (len(event['values']) > 1)}: {_lanes(lanes)}"


def _rest(count: int, noun: str) -> Iterator[str]:
    if count > 0:
        yield f"  and {counted(count, noun)}, which --format json lists"


def _lanes(values: Sequence[str | None]) -> str:
    """Equal neighbours are told once."""
    runs = [(value, len([*group])) for value, group in groupby(values)]
    if len(runs) == 1:
        return f"{_value(values[0])} in all lanes"
    texts = [_value(value) + f" (x{count})" * (count > 1) for value, count in runs[:_MOST_RUNS]]
    return ", ".join(texts + ["..."] * (len(runs) > _MOST_RUNS))


def _value(value: str | int | None) -> str:
    return "undefined" if value is None else str(value)
