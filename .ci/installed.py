"""The main job, on an installed copy with no system LLVM. `.ci/package` runs it beside the cases."""

import json
import re
import subprocess
import sysconfig
from pathlib import Path

# PATH holds no llc, but the usual folders are searched too. This makes them look empty, in this environment.
HIDE_LLVM = "import amdgpu_ls.llvm.programs.discovery as found; found._USUAL_FOLDERS.clear()\n"


def run(*arguments, status, given=None):
    result = subprocess.run(["amdgpu-ls", *arguments], input=given, capture_output=True, timeout=100)
    assert result.returncode == status, result
    return result.stdout.decode()


def checks_the_cases():
    """Both grammars and the tables."""
    marked = {
        (str(path), number, code)
        for path in Path("cases/core").iterdir()
        for number, line in enumerate(path.read_text("utf-8").split("\n"), 1)
        for code in re.findall(r"; expect: ([-\w]+)", line)
    }
    items = json.loads(run("check", "--format", "json", "--no-audit", "cases/core", status=1))
    alarms = [each for each in items if each["severity"] in ("error", "warning")]
    assert {(each["file"], each["line"], each["code"]) for each in alarms} == marked != set(), alarms


def uses_the_embedded_llvm():
    assert "/llc" not in run("doctor", status=0)
    refused = b"define i32 @f() {\n  %a = add i32 %a, 1\n  ret i32 %a\n}\n"
    assert "error[llvm]" in run("check", "-", status=1, given=refused)


def explains():
    assert '"needs": "wqm"' in run("explain", "--format", "json", "cases/core/wqm-needs.mir", status=0)


def serves():
    messages = [
        {"id": 1, "method": "initialize", "params": {"capabilities": {}}},
        {"id": 2, "method": "shutdown"},
        {"method": "exit"},
    ]
    bodies = [json.dumps({"jsonrpc": "2.0", **message}).encode() for message in messages]
    framed = b"".join(b"Content-Length: %d\r\n\r\n%s" % (len(body), body) for body in bodies)
    assert "hoverProvider" in run("--stdio", status=0, given=framed)


Path(sysconfig.get_path("purelib"), "sitecustomize.py").write_text(HIDE_LLVM)
checks_the_cases()
uses_the_embedded_llvm()
explains()
serves()
