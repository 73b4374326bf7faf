"""Runs a float operation as a machine instruction, with its flags, `omod` and `clamp`."""

from collections.abc import Sequence

from amdgpu_ls.isa.semantics.bits import Bits, constant
from amdgpu_ls.isa.semantics.floats.arithmetic import OUTPUT_MODIFIER
from amdgpu_ls.isa.semantics.floats.formats import U32, Format
from amdgpu_ls.isa.semantics.floats.latitude import NO_LATITUDE, Latitude
from amdgpu_ls.isa.semantics.floats.operation import Formula, Kind, Operation
from amdgpu_ls.isa.semantics.floats.ordering import CLAMP
from amdgpu_ls.simulator.floats.evaluation import evaluate
from amdgpu_ls.simulator.machine import alu
from amdgpu_ls.simulator.machine.alu import Issue


def issued(issue: Issue, operation: Operation, operands: Sequence[Bits]) -> Bits:
    flags = issue.at.flags
    latitude = Latitude("nnan" in flags, "ninf" in flags, "nsz" in flags) if flags else NO_LATITUDE
    return modified(issue, operation.result, evaluate(issue.waves, operation, operands, latitude))


def modified(issue: Issue, kind: Kind, result: Bits) -> Bits:
    if issue.omod and isinstance(kind, Format):
        result = evaluate(issue.waves, OUTPUT_MODIFIER.at(kind, kind, U32), (result, constant(issue.omod)))
    if issue.clamp and isinstance(kind, Format):
        result = evaluate(issue.waves, CLAMP.at(kind, kind), (result,))
    return result


def instruction(stems: str, formula: Formula, result: Kind, *sources: Kind) -> None:
    """Registers the opcodes that are one operation."""
    operation = formula.at(result, *sources)

    @alu.operation(
        stems, f"{_spelt(result)} <- {' '.join(map(_spelt, sources))}", takes_issue=True, takes_bits=True
    )
    def _(issue: Issue, *operands: Bits) -> Bits:
        return issued(issue, operation, operands)


def _spelt(kind: Kind) -> str:
    return kind.name if isinstance(kind, Format) else "mask" if kind.bits == 1 else f"u{kind.bits}"
