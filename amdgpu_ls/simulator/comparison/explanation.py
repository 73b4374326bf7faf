"""All that is told of a difference: a small counterexample, and where it starts and ends."""

from typing import NamedTuple

from amdgpu_ls.analysis.changes.matching import Names
from amdgpu_ls.blocks import Instruction
from amdgpu_ls.machine.banks import bits_of
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.simulator.comparison.counterexample import counterexample, lane_of, shown
from amdgpu_ls.simulator.comparison.judgement import STORE
from amdgpu_ls.simulator.comparison.lost_lanes import guilty_kill
from amdgpu_ls.simulator.comparison.origin import Origin, origin_of
from amdgpu_ls.simulator.comparison.search import Witness
from amdgpu_ls.simulator.comparison.shrinking import shrunk
from amdgpu_ls.simulator.comparison.verdict import Counterexample
from amdgpu_ls.simulator.machine.abi.interface import machine_function
from amdgpu_ls.simulator.sides import Sides


class Explanation(NamedTuple):
    witness: Witness
    example: Counterexample
    start: Instruction | None
    """In the source: the first value that goes wrong, or else where the difference is seen."""
    seen: Instruction | None
    """The store, return, export or call."""
    after: Instruction | None
    """What stands for `start` on the other side."""


def explained(sides: Sides, witness: Witness, names: Names | None = None) -> Explanation:
    """`names` has what the later side calls the earlier one's virtual registers."""
    witness = shrunk(sides, witness)
    example, seen = counterexample(sides, witness), witness.difference.before
    if (origin := origin_of(sides, witness, names)) is None:
        return Explanation(
            witness, example, guilty_kill(sides, witness) or seen, seen, witness.difference.after
        )
    is_direct = (hex(origin.expected), hex(origin.got)) == (example.expected, example.got)
    verb = {"return": "returns", STORE: "stores"}.get(witness.difference.kind) if is_direct else None
    outcome = f"and {lane_of(witness)} {verb} that" if verb else f"so {example.summary}"
    example = example._replace(summary=f"{_wrong_value(sides, origin)}, {outcome}")
    return Explanation(witness, example, origin.before, seen, origin.after)


def _wrong_value(sides: Sides, origin: Origin) -> str:
    at, type_, name = origin.before, None, "this result"
    if isinstance(at, IrInstruction):
        scalars = sides.before.image.type(at.type).scalars if at.type else ()
        type_ = scalars[origin.element] if scalars else None
        name = f"element {origin.element} of `%{at.name}`" if len(scalars) > 1 else f"`%{at.name}`"
    elif isinstance(at, MachineInstr) and at.defs and not origin.element:
        is_whole = bits_of(machine_function(sides.before), at.defs[0]) == 32
        name = f"`{sides.spelt(at.defs[0].spelling)}`" if is_whole else name
    return f"{name} is {shown(origin.got, type_)} instead of {shown(origin.expected, type_)}"
