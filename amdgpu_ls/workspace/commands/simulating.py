"""Runs each function of a document once."""

from collections.abc import Iterator, Mapping
from typing import Any

from amdgpu_ls.simulator.errors import InputsError
from amdgpu_ls.simulator.single_run import UNKNOWN, Simulation, simulate
from amdgpu_ls.syntax.nearest import nearest
from amdgpu_ls.text.wording import did_you_mean
from amdgpu_ls.workspace.commands.comparing import Side, why_not_run
from amdgpu_ls.workspace.documents.document import Document


def simulations(
    document: Document, inputs: Mapping[str, Mapping[str, Any]], only: str | None
) -> Iterator[dict[str, Any]]:
    """As JSON, with lines that count from 1. Raises `InputsError`."""
    side = Side(document)
    for name in [*inputs, *filter(None, [only])]:
        if name not in side.sections:
            raise InputsError(f"there is no function `{name}`{did_you_mean(nearest(name, side.sections))}")
    for name in [only] if only else side.sections:
        yield _simulation(side, name, inputs.get(name, {}))


def _simulation(side: Side, name: str, given: Mapping[str, Any]) -> dict[str, Any]:
    program = side.program(name, side.document.configuration)
    try:
        found = Simulation(UNKNOWN, reason) if (reason := why_not_run(program)) else simulate(program, given)
    except InputsError as error:
        raise InputsError(f"in the inputs of `{name}`: {error}") from error

    def line(at: Any) -> int | None:
        return None if (number := side.line_of(program, at)) is None else number + 1

    stores = [
        {**dict(zip(each._fields[:-1], each, strict=False)), "line": line(each.at)} for each in found.stores
    ]
    return {
        "function": name,
        "result": found.result,
        "reason": found.reason or None,
        "line": line(found.at),
        "returns": found.returns,
        "events": [{"kind": kind, "values": values} for kind, values in found.events],
        "stores": stores,
        "registers": found.registers,
    }
