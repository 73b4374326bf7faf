"""Comments that turn a code off."""

from dataclasses import replace

import pytest

from amdgpu_ls.rules import runner
from amdgpu_ls.rules.rule import all_rules
from tests.support.commands import assert_llvm_accepts, cli, cli_json
from tests.support.samples import LATE_WAIT, TWO_FAULTS, case, codes, found, saved
from tests.support.snippets import ir, mir

LINE = "  %a = add i32 %x, %nowhere"
OFF = "amdgpu-ls: ignore[unknown-name]"


def left(text, llvm="none"):
    return [code for _, code in found("-", stdin=text, llvm=llvm)]


@pytest.mark.parametrize(
    ("line", "is_off"),
    [
        (f"{LINE} ; {OFF}", True),
        (f"{LINE} ; why ;amdgpu-ls:ignore[ hazard,unknown-name ] and more", True),
        (f"  ; {OFF}\n{LINE}", True),
        (f";; {OFF}\n; amdgpu-ls: ignore[hazard]\n{LINE}", True),
        (f"{LINE}\n; amdgpu-ls: ignore-file[unknown-name]", True),
        (f"{LINE} ; amdgpu-ls: ignore[operand]", False),
        (f"  ; {OFF}\n\n{LINE}", False),
        (f"{LINE}\n  ; {OFF}", False),
        (f"  %c = add i32 1, 1 ; {OFF}\n{LINE}", False),
        (f'  call void asm "; amdgpu-ls: ignore-file[unknown-name]", ""()\n{LINE}', False),
    ],
)
def test_a_comment_reaches_its_code_on_its_line(line, is_off):
    assert left(TWO_FAULTS.replace(LINE, line)) == ["unknown-name"] * (not is_off) + ["syntax"]


def test_both_kinds_of_comment_work_in_mir():
    assert left("# amdgpu-ls: ignore-file[wait-in-terminators]\n" + LATE_WAIT) == []
    assert (
        left(LATE_WAIT.replace("S_WAITCNT 0", "S_WAITCNT 0 ; amdgpu-ls: ignore[wait-in-terminators]")) == []
    )
    field = "registers:\n  - { id: 0, class: nonsense }"
    assert left(mir("S_ENDPGM 0", fields=field)) == ["unknown-name"]
    assert left(mir("S_ENDPGM 0", fields=f"{field} # {OFF}")) == []


def test_what_is_off_is_not_fixed(tmp_path):
    text = LATE_WAIT.replace("S_WAITCNT 0", "S_WAITCNT 0 ; amdgpu-ls: ignore[wait-in-terminators]")
    for text_given, options in ((text, []), (LATE_WAIT, ["--ignore", "wait-in-terminators"])):
        path = saved(tmp_path / "a.mir", text_given)
        assert cli("check", "--llvm", "none", "--fix", "--unsafe-fixes", *options, path).exit_code == 0
        assert path.read_text() == text_given


def test_a_check_that_did_not_finish_cannot_be_turned_off(monkeypatch):
    broken = {"syntax": replace(all_rules()["syntax"], check_mir=lambda _: 1 / 0)}
    monkeypatch.setattr(runner, "all_rules", lambda: broken)
    text = "# amdgpu-ls: ignore-file[internal-error, syntax]\n" + LATE_WAIT
    assert [code for _, code in found("-", "--select", "hazard", stdin=text)] == ["internal-error"]


@pytest.mark.llvm
def test_llvms_and_the_audits_findings_can_be_turned_off():
    refused = ir("define i32 @f() {\n  %a = add i32 %a, 1\n  ret i32 %a\n}")
    assert left(refused, "auto") == ["llvm"]
    assert left(refused.replace("%a, 1", "%a, 1 ; amdgpu-ls: ignore[llvm]"), "auto") == []
    lines = case("miscompiles/permlane-sunk.ll").split("\n")
    ((line, code),) = found("-", stdin="\n".join(lines), llvm="auto")
    lines[line - 1] += f" ; amdgpu-ls: ignore[{code}]"
    assert left("\n".join(lines), "auto") == cli_json("blame", "-", stdin="\n".join(lines)) == []


async def test_the_editor_follows_a_comment_in_another_function(editor):
    file = editor.open(TWO_FAULTS + "define void @g() {\n  ret void ; note\n}\n")
    file.replace("note", "amdgpu-ls: ignore-file[syntax]")
    assert codes(await file.diagnostics()) == ["unknown-name"]
    file.replace("[syntax]", "[unknown-name]")
    assert codes(await file.diagnostics()) == ["syntax"]


@pytest.mark.llvm
@pytest.mark.parametrize(
    ("text", "needle", "mended", "comment"),
    [
        (LATE_WAIT.replace("\n", "\r\n"), "S_WAITCNT 0", "S_BRANCH %bb.1", "    ; amdgpu-ls: ignore[wait-in-terminators]\r\n"),
        (mir("S_ENDPGM 0", fields="registers:\n  - { id: 0, class: nonsense }"), "nonsense", "vgpr_32", f"  # {OFF}\n"),
        (mir("S_ENDPGM 0", ir="define i32 @f() {\n  ret i32 %y\n}"), "%y", "0", f"    ; {OFF}\n"),
    ],
    ids=["body", "field", "ir"],
)  # fmt: skip
async def test_the_action_adds_a_comment_that_llvm_reads_as_one(editor, text, needle, mended, comment):
    file = editor.open(text)
    (action,) = (each for each in await file.actions(needle) if each.title.startswith("Ignore"))
    assert not action.is_preferred
    assert not action.kind.startswith("quickfix")
    file.apply(action.edit)
    assert await file.diagnostics() == []
    assert file.text.replace(comment, "") == text
    assert_llvm_accepts(file.text.replace(needle, mended))
