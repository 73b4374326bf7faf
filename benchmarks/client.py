"""The least that an editor does, so that the times are the server's."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

Message = dict[str, Any]

PRODUCT = [sys.executable, "-m", "amdgpu_ls"]
_CAPABILITIES = {
    "textDocument": {
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
        "hover": {"contentFormat": ["markdown"]},
        "completion": {"completionItem": {"snippetSupport": True}},
        "codeAction": {"resolveSupport": {"properties": ["edit"]}},
    },
    "experimental": {"llvmStatus": True},
}


@contextmanager
def server(**settings: object) -> Iterator["Client"]:
    """A new server that has just answered `initialize`."""
    with subprocess.Popen([*PRODUCT, "--stdio"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            client = Client(process)
            options = {"capabilities": _CAPABILITIES, "initializationOptions": settings}
            client.request("initialize", {"processId": None, "rootUri": None, **options})
            client.notify("initialized", {})
            yield client
        finally:
            process.kill()


class Client:
    """It has one document open at a time."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self._process = process
        self._ids = count()
        self.uri, self._version = "", 0
        self._published: list[Message] | None = None

    def open(self, text: str, suffix: str, folder: Path = Path("/")) -> None:
        self.uri = (folder / f"benchmark{next(self._ids)}{suffix}").as_uri()
        self._version, self._published = 0, None
        item = {"uri": self.uri, "languageId": "", "version": 0, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": item})

    def close(self) -> None:
        self.notify("textDocument/didClose", {"textDocument": {"uri": self.uri}})

    def edit(self, line: int, column: int, text: str, replaced: int = 0) -> None:
        self._version, self._published = self._version + 1, None
        start, end = ({"line": line, "character": at} for at in (column, column + replaced))
        change = {"range": {"start": start, "end": end}, "text": text}
        document = {"uri": self.uri, "version": self._version}
        self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": [change]})

    def ask(self, feature: str, line: int = 0, column: int = 0) -> Any:
        place = {"textDocument": {"uri": self.uri}, "position": {"line": line, "character": column}}
        return self.request(f"textDocument/{feature}", place)

    def finish_checking(self, line: int) -> None:
        """The function with that line, as listing its fixes does."""
        at = {"line": line, "character": 0}
        params = {
            "textDocument": {"uri": self.uri},
            "range": {"start": at, "end": at},
            "context": {"diagnostics": []},
        }
        self.request("textDocument/codeAction", params)

    def diagnostics(self, suffice: Callable[[list[Message]], bool] = lambda found: True) -> list[Message]:
        """Waits for those of the document as it now is."""
        while self._published is None or not suffice(self._published):
            self._receive()
        return self._published

    def await_llvm(self) -> None:
        """Until LLVM's verifiers are done with a document that has just been opened, if they read it."""
        while self._receive().get("method") != "amdgpu-ls/llvmStatus":
            pass

    def cpu_milliseconds(self) -> float:
        """With those of its children that have ended. Linux counts them in steps of 10."""
        ticks = Path(f"/proc/{self._process.pid}/stat").read_text().rpartition(")")[2].split()[11:15]
        return 1000 * sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    def megabytes(self, field: str = "VmRSS") -> float:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) / 1024

    def notify(self, method: str, params: Message) -> None:
        self._send({"method": method, "params": params})

    def request(self, method: str, params: Message) -> Any:
        number = next(self._ids)
        self._send({"id": number, "method": method, "params": params})
        while "method" in (message := self._receive()) or message["id"] != number:
            pass
        if "error" in message:
            raise RuntimeError(f"{method} failed: {message['error']}")
        return message["result"]

    def _send(self, message: Message) -> None:
        assert self._process.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self._process.stdin.flush()

    def _receive(self) -> Message:
        output = self._process.stdout
        assert output
        headers = dict(line.split(b":", 1) for line in iter(lambda: output.readline().strip(), b""))
        if not headers:
            raise RuntimeError("the server has stopped")
        message: Message = json.loads(output.read(int(headers[b"Content-Length"])))
        if "id" in message and "method" in message:  # it shows nothing, and applies no edit
            self._send({"id": message["id"], "result": {"success": True, "applied": False}})
        if message.get("method") == "textDocument/publishDiagnostics":
            params = message["params"]
            if (params["uri"], params.get("version")) == (self.uri, self._version):
                self._published = params["diagnostics"]
        return message
