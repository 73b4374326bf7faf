"""Reports as JSON. Lines count from 1."""

from amdgpu_ls.ide.prose import sentence
from amdgpu_ls.workspace.reports.report import Cause, Failure, LoopReport, Mention, Place, Report
from amdgpu_ls.workspace.reports.versus import FIGURES, Change, figures

Item = dict[str, object]


def report_item(file: str, report: Report | Failure) -> Item:
    item: Item = {"file": file, "function": report.function, "line": report.line + 1}
    if isinstance(report, Failure):
        return (
            item
            | dict.fromkeys((*FIGURES, "limited_by"))
            | {"loops": [], "causes": [], "error": report.reason}
        )
    limits = report.occupancy.limits if report.occupancy else []
    return {
        **item,
        "origin": report.origin,
        **figures(report),
        "limited_by": limits[0].resource.value if limits else None,
        "limits": [
            {"resource": each.resource.value, "amount": each.amount, "enough": each.enough} for each in limits
        ],
        "loops": list(map(_loop, report.loops)),
        "causes": list(map(_cause, report.causes)),
    }


def change_item(change: Change) -> Item:
    versus = report_item(change.file, change.after)
    return report_item(change.file, change.before) | {"versus": versus, "changes": change.differences}


def _place(place: Place) -> Item:
    return {
        "line": None if place.line is None else place.line + 1,
        "source": place.source and str(place.source),
    }


def _mention(mention: Mention) -> Item:
    return {"text": mention.text, **_place(mention.place)}


def _loop(loop: LoopReport) -> Item:
    waits = [
        _mention(wait) | {"distance": distance, "loads": [*map(_mention, loads)]}
        for wait, loads, distance in loop.waits
    ]
    return {
        "header": loop.header.text,
        **_place(loop.header.place),
        "depth": loop.depth,
        "instructions": sum(loop.kinds.values()),
        "kinds": loop.kinds,
        "spills": loop.spills,
        "reloads": loop.reloads,
        "waits": waits,
    }


def _cause(cause: Cause) -> Item:
    item = {"kind": cause.kind, **_place(cause.place), "message": sentence(cause.message)}
    live = [
        {**_place(place), "registers": registers, "opcode": opcode} for place, registers, opcode in cause.live
    ]
    return item | {"live": live} if live else item
