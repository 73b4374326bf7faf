"""Puts the faults of a workgroup into words, with their fixes."""

from collections.abc import Sequence

from amdgpu_ls.isa.semantics.bits import of_lanes
from amdgpu_ls.isa.waits import Counter
from amdgpu_ls.passes.fixes.barriers import add_barrier, add_fences
from amdgpu_ls.rules.finding import Finding, Fix
from amdgpu_ls.simulator.workgroup.barriers import Meeting
from amdgpu_ls.simulator.workgroup.bounds import Bounds, Overrun
from amdgpu_ls.simulator.workgroup.placement import place_for_barrier
from amdgpu_ls.simulator.workgroup.races import Race, Touch
from amdgpu_ls.simulator.workgroup.trace import Arrival, Event, Trace
from amdgpu_ls.text.wording import counted


def race_finding(trace: Trace, bounds: Bounds, race: Race, setting: str) -> Finding:
    _, first, second, address = race
    variable = bounds.variable_of(second.event.access, address)
    named = variable and variable.name
    place = f"byte {address - variable.start} of `{named}`" if variable and named else f"LDS byte {address}"
    barrier = _barrier_between(trace, first, second)
    if not barrier:
        cause = "with no barrier between"
    elif first.event.counter is Counter.DS and trace.program.is_ir:
        cause = "and the barrier between has no release fence for the workgroup"
    else:
        cause = "and nothing waits for that before the barrier between"
    one, other = (_work_item(trace, each.wave, each.lane) for each in (first, second))
    message = (
        f"{other} {_does(trace, second.event)} {place}, which {one} {_does(trace, first.event)}, {cause}, "
        f"so the result depends on which wave is faster\n{setting}"
    )
    site, earlier = trace.site(second.event.step), trace.site(first.event.step)
    related = (
        [] if first.number == second.number else [(earlier, f"{one} {_does(trace, first.event)} it here")]
    )
    related += [(trace.site(barrier[0].step), "it may not be complete at this barrier")] if barrier else []
    fix = _fix(trace, race, barrier)
    # Each missing barrier is a fault of its own, but one wide store is many instructions.
    pattern = site if fix else (site.block, _does(trace, first.event), _does(trace, second.event), cause)
    return Finding(site, message, related=related, fix=fix, pattern=pattern)


def overrun_finding(trace: Trace, overrun: Overrun, setting: str) -> Finding:
    _, event, wave, lane, variable, offset, _ = overrun
    size = event.access.size
    touched = f"byte {offset}" if size == 1 else f"bytes {offset} to {offset + size - 1}"
    holder = f"`{variable.name}`, which has" if variable.name else "LDS, of which the kernel has"
    if variable.name:
        harm = f"it {'overwrites' if event.access.written else 'gets'} whatever lies beside that"
    else:
        harm = "the write may be lost" if event.access.written else "it gets zero or junk"
    message = (
        f"{_work_item(trace, wave, lane)} {_does(trace, event)} {touched} of {holder} "
        f"{counted(variable.size, 'byte')}, so {harm}\n{setting}"
    )
    return Finding(trace.site(event.step), message)


def meeting_finding(meeting: Meeting, setting: str) -> Finding:
    _, extra, waves, other, other_waves = meeting
    message = (
        f"only {_waves(waves)} at this barrier while {_waves(other_waves)} at another; "
        f"the hardware takes the two for one, so neither orders what it should\n{setting}"
    )
    return Finding(extra.site, message, related=[(other.site, f"{_waves(other_waves)} here")])


def _waves(numbers: Sequence[int]) -> str:
    *others, last = numbers
    if not others:
        return f"wave {last} waits"
    if len(others) > 1 and last - others[0] == len(others):
        return f"waves {others[0]} to {last} wait"
    return f"waves {', '.join(map(str, others))} and {last} wait"


def _work_item(trace: Trace, wave: int, lane: int) -> str:
    launch = trace.run.launch
    x, y, z = (int(of_lanes(each, wave, lane)) for each in launch.workitem_id)
    _, rows, layers = (each.item(0) for each in launch.workgroup_size)
    number = (x, y, z) if layers > 1 else (x, y) if rows > 1 else x
    return f"work-item {number} (wave {launch.wave_in_trial[wave, 0]})"


def _does(trace: Trace, event: Event) -> str:
    access = event.access
    verb = (
        "updates" if access.atomic not in ("", "load", "store") else "writes" if access.written else "reads"
    )
    holder = trace.holders.get(access.at) if access.at else None
    return f"{verb} (in `@{holder.name}`)" if holder and holder is not trace.program else verb


def _barrier_between(trace: Trace, first: Touch, second: Touch) -> tuple[Arrival, Arrival] | None:
    """The last that the first wave signals after its access, and that the second passes before its own."""
    count = second.event.access.barriers[second.wave]
    signal = next(
        (each for each in trace.signals if each.waves[first.wave] and each.ordinal[first.wave] == count), None
    )
    wait = next(
        (each for each in trace.waits if each.waves[second.wave] and each.ordinal[second.wave] == count), None
    )
    return (signal, wait) if signal and wait and signal.events > first.number else None


def _fix(trace: Trace, race: Race, barrier: tuple[Arrival, Arrival] | None) -> Fix | None:
    context, earlier = trace.program.context, race.first.event
    if barrier:
        signal, wait = barrier
        is_own = all(each.at is trace.site(each.step) for each in barrier)
        rewrite = add_fences(context, signal.at, wait.at, earlier.counter) if is_own else None
        title = "Add fences to the barrier" if trace.program.is_ir else "Wait before the barrier"
        return Fix(title, rewrite) if rewrite else None
    place = place_for_barrier(trace, race)
    rewrite = add_barrier(context, place, earlier.counter) if place else None
    return Fix("Add a barrier", rewrite) if rewrite else None
