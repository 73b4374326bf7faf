"""The register that holds the live mask. In SSA code each kill makes a new one, and phis merge them."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence

from amdgpu_ls.analysis.dataflow import solve_forward
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.model.context import MirContext
from amdgpu_ls.model.stage import Stage
from amdgpu_ls.passes.wave import Wave
from amdgpu_ls.readers.mir.function import MirFunction


class LiveMask:
    def __init__(self, context: MirContext, wave: Wave, kills: Sequence[MachineInstr]) -> None:
        self._wave = wave
        self.initial = wave.fresh("live")
        self._after = {kill: wave.fresh("live") for kill in kills} if _can_take_phis(context) else {}
        self.is_overwritten = bool(kills) and not self._after
        self._kills: defaultdict[MachineBlock, list[MachineInstr]] = defaultdict(list)
        for kill in self._after:
            self._kills[kill.block].append(kill)
        self._merged: dict[MachineBlock, str] = {}
        self._at_top: dict[MachineBlock, str] = {}
        if self._after:
            self._place_phis(context.function)

    def at(self, block: MachineBlock, index: int) -> str:
        kills = self._kills[block]
        count = bisect_left(kills, index, key=lambda kill: kill.index)
        return self._after[kills[count - 1]] if count else self._at_top.get(block, self.initial)

    def after(self, kill: MachineInstr) -> str:
        return self._after.get(kill, self.initial)

    def phi(self, block: MachineBlock, preamble: str) -> Iterator[str]:
        """`preamble` names a new block above the entry."""
        if block in self._merged:
            inputs = [
                f"{self.at(above, len(above.instructions))}, %{above.name}" for above in block.predecessors
            ]
            inputs += [f"{self.initial}, %{preamble}"] if block.index == 0 else []
            yield f"{self._wave.define(self._merged[block])} = PHI {', '.join(inputs)}"

    def _place_phis(self, function: MirFunction) -> None:
        """Every join that a kill can reach gets one."""
        is_past_kill = solve_forward(
            function, False, lambda block, past: past or bool(self._kills[block]), max
        )
        for block, is_past in is_past_kill.items():  # a block comes after one of its predecessors
            if is_past and len(block.predecessors) + (block.index == 0) > 1:
                self._at_top[block] = self._merged[block] = self._wave.fresh("live")
            elif is_past:
                above = block.predecessors[0]
                self._at_top[block] = self.at(above, len(above.instructions))


def _can_take_phis(context: MirContext) -> bool:
    """LLVM's verifier accepts a phi only where liveness is tracked and no branch target has live-ins."""
    function = context.function
    return (
        context.stage < Stage.CONTROL_FLOW_LOWERED
        and function.tracks_liveness
        and function.setting("isSSA") != "false"
        and function.setting("noPhis") != "true"
        and not any(block.predecessors and header.liveins for block, header in function.headers.items())
    )
