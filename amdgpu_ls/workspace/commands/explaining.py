"""What the analyses say of a function, in lines of the file."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from amdgpu_ls.analysis.values.pressure import Peak, pressure_peaks
from amdgpu_ls.analysis.wqm import Run, lane_modes
from amdgpu_ls.model.context import is_machine
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.workspace.documents.document import Document


class Explanation(NamedTuple):
    """Of one instruction. Lines count from 1."""

    function: str
    line: int
    needs: str
    runs_in: str
    because: list[int]


def explanations(document: Document, section: Section, longest_chain: int) -> Iterator[Explanation]:
    """A longer chain loses its middle, as n instructions in a row would otherwise list n²/2 lines."""
    context = document.context(section)
    modes = lane_modes(context)
    for instruction in context.function.instructions:
        need = modes.need(instruction)
        causes = [cause for _, cause in islice(modes.needs.chain(instruction), longest_chain)]
        if len(causes) == longest_chain:
            causes[-1] = modes.needs.origin(instruction)
        yield Explanation(
            context.function.name,
            section.file_line(instruction.line) + 1,
            need.mode.label if need else "none",
            modes.runs_in(instruction).label,
            [section.file_line(cause.line) + 1 for cause in causes],
        )


def are_modes_predicted(document: Document, section: Section) -> bool:
    return lane_modes(document.context(section)).is_predicted


def mode_runs(document: Document, section: Section) -> list[Run]:
    """Empty where the mode never changes. Kept on the section, which outlives its model."""
    epoch, runs = section.memo.get(mode_runs, (None, []))
    if epoch != document.epoch:
        context = document.context(section)
        is_shown = context.target.is_amdgcn and lane_modes(context).changes_mode
        runs = list(lane_modes(context).runs()) if is_shown else []
        section.memo[mode_runs] = document.epoch, runs
    return [Run(section.file_line(first), section.file_line(last), mode) for first, last, mode in runs]


def register_peaks(document: Document, section: Section) -> list[Peak]:
    context = document.context(section)
    peaks = pressure_peaks(context.function) if is_machine(context) else []
    return [peak._replace(line=section.file_line(peak.line)) for peak in peaks]
