"""A client that writes its own bytes, so that it can send what no library would."""

import json
import subprocess
import sys
import tempfile
import threading
from itertools import count

SILENCE = object()
_PATIENCE_SECONDS = 60


class Wire:
    """`answers` maps a server request's method to the rest of the response, or to SILENCE."""

    def __init__(self, answers=None, command=(sys.executable, "-m", "amdgpu_ls"), **popen):
        self.answers, self.seen = answers or {}, []
        self._numbers, self._news, self._writing = count(1), threading.Condition(), threading.Lock()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            [*command, "--stdio"], stdin=pipe, stdout=pipe, stderr=self._log, **popen
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        with self.process, self._log:
            self.process.stdin.close()
            self.process.wait(_PATIENCE_SECONDS)
            self._reader.join()
            self._log.seek(0)
            assert not self._log.read().decode()

    def write(self, data):
        with self._writing:
            if not self.process.stdin.closed:
                self.process.stdin.write(data)
                self.process.stdin.flush()

    def send(self, body):
        body = body if isinstance(body, bytes) else json.dumps({"jsonrpc": "2.0", **body}).encode()
        self.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))

    def notify(self, method, params=None):
        self.send({"method": method, "params": params})

    def ask(self, method, params=None):
        """The whole response."""
        number = next(self._numbers)
        self.send({"id": number, "method": method, "params": params})
        return self.response(number)

    def response(self, number):
        return self.wait(lambda message: "method" not in message and message["id"] == number)

    def wait(self, condition):
        with self._news:
            found = self._news.wait_for(lambda: next(filter(condition, self.seen), None), _PATIENCE_SECONDS)
        assert found, self.seen[-5:]
        return found

    def start(self, capabilities=None, options=None, **more):
        params = {"capabilities": capabilities or {}, "initializationOptions": options, **more}
        result = self.ask("initialize", params)["result"]
        self.notify("initialized", {})
        return result["capabilities"]

    def open(self, uri, text, language="", version=1):
        item = {"uri": uri, "languageId": language, "version": version, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": item})

    def change(self, uri, version, *changes):
        params = {"textDocument": {"uri": uri, "version": version}, "contentChanges": changes}
        self.notify("textDocument/didChange", params)

    def sent(self, method):
        return [message["params"] for message in self.seen if message.get("method") == method]

    def diagnostics(self, uri, version=1, until=lambda found: True):
        def is_it(message):
            params = message["params"] if message.get("method") == "textDocument/publishDiagnostics" else {}
            return (params.get("uri"), params.get("version")) == (uri, version) and until(
                params["diagnostics"]
            )

        return self.wait(is_it)["params"]["diagnostics"]

    def _read(self):
        stream = self.process.stdout
        while header := stream.readline():
            length = int(header.removeprefix(b"Content-Length: "))
            while stream.readline().strip():
                pass
            message = json.loads(stream.read(length))
            if "method" in message and "id" in message:
                answer = self.answers.get(message["method"], {"result": None})
                if answer is not SILENCE:
                    self.send({"id": message["id"], **answer})
            with self._news:
                self.seen.append(message)
                self._news.notify_all()
