"""Past a limit the refusal is clear, and short of it nothing blows up."""

import os
import re
import resource

import pytest
from lsprotocol import types

from amdgpu_ls.workspace.documents import limits
from amdgpu_ls.workspace.documents.limits import LARGEST_FILE, LONGEST_LINE, MOST_CONFIGURATIONS, MOST_LINES
from tests.support.commands import cli, cli_json
from tests.support.samples import TWO_FAULTS, codes, process, saved
from tests.support.snippets import ir, mir


def capped():
    """These guard against blowing up. They are far above what a run needs, and time nothing."""
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


def test_files_past_a_limit_are_refused_and_the_others_checked(tmp_path):
    os.truncate(saved(tmp_path / "big.ll", ""), 1 << 40)
    saved(tmp_path / "long.ll", "\n" * (MOST_LINES + 1))
    saved(tmp_path / "wide.ll", "\r\n\r\n" + "x" * (LONGEST_LINE + 1))
    saved(
        tmp_path / "runs.ll",
        "".join(f"; RUN: llc -stress-regalloc={n} %s\n" for n in range(MOST_CONFIGURATIONS + 1)),
    )
    saved(tmp_path / "widest.ll", ";" * LONGEST_LINE + "\n" + TWO_FAULTS)
    result = process("check", "--llvm", "none", ".", cwd=tmp_path, preexec_fn=capped, text=True)
    assert result.returncode == 2
    assert result.stderr.splitlines() == [
        "big.ll: cannot be checked: it is larger than the limit of 128 MiB",
        "long.ll: cannot be checked: it is longer than the limit of 4,000,000 lines",
        "runs.ll: cannot be checked: it has more distinct RUN lines than the limit of 500",
        "wide.ll: cannot be checked: line 3 is longer than the limit of 4,000,000 characters",
        "2 errors and 0 warnings in 1 file.",
    ]


def test_standard_input_has_the_same_limit():
    result = cli("check", "-", stdin=bytes(LARGEST_FILE + 1))
    assert result.exit_code == 2
    assert "larger than the limit" in result.stderr


NESTS = {
    "type": lambda n: ir("@g = global " + "[1 x " * n + "i8" + "]" * n + " zeroinitializer"),
    "constant": lambda n: ir("@g = global i32 " + "add (i32 1, i32 " * n + "1" + ")" * n),
    "metadata": lambda n: ir("!0 = " + "!{" * n + "}" * n),
    "field": lambda n: mir("S_ENDPGM 0", fields="debugValueSubstitutions: " + "[" * n + "]" * n),
}


@pytest.mark.parametrize("nest", NESTS)
def test_nesting_has_a_limit(nest):
    assert cli_json("check", "--llvm", "none", "-", stdin=NESTS[nest](990)) == []
    (refusal,) = cli_json("check", "--llvm", "none", "-", stdin=NESTS[nest](10_000))
    assert re.search("limit of 1,000|nesting depth", refusal["message"])  # libyaml may get there first


def test_input_that_tempts_quadratic_work_finishes(tmp_path):
    n = 100_000
    asm = 'define void @f() {{\n  call void asm sideeffect "s_waitcnt {}", ""()\n  ret void\n}}'.format
    texts = [
        mir("S_ENDPGM 0").replace("name: f", "name: f" + " " * n + "g"),
        ir("/**/" * n),
        ir("; " + "RUN:" * n),
        ir("; RUN: " + "llc %s | " * (n // 10)),
        *(ir(asm(piece * n)) for piece in "a(|"),
    ]
    for number, text in enumerate(texts):
        saved(tmp_path / f"{number}.{'mir' if 'body:' in text else 'll'}", text)
    result = process("check", "--fix", "--llvm", "none", tmp_path, preexec_fn=capped, text=True)
    assert result.stderr.startswith(f"0 errors and 0 warnings in {len(texts)} files")


def test_only_a_functions_first_unknown_names_get_a_suggestion():
    calls = "".join(f"  call void @helper{n}()\n" for n in range(60))
    text = f"declare void @helper()\ndefine void @f() {{\n{calls}  ret void\n}}"
    items = cli_json("check", "--llvm", "none", "-", stdin=text)
    assert ["did you mean" in each["message"] for each in items] == [True] * 50 + [False] * 10


def test_past_the_limit_on_findings_the_rest_are_counted(monkeypatch):
    monkeypatch.setattr(limits, "MOST_DIAGNOSTICS", 2)
    items = cli_json("check", "--llvm", "none", "-", stdin="@g = global i8 0\n" * 6)
    assert [each["code"] for each in items] == ["syntax", "syntax", "limit"]
    assert items[2]["message"].startswith("3 more findings")


@pytest.mark.parametrize("from_the_start", [True, False])
async def test_the_server_refuses_a_long_line_and_recovers(editor, from_the_start):
    padding, start = ";" * (LONGEST_LINE + 1), types.Position(0, 0)
    file = editor.open(padding * from_the_start + TWO_FAULTS)
    if not from_the_start:
        file.change(types.Range(start, start), padding)
    (refusal,) = await file.diagnostics()
    assert (refusal.code, refusal.message[:48]) == (
        "limit",
        "this file is not checked: line 1 is longer than ",
    )
    inside = types.Position(2, 8)
    assert await file.client.text_document_hover_async(types.HoverParams(file.id, inside)) is None
    offered = await file.client.text_document_completion_async(types.CompletionParams(file.id, inside))
    assert not getattr(offered, "items", offered)
    file.change(types.Range(types.Position(2, 19), types.Position(2, 27)), "1")
    assert codes(await file.diagnostics()) == ["limit"]
    file.change(types.Range(start, types.Position(0, len(padding))), "")
    assert codes(await file.diagnostics()) == ["syntax"]
    file.close()
