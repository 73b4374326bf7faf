"""Input that is no LLVM text, and trouble with the process itself."""

import json
import os
import signal
import subprocess
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import pytest

from amdgpu_ls.workspace.files import workers
from tests.support.commands import cli
from tests.support.samples import COMMAND, TWO_FAULTS, UNKNOWN, found, process, saved

FILE_COMMANDS = [
    ["explain"],
    ["graph"],
    ["blame"],
    ["pipeline"],
    ["run", "--pass", "merge-waits"],
    ["check", "--fix"],
]


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda path: saved(path, b"BC\xc0\xde\x35\x14\0\0"), "LLVM bitcode"),
        (lambda path: saved(path, TWO_FAULTS.encode("utf-16")), "UTF-16"),
        (lambda path: saved(path, TWO_FAULTS.encode("utf-16-be")), "UTF-16"),
        (lambda path: saved(path, b"\x7fELF\x02\x01\x01\0"), "binary"),
        (lambda path: path.symlink_to("gone"), "No such file"),
        (lambda path: path.symlink_to(path), "symbolic links"),
        (lambda path: path.symlink_to("/dev/zero"), "a device"),
        (os.mkfifo, "a pipe that nothing writes to"),
    ],
)
def test_an_unreadable_file_gets_its_cause_and_the_others_are_checked(tmp_path, make, words):
    make(tmp_path / "a.ll")
    saved(tmp_path / "b.ll", TWO_FAULTS)
    result = cli("check", "--llvm", "none", "--format", "json", tmp_path)
    assert (result.exit_code, len(json.loads(result.stdout))) == (2, 2)
    assert words in result.stderr
    for command in FILE_COMMANDS:
        result = cli(*command, "--llvm", "none", tmp_path / "a.ll")
        assert result.exit_code == 2
        assert words in result.stderr


def test_a_pipe_with_a_writer_is_read():
    reader, writer = os.pipe()
    with os.fdopen(reader):
        os.write(writer, TWO_FAULTS.encode())
        os.close(writer)
        assert UNKNOWN in found(f"/dev/fd/{reader}")


def _die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def _exhaust(*_):
    raise MemoryError


@pytest.mark.parametrize(("fate", "words"), [(_die, "died"), (_exhaust, "memory"), (lambda: 1 / 0, "a bug")])
def test_a_worker_that_fails_costs_one_file_and_never_looks_clean(tmp_path, monkeypatch, fate, words):
    for name in "abcde":
        saved(tmp_path / f"{name}.ll", TWO_FAULTS)
    real = workers.read_bytes
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    monkeypatch.setattr(
        "concurrent.futures.ProcessPoolExecutor", partial(ProcessPoolExecutor, mp_context=get_context("fork"))
    )
    monkeypatch.setattr(workers, "read_bytes", lambda name: fate() if name.endswith("c.ll") else real(name))
    result = cli("check", "--llvm", "none", "--format", "json", tmp_path)
    assert {each["file"][-4] for each in json.loads(result.stdout)} == set("abde")
    assert result.exit_code == 2
    assert any("c.ll: " in line and words in line for line in result.stderr.splitlines())


def test_output_that_cannot_be_written_is_no_verdict(tmp_path):
    path = saved(tmp_path / "a.ll", TWO_FAULTS)
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as unread:
        result = process("check", "--llvm", "none", path, stdout=unread)
    assert (result.returncode, result.stderr) == (141, b"")


def test_a_terminal_without_the_files_characters_gets_the_rest(tmp_path):
    path = saved(tmp_path / "日本.ll", TWO_FAULTS.replace("%nowhere", '%"日本"'))
    result = process("check", "--llvm", "none", path, env=os.environ | {"PYTHONIOENCODING": "latin-1"})
    assert result.returncode == 1
    assert b"error[unknown-name]" in result.stdout
    assert b"Traceback" not in result.stderr


def test_ctrl_c_ends_the_command_and_its_workers_quietly(tmp_path):
    os.mkfifo(pipe := tmp_path / "a.ll")
    saved(tmp_path / "b.ll", TWO_FAULTS)
    held = os.open(pipe, os.O_RDWR)
    command = [*COMMAND, "check", "--llvm", "none", tmp_path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as running:
        os.write(held, b"\n" * (1 << 20))  # returns once a worker is reading
        os.killpg(running.pid, signal.SIGINT)
        errors = running.communicate(timeout=60)[1]
    os.close(held)
    assert (running.returncode, errors) == (130, b"Interrupted.\n")
