"""The figures and the loops of final code."""

from math import prod

from amdgpu_ls.analysis.costs.loops import Loop, is_emitted
from amdgpu_ls.analysis.costs.occupancy import occupancy_of
from amdgpu_ls.analysis.costs.usage import Usage
from amdgpu_ls.analysis.uniformity.workgroup import flat_size_limits
from amdgpu_ls.isa import families
from amdgpu_ls.isa.occupancy import capacity_of
from amdgpu_ls.isa.processors import LARGEST_WORKGROUP
from amdgpu_ls.model.context import KERNELS, SHADERS, AnyContext
from amdgpu_ls.workspace.reports.code import Code
from amdgpu_ls.workspace.reports.report import LoopReport, Mention, Place, Report, Wait


def measured(code: Code, own: AnyContext, line: int, origin: str, usage: Usage) -> Report:
    """`own` is the function in the user's file."""
    function, added = code.context.function, own.configuration.overrides.dynamic_lds
    lds = usage.lds_bytes if added is None else (usage.lds_bytes or 0) + added
    capacity = capacity_of(function.target)
    is_entry = function.is_entry_function or own.calling_convention in KERNELS | SHADERS
    if function.is_entry_function is None and not own.calling_convention:
        is_entry = not families.TAIL_JUMP.is_among(function.opcodes)
    occupancy = (
        occupancy_of(usage, capacity, _workgroup_sizes(code, own), lds or 0)
        if capacity and is_entry
        else None
    )
    instructions = sum(map(is_emitted, function.instructions))
    return Report(
        own.function.name, line, origin, usage, lds, occupancy, instructions, len(code.spills.stores)
    )


def _workgroup_sizes(code: Code, own: AnyContext) -> range:
    kernel = code.context.function.kernel
    if required := kernel and kernel.required_workgroup_size:
        least = most = prod(required)
    elif stated := flat_size_limits(own):
        least, most = stated
    elif own.calling_convention in SHADERS - {"amdgpu_cs"}:
        least, most = 1, code.context.function.wave_size
    else:
        least, most = 1, (kernel and kernel.max_workgroup_size) or LARGEST_WORKGROUP
    if (given := own.configuration.overrides.workgroup_size) and least <= prod(given) <= most:
        least = most = prod(given)
    most = min(max(most, 1), LARGEST_WORKGROUP)
    return range(min(max(least, 1), most), most + 1)


def loop_report(code: Code, loop: Loop) -> LoopReport:
    header = loop.cycle.header
    place = next(
        (each for each in map(code.place, loop.code) if each.source or (code.origin and each.line)), Place()
    )
    if not code.origin:
        place = place._replace(line=code.document.written_line(code.section.file_line(header.span.line)))
    waits = [
        Wait(code.mention(wait), [*map(code.mention, loads)], distance)
        for wait, loads, distance in loop.stalls
    ]
    return LoopReport(
        Mention(header.name, place),
        loop.depth,
        dict(loop.kinds.most_common()),
        loop.spills,
        loop.reloads,
        waits,
    )
