"""`amdgpu-ls/laneModes`: the runs of lines in each lane mode, for a gutter."""

from typing import Any

from amdgpu_ls.gc_tuning import bulk_work
from amdgpu_ls.server.server import Server
from amdgpu_ls.workspace.commands.explaining import mode_runs


def register(server: Server) -> None:
    @server.feature("amdgpu-ls/laneModes")
    def on_lane_modes(params: Any) -> list[dict[str, int | str]]:
        document = server.document(params.textDocument.uri)
        lines = range(params.range.start.line, params.range.end.line + 1)
        with bulk_work():
            return [
                {"startLine": first, "endLine": last, "mode": mode.label}
                for section in document.source.sections_in(lines)
                if section.is_function
                for first, last, mode in mode_runs(document, section)
            ]
