import json
import os
from pathlib import Path

import pytest

from tests.support.cases import CASES
from tests.support.commands import assert_llvm_accepts, cli
from tests.workspace.previews.samples import NARROW_BALLOT, unwaited


def fix(*arguments, stdin=None):
    return cli("check", "--fix", "--unsafe-fixes", "--llvm", "none", *arguments, stdin=stdin)


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "vote.ll"
    path.write_bytes(NARROW_BALLOT.encode())
    return path


def test_it_keeps_endings_mark_mode_and_links(file):
    clean = fix("-", stdin=NARROW_BALLOT).stdout
    assert "ballot.i64" in clean
    file.write_bytes(("\ufeff" + NARROW_BALLOT.replace("\n", "\r\n")).encode())
    file.chmod(0o750)
    link = file.with_name("link.ll")
    link.symlink_to(file.name)
    result = fix(link)
    assert (result.exit_code, result.stdout) == (0, "")
    assert "applied 1 fix" in result.stderr
    assert file.read_bytes() == ("\ufeff" + clean.replace("\n", "\r\n")).encode()
    assert (link.is_symlink(), file.stat().st_mode & 0o777) == (True, 0o750)
    assert sorted(file.parent.iterdir()) == [link, file]


def test_a_file_with_nothing_to_fix_is_not_written(file):
    fix(file)
    before = file.stat()
    assert fix(file).exit_code == 0
    assert (file.stat().st_ino, file.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_a_guess_is_reported_and_not_applied():
    text = NARROW_BALLOT.replace("ret i64 %all", "ret i64 %alll")
    result = fix("-", "--format", "json", stdin=text)
    assert result.exit_code == 1
    assert "%alll" in result.stdout
    report = json.loads(result.stderr[result.stderr.index("[") :])
    assert "unknown-name" in [item["code"] for item in report]


@pytest.mark.parametrize(
    "line", ["; CHECK: v_cmp", "; GFX9-NEXT: v_cmp", "; RUN: llc -mcpu=gfx900 %s | FileCheck %s"]
)
def test_a_filecheck_test_needs_force(file, line):
    text = f"{NARROW_BALLOT}{line}\n".encode()
    file.write_bytes(text)
    result = fix(file)
    assert (result.exit_code, file.read_bytes()) == (1, text)
    assert "--force" in result.stderr
    fix("--force", file)
    assert b"ballot.i64" in file.read_bytes()


def test_it_goes_on_until_none_is_left():
    result = fix("-", stdin=unwaited(40, "gfx900"))
    assert (result.exit_code, result.stdout.count("S_WAITCNT")) == (0, 40)


def test_machine_code_for_several_processors_gets_only_what_suits_all():
    assert fix("-", stdin=unwaited(1, "gfx900", "gfx906")).stdout.count("S_WAITCNT") == 1
    text = unwaited(1, "gfx900", "gfx1100")
    result = fix("-", stdin=text)
    assert (result.exit_code, result.stdout) == (1, text)
    assert "--mcpu" in result.stderr


@pytest.mark.parametrize("moment", ["fsync", "replace"])
def test_a_change_made_meanwhile_is_kept(file, monkeypatch, moment):
    owner = os if moment == "fsync" else Path
    real = getattr(owner, moment)

    def edit_first(*arguments):
        monkeypatch.undo()
        with file.open("a") as meanwhile:
            meanwhile.write("; mine\n")
        return real(*arguments)

    monkeypatch.setattr(owner, moment, edit_first)
    assert fix(file).exit_code == 0
    assert b"; mine" in file.read_bytes()
    assert b"ballot.i64" in file.read_bytes()


def test_what_cannot_be_written_or_read_stays_as_it_is(file):
    file.chmod(0o444)
    result = fix(file)
    assert (result.exit_code, file.read_bytes()) == (2, NARROW_BALLOT.encode())
    assert "read-only" in result.stderr
    bitcode = b"BC\xc0\xde\x35\x14\0\0"
    result = fix("-", stdin=bitcode)
    assert (result.exit_code, result.stdout_bytes) == (2, bitcode)


@pytest.mark.llvm
@pytest.mark.parametrize("case", sorted(CASES.glob("core/*")), ids=lambda path: path.name)
def test_the_cases_come_out_valid_with_no_fix_left(case):
    text = case.read_text()
    result = fix("-", stdin=text)
    assert "= fix:" not in result.stderr
    if "expect:" in text and case.name != "ballot-wave-size.ll":  # its i32 result has no room for 64 lanes
        assert result.stdout != text
        assert_llvm_accepts(result.stdout)
    else:
        assert result.stdout == text
