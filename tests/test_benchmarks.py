"""The benchmark keeps working. No time is asserted."""

import subprocess
import sys
from pathlib import Path

import pytest

from amdgpu_ls.discovery import module_names
from amdgpu_ls.server.main import create_server
from amdgpu_ls.workspace.settings import Settings
from benchmarks.inputs import DIALECTS, generate
from benchmarks.inputs.writer import Shape
from benchmarks.plan import baseline
from tools.corpus import opened

ROOT = Path(__file__).parent.parent
SHAPE = Shape(functions=3, lines=200, depth=3)
UNTIMED = {
    # Other measures have these, or they do no work of their own.
    *("initialized", "shutdown", "workspace/didChangeConfiguration"),
    *("textDocument/didOpen", "textDocument/didChange", "textDocument/didClose"),
    # Their time is that of a checkout's own scripts.
    *("amdgpu-ls.runLit", "amdgpu-ls.updateChecks"),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_inputs_have_the_size_asked_for_and_no_fault(dialect):
    document = opened(generate(dialect, SHAPE).text, "input" + dialect.suffix)
    document.check()
    assert [len(section.code.lines) for section in document.source.functions()[-3:]] == [200] * 3
    assert [found.message for found in document.diagnostics()] == []


@pytest.mark.llvm
@pytest.mark.parametrize("dialect", DIALECTS)
def test_llvm_verifies_the_inputs(dialect):
    assert baseline(generate(dialect, SHAPE)) > 0


@pytest.mark.llvm
@pytest.mark.corpus
@pytest.mark.skipif(sys.platform != "linux", reason="the benchmark reads /proc")
def test_every_measure_gives_its_rows():
    options = ["--scale", "0.001", "--input", "ir", "--input", "final-mir", "--corpus", "tests/cases"]
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks", *options], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    for measure in (
        "open to",
        "ten times the size",
        "one function of",
        "findings",
        "completion",
        "opens and",
        "initialize",
        "corpus",
        "loop depth",
        "peak memory",
        *module_names("amdgpu_ls.cli.commands"),
    ):
        assert measure in done.stdout
    registered = create_server(Settings()).protocol.fm
    assert {
        name for name in (*registered.features, *registered.commands) if f"`{name}" not in done.stdout
    } == UNTIMED
