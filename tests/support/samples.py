"""Small files with known faults, and ways to ask about them."""

import subprocess
import sys

from tests.support.cases import CASES
from tests.support.commands import cli_json
from tests.support.snippets import ir, mir, unmarked

COMMAND = [sys.executable, "-m", "amdgpu_ls"]

LATE_WAIT = mir(
    """
    bb.0:
      $sgpr6 = S_MOV_B32_term $sgpr2
      S_WAITCNT 0
      S_BRANCH %bb.1
    bb.1:
      S_ENDPGM 0
    """
)
TWO_FAULTS = ir(
    """
    define i32 @f(i32 %x) {
      %a = add i32 %x, %nowhere
      %b = add i32 %x,
      ret i32 %a
    }
    """
)
UNKNOWN, SYNTAX = (3, "unknown-name"), (4, "syntax")


def case(name):
    return unmarked((CASES / name).read_text("utf-8"))


def saved(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def found(*arguments, stdin=None, llvm="none"):
    return [
        (each["line"], each["code"]) for each in cli_json("check", "--llvm", llvm, *arguments, stdin=stdin)
    ]


def codes(diagnostics):
    return [each.code for each in diagnostics]


def process(*arguments, **options):
    """A real process, for what a runner in this one cannot show."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 120, **options}
    return subprocess.run([*COMMAND, *map(str, arguments)], **options)
