"""Slips of the finger in MIR and in lists of codes: the error is on the word, and its fix mends the line."""

import pytest
from lsprotocol import types

from tests.ide.requests import text_in
from tests.support.commands import assert_llvm_accepts
from tests.support.editor import eventually, start_editor
from tests.support.snippets import mir

LOAD = "$vgpr0 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, "


def around(line):
    return mir(f"bb.0:\n  {line}\nbb.1:\n  %x:sreg_64 = IMPLICIT_DEF\n  S_ENDPGM 0")


async def apply_fix(file, needle, nth=0):
    actions = await file.actions(needle, nth)
    file.apply(
        next(each.edit for each in actions if each.kind == types.CodeActionKind.QuickFix and each.edit)
    )


@pytest.mark.parametrize(
    ("line", "word", "meant"),
    [
        ("S_BRANCH bb.1", "bb.1", "%bb.1"),
        ("successors: bb.1", "bb.1", "%bb.1"),
        ("liveins: $vgpr1, vgpr0", "vgpr0", "$vgpr0"),
        ("$sgpr0 = S_MOV_B32 exec_lo", "exec_lo", "$exec_lo"),
        ("exec_lo = S_MOV_B32 0", "exec_lo", "$exec_lo"),
        ("S_NOP 0, implicit exec", "exec", "$exec"),
        ("$sgpr0 = S_MOV_B32 s12", "s12", "$sgpr12"),
        ("$sgpr0 = COPY x.sub0", "x.sub0", "%x.sub0"),
        ("S_NOP 0, implict $exec", "implict", "implicit"),
        ("S_NOP 0, implicit kiled $vcc", "kiled", "killed"),
        ("S_NOP 0, implicit-dfe $scc", "implicit-dfe", "implicit-def"),
        ("renamble $sgpr0 = S_MOV_B32 0", "renamble", "renamable"),
        ("$vgpr0 = nofpexept V_CEIL_F32_e32 0, implicit $mode, implicit $exec", "nofpexept", "nofpexcept"),
        (LOAD + "0, 0, implicit $exec :: (laod (s32))", "laod", "load"),
    ],
)
async def test_a_stray_word_is_marked_and_mended(editor, line, word, meant):
    file = editor.open(around(line))
    [found] = await file.diagnostics(until=bool)
    assert text_in(file, found.range) == word
    assert f"did you mean `{meant}`?" in found.message
    await apply_fix(file, line)
    assert file.text == around(line.replace(word, meant))
    assert not await file.diagnostics()


@pytest.mark.parametrize("line", ["%0:_(s32) = G_ADD %1(s32) %2", "%0:_(<2 x s16>) = COPY 1 2", "bb.2 ("])
async def test_types_and_labels_are_no_stray_words(editor, line):
    found = await editor.open(around(line)).diagnostics(until=bool)
    assert "did you mean" not in found[0].message


async def test_a_blank_from_completion_asks_to_be_filled_in(editor):
    found = await editor.open(around("S_CMP_EQ_U32 src0, count, implicit-def $scc")).diagnostics(until=bool)
    assert "`src0` only names an operand of `S_CMP_EQ_U32`" in found[0].message
    assert "`count` is no operand" in found[1].message


@pytest.mark.llvm
@pytest.mark.parametrize(
    "line",
    [
        "S_ENDPGM‹ 0›",
        LOAD + "16, ‹0, ›implicit $exec",
        "$vgpr0 = V_ADD_F32_e64 ‹0, ›$vgpr0, ‹0, ›$vgpr1, ‹0, 0, ›implicit $mode, implicit $exec",
        "$vgpr0 = V_ADD_F32_e64 ‹0, ›1, ‹0, ›$vgpr1, ‹0, 0, ›implicit $mode, implicit $exec",
        "$vgpr0 = V_MOV_B32_dpp $vgpr0, $vgpr1, 273, ‹15, 15, 0, ›implicit $exec",
        "$sgpr0 = S_LOAD_DWORD_IMM $sgpr0_sgpr1, 4‹, 0› :: (load (s32))",
    ],
)
async def test_missing_operands_get_their_defaults(editor, line):
    before = "".join(piece.rpartition("›")[2] for piece in line.split("‹"))
    file = editor.open(mir(before))
    await apply_fix(file, before)
    assert file.text == mir(line.replace("‹", "").replace("›", ""))
    assert_llvm_accepts(file.text)


async def test_an_operand_with_no_default_is_not_made_up(editor):
    file = editor.open(mir("$vgpr0 = V_ADD_F32_e64 $vgpr0, implicit $mode, implicit $exec"))
    assert not [each for each in await file.actions("V_ADD") if each.title.startswith("Add")]


@pytest.mark.llvm
async def test_a_missing_live_in_is_added_wherever_it_passes_through():
    body = """
        bb.0:
          liveins: $sgpr0‹, $vgpr1›
          $vgpr2 = IMPLICIT_DEF
        bb.1:‹
          liveins: $vgpr1›
          S_NOP 0, implicit $vgpr1
          S_ENDPGM 0"""
    before = "".join(piece.rpartition("›")[2] for piece in body.split("‹"))
    async with start_editor({"llvm": "auto", "audit": False}) as editor:
        file = editor.open(mir(before, fields="tracksRegLiveness: true"))
        await file.diagnostics(until=bool)
        await apply_fix(file, "S_NOP")
    assert file.text == mir(body.replace("‹", "").replace("›", ""), fields="tracksRegLiveness: true")
    assert_llvm_accepts(file.text)


async def test_a_wrong_code_in_a_comment_draws_a_warning_and_the_rest_count(editor):
    file = editor.open(around("S_NOP ; amdgpu-ls: ignore[operand, hazrd]"))
    [found] = await file.diagnostics(until=bool)
    assert (found.code, text_in(file, found.range)) == ("unknown-code", "hazrd")
    await apply_fix(file, "hazrd")
    assert "ignore[operand, hazard]" in file.text


async def test_a_wrong_code_in_the_settings_costs_only_itself(tmp_path):
    (tmp_path / "amdgpu-ls.toml").write_text('ignore = ["hazrd", "unknown-name"]')
    async with start_editor({"ignore": ["dead-chek", "operand"]}) as editor:
        text = mir("S_NOP\nS_NOPE 0\nS_NOP 0 0")
        found = await editor.open(text, uri=(tmp_path / "a.mir").as_uri()).diagnostics(until=bool)
        assert [each.code for each in found] == ["syntax"]
        await eventually(lambda: len(editor.client.messages) == 2)
        assert [
            "dead-chek" in editor.client.messages[0].message,
            "hazrd" in editor.client.messages[1].message,
        ] == [True] * 2
