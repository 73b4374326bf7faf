"""The control-flow graph: as data for a client that draws it, and as DOT for any other."""

from collections.abc import Iterator
from typing import Any

from amdgpu_ls.gc_tuning import bulk_work
from amdgpu_ls.ide.graph import Graph, as_dot, graph_of
from amdgpu_ls.server.arguments import function_of
from amdgpu_ls.server.lenses import Lens
from amdgpu_ls.server.server import Server
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.documents.functions import own_functions
from amdgpu_ls.workspace.previews.view import View

GRAPH = "amdgpu-ls.graph"


def register(server: Server) -> None:
    @server.feature("amdgpu-ls/graph")
    def on_graph(params: Any) -> dict[str, object] | None:
        document = server.document(params.textDocument.uri)
        section = document.source.section_at(params.position.line)
        with bulk_work():
            return _as_json(graph_of(section, document.context(section))) if section.is_function else None

    @server.command(GRAPH)
    def on_show(*arguments: Any) -> dict[str, str] | None:
        document, section = function_of(server, arguments)
        if server.client_understands("showGraph"):
            server.protocol.notify("amdgpu-ls/showGraph", {"uri": document.name, "line": section.start})
            return None
        view = View("graph", ".dot", as_dot(graph_of(section, document.context(section))))
        key = GRAPH, document.name, section.name
        page = server.viewer.show(key, f"{section.name}.dot", view, document.name)
        return {"uri": page.uri}

    def lenses(document: Document, lines: range) -> Iterator[Lens]:
        for section in own_functions(document, lines):
            yield Lens(section.start, GRAPH, "Graph", "Show the control-flow graph")

    server.lens_sources.append(lenses)


def _as_json(graph: Graph) -> dict[str, object]:
    blocks = [
        {
            "name": node.name,
            "line": node.line,
            "endLine": node.end_line,
            "modes": [run.mode for run in node.runs if run.mode],
            "instructions": sum(len(run.code) for run in node.runs),
        }
        for node in graph.nodes
    ]
    edges = [{"from": source, "to": target, "label": label} for source, target, label in graph.edges]
    return {"function": graph.function, "blocks": blocks, "edges": edges}
