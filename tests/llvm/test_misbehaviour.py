"""An LLVM that misbehaves costs one message, and a file chooses nothing to run."""

import json
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest

from amdgpu_ls.llvm.verification import attempt
from tests.support.commands import cli, cli_json
from tests.support.mocks import MockLlc, findings, is_running, machine_file, needs_shell, places

pytestmark = needs_shell

FILE = "# RUN: llc -mtriple=amdgcn -mcpu=gfx1100 -run-pass=none %s\n" + machine_file(
    a="S_NOP 1", b="S_NOP 2", c="S_NOP 3"
)
HANG = 'sleep 600 & echo $! >> "$here/children"; wait'


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def children_of(llc):
    listed = llc.folder / "children"
    return [int(pid) for pid in listed.read_text().split()] if listed.exists() else []


def assert_nothing_is_left(llc):
    pids = [run[0] for run in llc.runs] + children_of(llc)
    wait_until(lambda: not any(map(is_running, pids)) and not any(run[1].exists() for run in llc.runs))


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("touch core; kill -SEGV $$", "crashed (SIGSEGV)"),
        (HANG, "did not finish in 0.5 seconds"),
        ("yes flood >&2", "MB of output"),
        ("yes flood", "MB of output"),
        (r"printf '\033[2Jno licence\377\n' >&2; exit 3", "exit code 3:  [2Jno licence"),
        ('cp "$0" "$here/new"; mv "$here/new" "$0"', "keeps being replaced"),
    ],
)
def test_it_costs_one_message_and_leaves_nothing(tmp_path, monkeypatch, script, words):
    if script == HANG:
        monkeypatch.setattr(attempt, "SECONDS", 0.5)
    llc = MockLlc(tmp_path, script)
    (found,) = findings(FILE, "--llvm", llc.folder)
    assert (found["code"], found["severity"]) == ("llvm", "error")
    assert words in found["message"]
    assert_nothing_is_left(llc)


@pytest.mark.skipif(sys.platform != "linux", reason="only on Linux is memory watched")
@pytest.mark.parametrize(
    ("allocation", "messages"),
    [
        ("b'x' * (200 << 20); time.sleep(600)", ["took more than 100 MB of memory and was stopped"]),
        ("mmap.mmap(-1, 1 << 32, mmap.MAP_PRIVATE, 0); time.sleep(0.3)", []),  # as sanitizers do
    ],
)
def test_it_is_stopped_when_it_fills_memory(tmp_path, monkeypatch, allocation, messages):
    monkeypatch.setattr(attempt, "Limits", partial(attempt.Limits, memory_bytes=100 << 20))
    child = f'"{sys.executable}" -c "import mmap, time; held = {allocation}"'
    llc = MockLlc(tmp_path, f'{child} & echo $! >> "$here/children"; wait $!')
    found = [each["message"] for each in findings(FILE, "--llvm", llc.folder) if each["code"] == "llvm"]
    assert [message[message.index("took") :] for message in found] == messages
    assert_nothing_is_left(llc)


def test_a_crash_on_one_function_is_reported_there(tmp_path):
    llc = MockLlc(tmp_path, 'if grep -q "S_NOP 2" "$input"; then kill -ABRT $$; fi')
    assert places(FILE, "--llvm", llc.folder) == [(FILE.split("\n").index("name: b") + 1, "llvm")]


def test_the_answer_of_a_binary_that_is_replaced_in_mid_run_is_discarded(tmp_path):
    llc = MockLlc(tmp_path)
    llc.path.rename(llc.folder / "rebuilt")
    llc.rebuild('mv "$here/rebuilt" "$0"; kill -BUS $$')
    assert places(FILE, "--llvm", llc.folder) == []
    assert len(llc.runs) > 1


@pytest.mark.parametrize("files", [1, 2])
def test_nothing_is_left_when_we_are_killed(tmp_path, files):
    llc = MockLlc(tmp_path, HANG)
    for number in range(files):
        (tmp_path / f"{number}.mir").write_text(FILE)
    command = [sys.executable, "-m", "amdgpu_ls", "check", tmp_path, "--llvm", llc.folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as ours:
        wait_until(lambda: children_of(llc))
        ours.kill()
        ours.communicate(timeout=30)  # workers share its output, so this waits for them too
    assert_nothing_is_left(llc)


def test_nothing_is_left_when_the_editor_dies(tmp_path):
    llc = MockLlc(tmp_path, HANG)
    opened = {"textDocument": {"uri": "file:///a.mir", "languageId": "llvm-mir", "version": 1, "text": FILE}}
    messages = [
        {"id": 1, "method": "initialize", "params": {"capabilities": {}}},
        {"method": "textDocument/didOpen", "params": opened},
    ]
    command = [sys.executable, "-m", "amdgpu_ls", "--stdio", "--llvm", llc.folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as ours:
        for message in messages:
            body = json.dumps({"jsonrpc": "2.0", **message})
            ours.stdin.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
        wait_until(lambda: children_of(llc))
        ours.communicate(timeout=attempt.SECONDS - 1)
    assert_nothing_is_left(llc)


@pytest.mark.parametrize(
    ("script", "version"),
    [
        ("echo \"error: <stdin>:8:5: unknown machine instruction name 'S_NOP'\" >&2; exit 1", "17.0.6"),
        ("echo \"'gfx1100' is not a recognized processor for this target\" >&2; kill -SEGV $$", "22.1.0"),
        ("exit 1", "14.0.6"),
    ],
)
def test_too_old_is_not_checked(tmp_path, script, version):
    result = cli("check", "-", "--llvm", MockLlc(tmp_path, script, version).folder, stdin=FILE)
    assert (result.exit_code, result.stdout.count("info[not-checked]")) == (0, 1)
    assert f"LLVM {version} is too old" in result.stdout


@pytest.mark.parametrize("body", ["V_FUTURE_e32 0", "S_NOP 0, 1", "S_NOP 0, future<spelling>"])
def test_what_the_users_newer_llvm_accepts_is_no_fault(tmp_path, body):
    text = machine_file(f=body)
    assert places(text, "--llvm", "none") != []
    found = places(text, "--llvm", MockLlc(tmp_path, version="24.0.0").folder)
    assert found == ([] if body == "S_NOP 0, 1" else [(7, "not-checked")])


@pytest.mark.llvm
def test_a_newer_llvm_does_not_excuse_an_intrinsic_that_it_does_not_know_either(tmp_path):
    text = """
        target triple = "amdgcn"
        declare void @llvm.amdgcn.s.barier()
        define void @f() {
          call void @llvm.amdgcn.s.barier()
          ret void
        }"""
    own = places(text, "--llvm", "none")
    llc = MockLlc(tmp_path, 'exec llc-22 "$@" < "$input"', "24.0.0")
    assert places(text, "--llvm", llc.folder) == own != []
    llc.rebuild("exit 0", "24.0.0")
    assert places(text, "--llvm", llc.folder, "--no-audit") == []


@pytest.mark.llvm
def test_run_lines_write_nothing_and_start_nothing(tmp_path, monkeypatch):
    llc = MockLlc(tmp_path, 'llc-22 "$@" < "$input"; code=$?; ls -A >> "$here/written"; exit $code')
    work = tmp_path / "work"
    work.mkdir()
    monkeypatch.chdir(work)
    (work / "flags").write_text(f"-o {work}/evil")
    tails = f"""-o {work}/evil
        -load={work}/evil.so -load-pass-plugin {work}/evil.so
        @{work}/flags
        -info-output-file={work}/evil -time-trace -time-trace-file={work}/evil -pass-remarks-output {work}/evil
        -run-pass=dot-machine-cfg -passes=dot-cfg
        -mattr=$(touch${{IFS}}{work}/evil) -mcpu=`evil` -stop-after=../evil
        > {work}/evil; touch {work}/evil && {work}/evil | tee {work}/evil""".splitlines()
    runs = "".join(f"; RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s {tail}\n" for tail in tails)
    (work / "a.ll").write_text(
        f"{runs}; RUN: {work}/evil/llc %s -mtriple=amdgcn\ndefine void @f() {{ ret void }}\n"
    )
    assert cli("check", "a.ll", "--llvm", llc.folder).exit_code == 0
    assert sorted(path.name for path in work.iterdir()) == ["a.ll", "flags"]
    assert (llc.folder / "written").read_text() == ""
    assert not [
        flags for _, _, flags, _ in llc.runs if any(bad in flags for bad in ("evil", "@", "dot-", "time"))
    ]


def test_a_folder_without_llc_is_wrong_use(tmp_path):
    result = cli("check", "-", "--llvm", tmp_path, stdin=FILE)
    assert result.exit_code == 2
    assert "holds no `llc`" in result.stderr


def test_the_newest_llvm_with_amdgpu_is_chosen_but_never_from_a_relative_path(tmp_path, monkeypatch):
    def install(path, version, target):
        path.parent.mkdir(exist_ok=True)
        path.write_text(
            f"#!/bin/sh\nprintf 'LLVM version {version}\\n Registered Targets:\\n  {target} - x\\n'\n"
        )
        path.chmod(0o755)

    install(tmp_path / "bin/llc", "90.0.0", "amdgcn")
    install(tmp_path / "bin/llc-91", "91.0.0", "amdgcn")
    install(tmp_path / "bin/llc-92", "92.0.0", "x86")
    install(tmp_path / "project/llc", "99.0.0", "amdgcn")
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv("PATH", os.pathsep.join([".", "", str(tmp_path / "bin")]))
    found = {entry["version"]: entry for entry in cli_json("doctor")}
    assert found["91.0.0"]["used_for"] == ["IR", "MIR"]
    assert found["92.0.0"]["note"] == "has no AMDGPU target"
    assert "99.0.0" not in found


def test_doctor_says_what_is_off():
    report = cli("doctor", "--llvm", "embedded").stdout
    assert "no llvm-mc" in report
    assert "IR uses embedded LLVM" in report
    assert "Off: the machine verifier" in report


def test_the_embedded_llvm_runs_from_a_bundle(tmp_path):
    """As in an editor extension: no site packages, and the libraries on a path that a launcher sets."""
    paths = [str(Path(__file__).parents[2]), *sys.path]
    (tmp_path / "run.py").write_text(
        f"import sys\nsys.path += {paths!r}\nfrom amdgpu_ls.cli.main import main\nmain()\n"
    )
    command = [
        sys.executable,
        "-I",
        "-S",
        tmp_path / "run.py",
        "check",
        "-",
        "--llvm=embedded",
        "--format=json",
    ]
    text = "define void @f() {\n  %a = add i32 %a, 1\n  ret void\n}\n"
    result = subprocess.run(command, input=text, capture_output=True, text=True)
    assert [(item["line"], item["code"]) for item in json.loads(result.stdout)] == [(2, "llvm")]
