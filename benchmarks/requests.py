"""Every request and command of the server, in CPU time with that of its child processes.

Each is asked once, in a file that has been checked. The audit and the kernel checks are off meanwhile.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from amdgpu_ls.rules.rule import codes_by_running
from amdgpu_ls.workspace.previews.request import Kind
from benchmarks.client import Client, Message, server
from benchmarks.plan import Plan, Row
from benchmarks.series import ASSEMBLY, DUMP, FAULTY, FINAL, IR, SELECTED, Costs, Form, worst_growths

_AT_A_POSITION = (
    *("hover", "completion", "signatureHelp", "definition", "references", "documentHighlight"),
    *("documentSymbol", "foldingRange"),
)
_SCREEN_LINES = 60
_OPERAND = re.compile(r"(?:= .*?(?:%v?|\$vgpr)|\tv_\w+ \w+, .*v)\d+")
_PREVIEWS: dict[Kind, Message] = {
    Kind.ASSEMBLY: {},
    Kind.RUN_LINE: {},
    Kind.PIPELINE: {},
    Kind.STEP: {"step": "si-insert-waitcnts"},
    Kind.COMPARE: {"mcpu": "gfx906"},
}


def every_request(plan: Plan) -> Iterator[Row]:
    return worst_growths(plan, costs_of)


def costs_of(form: Form, text: str) -> Costs:
    ignored = [code for codes in codes_by_running().values() for code in codes]
    with TemporaryDirectory() as folder, server(audit=False, ignore=ignored) as client:
        client.open(text, form.suffix, Path(folder))
        client.await_llvm()
        asker = _Asker(client, text.split("\n"))
        asker.read()
        if form in (IR, SELECTED):
            asker.edit()
        if form is IR:
            asker.compile()
        if form in (IR, FINAL, ASSEMBLY):
            asker.run()
        if form is FAULTY:
            asker.mend()
        if form is DUMP:
            asker.command("diffDump")
        return asker.costs


class _Asker:
    """The cursor is on an operand near the end of the file."""

    def __init__(self, client: Client, lines: list[str]) -> None:
        self.costs: dict[str, float] = {}
        self._client = client
        line, column = max(
            (n, found.end() - 1) for n, each in enumerate(lines) if (found := _OPERAND.search(each))
        )
        top, bottom = ({"line": at, "character": 0} for at in (max(line - _SCREEN_LINES, 0), line))
        self._position, self._screen = {"line": line, "character": column}, {"start": top, "end": bottom}

    def read(self) -> None:
        for name in _AT_A_POSITION:
            self.ask(
                f"textDocument/{name}",
                context={"includeDeclaration": True, "triggerKind": 1, "isRetrigger": False},
            )
        self.ask("textDocument/inlayHint")
        self.ask("textDocument/semanticTokens/range")
        tokens = self.ask("textDocument/semanticTokens/full")
        self.ask("textDocument/semanticTokens/full/delta", previousResultId=tokens["resultId"])
        self.ask("textDocument/codeAction", context={"diagnostics": []})
        lenses = self.ask("textDocument/codeLens")
        self._timed("codeLens/resolve", max(reversed(lenses), key=lambda lens: "data" in lens))
        self.ask("workspace/symbol", query="f")
        for name in ("laneModes", "graph", "llvms"):
            self.ask(f"amdgpu-ls/{name}")
        self.command("pressure")
        self.ask("workspace/textDocumentContent", **self.command("graph"))
        self.ask("amdgpu-ls/status")

    def edit(self) -> None:
        self.ask("textDocument/prepareRename")
        self.ask("textDocument/rename", newName="renamed")
        self.command("renumber")
        request = {
            "uri": self._client.uri,
            "kind": Kind.PASSES,
            "function": "f0",
            "passes": "whole-quad-mode",
        }
        self._timed("codeAction/resolve", {"title": "", "data": request})
        self.command("preview", **request)

    def compile(self) -> None:
        self.ask("amdgpu-ls/passes")
        label = self.ask("amdgpu-ls/pipeline")["configuration"]
        for kind, keys in _PREVIEWS.items():
            self.command("preview", kind=kind, **keys)
        self.command("blame")
        self.command("saveReproducer")
        self.command("runCheck", line=0)
        self.ask("amdgpu-ls/chooseConfiguration", label=label)

    def run(self) -> None:
        for name in ("resources", "report", "run", "setInputs", "hideValues"):
            self.command(name)

    def mend(self) -> None:
        place = self._client.diagnostics()[-1]["range"]
        actions = self.ask("textDocument/codeAction", range=place, context={"diagnostics": []})
        (request,) = next(each["command"]["arguments"] for each in actions if "command" in each)
        page = self.command("preview", **request)
        self._execute("amdgpu-ls.applyPreview", page["uri"])
        self.command("reduce", line=request["line"], code=request["code"])

    def ask(self, method: str, **more: object) -> Any:
        place = {"textDocument": {"uri": self._client.uri}, "position": self._position, "range": self._screen}
        return self._timed(method, place | more)

    def command(self, name: str, **more: object) -> Any:
        argument = {"uri": self._client.uri, "line": self._position["line"], **more}
        return self._execute(f"amdgpu-ls.{name}", argument, more.get("kind", ""))

    def _execute(self, command: str, argument: object, kind: object = "") -> Any:
        params = {"command": command, "arguments": [argument]}
        return self._timed("workspace/executeCommand", params, f"{command} {kind}".strip())

    def _timed(self, method: str, params: Message, name: str = "") -> Any:
        start = self._client.cpu_milliseconds()
        result = self._client.request(method, params)
        self.costs[name or method] = self._client.cpu_milliseconds() - start
        return result
