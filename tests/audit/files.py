"""The miscompiled cases, to be varied, and an llc whose passes do as a test says."""

import re

from tests.support.cases import MISCOMPILES
from tests.support.commands import cli_json
from tests.support.mocks import MockLlc
from tests.support.snippets import markers, unmarked


def case(name, flags=""):
    """With `flags` in place of its processor and features."""
    text = (MISCOMPILES / name).read_text()
    return re.sub(r"-mcpu=\S+( -mattr=\S+)?", flags, text, count=1) if flags else text


def found_in(text, *options, command="check"):
    return cli_json(command, "-", *options, stdin=unmarked(text))


def alarms_in(text, *options):
    found = found_in(text, *options)
    return sorted((each["line"], each["code"]) for each in found if each["severity"] in ("error", "warning"))


def check_compiled(text, *options):
    assert alarms_in(text, *options) == sorted(markers(text) + markers(text, "expect-compiled"))


def llc_that_prints(folder, output):
    """The options that choose it."""
    mock = MockLlc(folder, 'case "$*" in *-run-pass=none*) ;; *) cat "$here/output" ;; esac')
    (mock.folder / "output").write_text(unmarked(output))
    return "--llvm", mock.folder
