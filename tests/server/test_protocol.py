"""The server under clients that are minimal, silent, rude or wrong. Each test also holds stderr empty."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support.wire import SILENCE, Wire

NO_LLVM = {"llvm": "none"}
FAULTY = (Path(__file__).parents[2] / "examples/negated-mask.mir").read_text()
CLEAN = "define void @f() {\n  ret void\n}\n"
TOP = {"line": 0, "character": 0}
CONFIGURATION = "workspace/configuration"


def at(uri, position=TOP):
    span = {"start": position, "end": position}
    return {"textDocument": {"uri": uri}, "position": position, "range": span, "context": {"diagnostics": []}}


def error_of(response):
    return response["error"]["code"]


@pytest.fixture(scope="module")
def wire():
    """Its capabilities are partly unreadable, and it answers nothing."""
    with Wire({"window/showDocument": SILENCE}) as running:
        odd = {"semanticTokens": {}, "hover": {"contentFormat": 7}}
        found = running.start({"textDocument": odd, "general": {"positionEncodings": ["utf-32"]}}, NO_LLVM)
        assert found["positionEncoding"] == "utf-32"
        yield running


def test_requests_out_of_turn_are_refused_and_the_status_follows_shutdown():
    with Wire() as wire:
        wire.open("untitled:early", CLEAN)
        assert error_of(wire.ask("textDocument/hover", at("untitled:early"))) == -32002
        wire.start(options=NO_LLVM)
        assert error_of(wire.ask("initialize", {"capabilities": {}})) == -32600
        assert wire.ask("shutdown", {})["result"] is None
        assert error_of(wire.ask("workspace/symbol", {"query": ""})) == -32600
        wire.notify("exit")
        assert wire.process.wait(60) == 0


def test_exit_without_shutdown_is_a_failure():
    with Wire() as wire:
        wire.notify("exit")
        assert wire.process.wait(60) == 1


def test_the_editor_may_name_its_process_on_the_command_line():
    editor = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    with editor, Wire(command=(sys.executable, "-m", "amdgpu_ls", f"--clientProcessId={editor.pid}")) as wire:
        wire.start(options=NO_LLVM)
        time.sleep(0.6)
        wire.ask("workspace/symbol", {"query": ""})
        editor.communicate(b"\n")
        assert wire.process.wait(60) == 1


@pytest.mark.parametrize("lists_newer", [False, True])
def test_kinds_after_lsp_1_go_only_to_a_client_that_lists_them(lists_newer):
    newer = {"valueSet": list(range(1, 26))}
    text_document = {"documentSymbol": {"symbolKind": newer}, "completion": {"completionItemKind": newer}}
    capabilities = {"textDocument": text_document, "workspace": {"symbol": {"symbolKind": newer}}}
    uri = "file:///a.ll"
    with Wire() as wire:
        wire.start(capabilities if lists_newer else {}, NO_LLVM)
        wire.open(uri, "%T = type { i8 }\ndefine void @f() {\nentry:\n  %x = ad\n  ret void\n}\n")
        answers = [
            wire.ask("textDocument/documentSymbol", at(uri))["result"],
            wire.ask("workspace/symbol", {"query": ""})["result"],
            wire.ask("textDocument/completion", {"textDocument": {"uri": uri}, "position": {"line": 3, "character": 9}})["result"]["items"],
        ]  # fmt: skip
    assert [max(each["kind"] for each in answer) > 18 for answer in answers] == [lists_newer] * 3


def test_the_server_ends_with_an_editor_whose_pipe_stays_open():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as editor, Wire() as wire:
        wire.start(options=NO_LLVM, processId=editor.pid)
        time.sleep(0.6)
        wire.ask("workspace/symbol", {"query": ""})
        editor.communicate(b"\n")
        assert wire.process.wait(60) == 1


@pytest.mark.parametrize(
    ("body", "code"), [(b"{", -32700), (b"\xff", -32700), (b"", -32700), (b"[]", -32600), (b"{}", -32600)]
)
def test_what_is_no_message_gets_an_error(wire, body, code):
    wire.seen.clear()
    wire.send(body)
    assert error_of(wire.response(None)) == code


@pytest.mark.parametrize(
    ("method", "params", "code"),
    [
        ("textDocument/hover", None, -32602),
        ("textDocument/hover", [1], -32602),
        ("textDocument/hover", at("untitled:a", {"line": -1, "character": 0}), -32602),
        ("textDocument/formatting", None, -32601),
        ("no/such", {}, -32601),
        ("amdgpu-ls/status", {}, -32602),
        ("amdgpu-ls/status", at("untitled:never"), -32602),
        ("workspace/executeCommand", {"command": "no.such"}, -32602),
        ("workspace/executeCommand", {"command": "amdgpu-ls.applyPreview"}, -32602),
    ],
)
def test_a_wrong_request_gets_an_error(wire, method, params, code):
    assert error_of(wire.ask(method, params)) == code


def test_headers_come_in_any_case_and_order(wire):
    body = b'{"jsonrpc":"2.0","id":"x","method":"workspace/symbol","params":{"query":"none"}}'
    wire.write(b"content-type: a/b\r\ncontent-length:%d\r\n\r\n%s" % (len(body), body))
    assert wire.response("x")["result"] == []


def test_a_document_that_is_not_open_has_no_answers(wire):
    wire.change("untitled:never", 2, {"text": CLEAN})
    wire.notify("$/cancelRequest", {"id": 999})
    for method in ("hover", "definition", "codeAction", "inlayHint", "documentSymbol", "semanticTokens/full"):
        assert wire.ask(f"textDocument/{method}", at("untitled:never"))["result"] is None
    assert not wire.sent("window/showMessage")


def test_the_fix_comes_first_and_its_preview_waits_for_no_answer(wire):
    wire.open("untitled:Untitled-1", FAULTY)
    (found,) = wire.diagnostics("untitled:Untitled-1")
    place = at("untitled:Untitled-1", found["range"]["start"])
    fix, preview, *others = wire.ask("textDocument/codeAction", place)["result"]
    assert (fix["kind"], list(fix["edit"]["changes"])) == ("quickfix", ["untitled:Untitled-1"])
    assert not any(action["kind"].startswith("quickfix") for action in (preview, *others))
    uri = wire.ask("workspace/executeCommand", preview["command"])["result"]["uri"]
    assert [shown["uri"] for shown in wire.sent("window/showDocument")] == [uri]


def test_an_editor_that_cannot_show_a_preview_is_told_where_it_is():
    with Wire({"window/showDocument": {"error": {"code": -32601, "message": "no"}}}) as wire:
        wire.start(options=NO_LLVM)
        wire.open("untitled:a", CLEAN)
        graph = {"command": "amdgpu-ls.graph", "arguments": [{"uri": "untitled:a", "line": 0}]}
        uri = wire.ask("workspace/executeCommand", graph)["result"]["uri"]
        wire.wait(lambda message: uri in message.get("params", {}).get("message", ""))


@pytest.mark.parametrize(
    "answer", [SILENCE, {"result": None}, {"result": [None]}, {"error": {"code": -32601, "message": "no"}}]
)
def test_settings_that_are_sent_count_whatever_the_answer_to_the_question(answer):
    with Wire({CONFIGURATION: answer}) as wire:
        wire.start({"workspace": {"configuration": True}}, NO_LLVM)
        wire.open("untitled:a", FAULTY)
        assert wire.diagnostics("untitled:a")
        off = ["missing-exec-mask"]
        for settings in ({"ignore": off}, {"amdgpu-ls": {"ignore": off}}, {"amdgpu-ls.ignore": off}):
            for sent, until in ((settings, lambda found: not found), ({"ignore": []}, bool)):
                wire.seen.clear()
                wire.notify("workspace/didChangeConfiguration", {"settings": sent})
                wire.diagnostics("untitled:a", until=until)


def test_no_llvm_starts_before_the_settings_have_come(tmp_path):
    llc = tmp_path / "llc"
    llc.write_text(f"#!/bin/sh\n: > {tmp_path}/ran\n")
    llc.chmod(0o755)
    with Wire({CONFIGURATION: SILENCE}, env={**os.environ, "PATH": str(tmp_path)}) as wire:
        wire.start({"workspace": {"configuration": True}})
        wire.open("untitled:a", FAULTY)
        question = wire.wait(lambda message: message.get("method") == CONFIGURATION)
        time.sleep(0.5)
        wire.send({"id": question["id"], "result": [NO_LLVM]})
        wire.ask("shutdown")
    assert not (tmp_path / "ran").exists()


def test_of_two_fixes_on_a_line_the_one_at_the_cursor_comes_first(wire):
    wire.open(
        "untitled:two", "define i8 @f(i8 %left, i8 %right) {\n  %a = add i8 %lefd, %righd\n  ret i8 %a\n}\n"
    )
    found = wire.diagnostics("untitled:two")
    assert len(found) == 2
    for each in found:
        actions = wire.ask("textDocument/codeAction", at("untitled:two", each["range"]["start"]))["result"]
        assert [action["kind"] for action in actions[:2]] == ["quickfix", "quickfix"]
        assert actions[0]["diagnostics"][0]["range"] == each["range"]


@pytest.mark.parametrize("language", ["", "llvm"])
def test_what_is_pasted_into_a_new_file_is_read_as_if_it_were_opened(wire, language):
    uri, dump = f"untitled:new-{language}", (Path(__file__).parent / "pasted.dump").read_text()
    wire.open(uri, "", language)
    for version, text in enumerate((FAULTY, dump, CLEAN), 2):
        wire.change(uri, version, {"text": text, "range": None})
        wire.open(f"{uri}-{version}", text)
        pasted, opened = wire.diagnostics(uri, version), wire.diagnostics(f"{uri}-{version}")
        assert [each["code"] for each in pasted] == [each["code"] for each in opened]
    assert all("version" in each for each in wire.sent("textDocument/publishDiagnostics"))


def test_a_name_in_a_message_is_no_link():
    with Wire() as wire:
        wire.start(options=NO_LLVM)
        wire.open("untitled:a", CLEAN.replace("@f", '@"[press](command:quit)"'))
        diff = {"command": "amdgpu-ls.diffDump", "arguments": [{"uri": "untitled:a", "line": 0}]}
        wire.ask("workspace/executeCommand", diff)
        (shown,) = wire.sent("window/showMessage")
        assert "[press] (command:quit)" in shown["message"]
