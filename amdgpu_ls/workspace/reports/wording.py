"""A report in words, for the terminal and the editor alike."""

from collections.abc import Iterator

from amdgpu_ls.ide.prose import LineLink, Piece, Quoted, sentence
from amdgpu_ls.text.wording import counted
from amdgpu_ls.workspace.reports.report import Cause, Failure, LoopReport, Place, Report, Wait

_MOST_LISTED = 6
_KINDS = {"valu": "VALU", "salu": "SALU", "vmem": "VMEM", "smem": "SMEM", "lds": "LDS"}


def summary(report: Report) -> str:
    """Such as `5 VGPRs · 14 SGPRs · no spills · no scratch · occupancy 10 (gfx900, LLVM 22.1.8)`."""
    usage, scratch = report.usage, report.usage.scratch_bytes
    parts = [
        counted(usage.vgprs, "VGPR"),
        usage.agprs and counted(usage.agprs, "AGPR"),
        counted(usage.sgprs, "SGPR"),
        spills_text(report),
        scratch is not None
        and (
            f"{'≥' * usage.has_dynamic_stack}{scratch} B scratch"
            if scratch or usage.has_dynamic_stack
            else "no scratch"
        ),
        report.lds_bytes and f"{report.lds_bytes} B LDS",
        report.occupancy and f"occupancy {report.occupancy.waves}",
    ]
    return f"{' · '.join(str(each) for each in parts if each)} ({report.origin})"


def spills_text(report: Report) -> str:
    """LLVM counts spills only for entry points. Others show their stores, saved registers included."""
    usage = report.usage
    if usage.vgpr_spills is None:
        return counted(report.spill_stores, "spill store") if report.spill_stores else "no spill stores"
    counts = ((usage.vgpr_spills, "VGPR"), (usage.sgpr_spills, "SGPR"))
    return f"{' + '.join(f'{count} {bank}' for count, bank in counts if count) or 'no'} spills"


def where(place: Place, lead: str) -> list[Piece]:
    if place.line is None:
        return [lead, place.source] if place.source else []
    said: list[Piece] = [lead, LineLink(place.line)]
    return [*said, " (", place.source, ")"] if place.source else said


def loop_title(loop: LoopReport) -> str:
    parts = [counted(sum(loop.kinds.values()), "instruction")]
    parts += [
        counted(count, noun) for count, noun in ((loop.spills, "spill"), (loop.reloads, "reload")) if count
    ]
    parts += [f"{counted(len(loop.waits), 'wait')} for loads"] if loop.waits else []
    return f"Loop{f' at depth {loop.depth}' * (loop.depth > 1)}: {' · '.join(parts)}"


def loop_details(loop: LoopReport) -> Iterator[list[Piece]]:
    """Waits for the same line's loads are told once. Those for memory beyond LDS stall longest."""
    yield [", ".join(f"{count} {_KINDS.get(kind, kind)}" for kind, count in loop.kinds.items())]
    groups: dict[object, list[Wait]] = {}
    for wait in sorted(
        loop.waits, key=lambda each: (each.loads[-1].text.lower().startswith("ds_"), each.distance)
    ):
        last = wait.loads[-1]
        groups.setdefault((last.text.partition(" ")[0], last.place.source or last.place.line), []).append(
            wait
        )
    for first, *others in list(groups.values())[:_MOST_LISTED]:
        last, more = first.loads[-1], len(first.loads) - 1
        yield [
            Quoted(first.wait.text),
            *where(Place(first.wait.place.line), " on "),
            " stalls on ",
            Quoted(last.text.partition(" ")[0]),
            *where(last.place, " from "),
            f", {counted(first.distance, 'instruction')} earlier" if first.distance else ", just before it",
            f", and on {counted(more, 'other load')}" * bool(more),
            f" (and {counted(len(others), 'wait')} like it)" * bool(others),
        ]
    if rest := sum(map(len, list(groups.values())[_MOST_LISTED:])):
        yield [f"and {counted(rest, 'other wait')}"]


def cause_details(cause: Cause) -> Iterator[list[Piece]]:
    for place, registers, opcode in cause.live[:_MOST_LISTED]:
        origin: list[Piece] = (
            [" from ", Quoted(opcode), *where(place, " on ")] if opcode else [" since the function's entry"]
        )
        yield [f"{registers} live", *origin]
    if rest := cause.live[_MOST_LISTED:]:
        yield [f"{sum(each.registers for each in rest)} live from {counted(len(rest), 'other line')}"]


def placed_message(report: Report, cause: Cause) -> list[Piece]:
    """For where it is read away from its line."""
    lead = (
        where(cause.place, "On ")
        if cause.kind in ("waterfall", "scratch") and cause.place.line != report.line
        else []
    )
    return [*lead, *[": "] * bool(lead), *cause.message]


def report_lines(report: Report | Failure) -> Iterator[str]:
    if isinstance(report, Failure):
        yield f"  no figures, as {report.reason}"
        return
    yield f"  {summary(report)}"
    topics = [(placed_message(report, each), cause_details(each)) for each in report.causes]
    for loop in report.loops:
        title = [loop_title(loop), f", at {loop.header.text}", *where(loop.header.place, " on ")]
        topics.append((title, loop_details(loop)))
    for title, details in topics:
        yield f"  {sentence(title)}"
        yield from (f"    {sentence(each)}" for each in details)
