"""`amdgpu-ls/laneModes`: the runs of lines in each lane mode, for a gutter."""

from typing import Any

from amdgpu_ls.analysis.lane_modes import Run, lane_modes
from amdgpu_ls.server.server import Server
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.workspace.collector import bulk_work
from amdgpu_ls.workspace.document import Document

_RUNS = "lane mode runs"


def register(server: Server) -> None:
    @server.feature("amdgpu-ls/laneModes")
    def on_lane_modes(params: Any) -> list[dict[str, int | str]]:
        document = server.document(params.textDocument.uri)
        lines = range(params.range.start.line, params.range.end.line + 1)
        with bulk_work():
            return [
                {
                    "startLine": section.file_line(first),
                    "endLine": section.file_line(last),
                    "mode": mode.label,
                }
                for section in document.source.sections_in(lines)
                if section.is_function
                for first, last, mode in _runs(document, section)
            ]


def _runs(document: Document, section: Section) -> list[Run]:
    """Kept on the section, so that an edit to one function reads no other again."""
    epoch, runs = section.memo.get(_RUNS, (None, []))
    if epoch != document.epoch:
        subject = document.subject(section)
        is_shown = subject.target.is_amdgcn and lane_modes(subject).changes_mode
        runs = list(lane_modes(subject).runs()) if is_shown else []
        section.memo[_RUNS] = document.epoch, runs
    return list(runs)
