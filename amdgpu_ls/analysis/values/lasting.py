"""Analyses over the value graph that outlive an edit to registers which they never asked about."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from amdgpu_ls.analysis.values.graph import Footprint, value_graph
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.patch import Patch
from amdgpu_ls.memo import Keys, Result, lasting


def value_analysis(
    minds: Callable[[Any, Patch], bool] = lambda result, patch: False,
) -> Callable[[Callable[[MachineFunction, *Keys], Result]], Callable[[MachineFunction, *Keys], Result]]:
    """It may freely read the value graph, the edges, the terminators and the instructions that those give.

    For all else that it reads of the code, `minds` takes its result and says whether a patch may matter.
    What another lasting analysis has found must come in as a key.
    """

    def survives(kept: tuple[Any, Footprint], patch: Patch) -> bool:
        return kept[1].is_clear_of(patch) and not minds(kept[0], patch)

    def register(
        compute: Callable[[MachineFunction, *Keys], Result],
    ) -> Callable[[MachineFunction, *Keys], Result]:
        @lasting(survives)
        def traced(function: MachineFunction, *keys: *Keys) -> tuple[Result, Footprint]:
            return compute(function, *keys), value_graph(function).footprint()

        @wraps(compute)
        def recall(function: MachineFunction, *keys: *Keys) -> Result:
            return traced(function, *keys)[0]

        return recall

    return register
