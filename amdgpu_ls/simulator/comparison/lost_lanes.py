"""Which kill is behind a lane that the compiled code loses. No pair of values shows that."""

from amdgpu_ls.analysis.wqm.lane_sensitive import drops_lanes
from amdgpu_ls.blocks import Instruction
from amdgpu_ls.simulator.comparison.search import Witness
from amdgpu_ls.simulator.run import Run
from amdgpu_ls.simulator.sides import Sides


def guilty_kill(sides: Sides, witness: Witness) -> Instruction | None:
    """The witness is shrunk, so a kill that only its other lanes run is needed."""
    _, wave, lane, *_ = witness.difference
    kills = set(filter(drops_lanes, sides.before.context.function.instructions))
    ran: list[tuple[Instruction, bool]] = []

    def watch(instruction: Instruction, run: Run) -> None:
        if instruction in kills and run.exec[wave].any():
            ran.append((instruction, bool(run.exec[wave, lane])))

    if kills and witness.difference.got is None:
        sides.run_before(witness.inputs.launch, watch)
    without = [kill for kill, has_lane in ran if not has_lane]
    return without[0] if without else ran[0][0] if len({kill for kill, _ in ran}) == 1 else None
