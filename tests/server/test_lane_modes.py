"""Hover, hints and the gutter's request, through the real server."""

from tests.support.cases import CORE
from tests.support.editor import start_editor
from tests.support.snippets import ir, unmarked

SHADERS = unmarked((CORE / "wqm-needs.ll").read_text())
PLAIN = ir("define amdgpu_ps float @f(float %u) {\n  %x = fmul float %u, 2.0\n  ret float %x\n}")


async def runs(editor, file):
    whole = {"start": {"line": 0, "character": 0}, "end": {"line": len(file.buffer.lines), "character": 0}}
    answer = await editor.client.protocol.send_request_async(
        "amdgpu-ls/laneModes", {"textDocument": {"uri": file.uri}, "range": whole}
    )
    return [(run["startLine"], run["endLine"], run["mode"]) for run in answer]


async def test_hover_names_the_mode_and_links_the_cause(editor):
    file = editor.open(SHADERS)
    for place in "  %coord =", "fmul", "2.0":
        text = (await file.hover(place)).replace("\\", "")
        assert "whole quad mode (WQM)" in text
        assert "[line 4]" in text
        assert "takes derivatives" in text


async def test_hover_says_why_code_with_no_need_runs_as_it_does(editor):
    text = await editor.open(SHADERS).hover("%colour")
    assert "Needs no particular lane mode" in text
    assert "exact mode" in text
    assert "[line 6]" in text


async def test_hover_in_lowered_code_links_the_write_that_set_the_mode(editor):
    file = editor.open((CORE / "init-exec-order.ok.mir").read_text())
    assert "since [line 10]" in await file.hover("%value:")
    assert "since [line 13]" in await file.hover("BUFFER_STORE")


async def test_the_mode_comes_first_in_a_hover_where_the_function_has_any(editor):
    assert (await editor.open(SHADERS).hover("%coord")).startswith("Needs **whole quad mode")
    assert (await editor.open(PLAIN).hover("%x")).startswith("**%x**")


async def mode_hints(editor):
    hints = await editor.open(SHADERS).hints()
    return [(hint.position.line, hint.label) for hint in hints if hint.label.startswith(("needs ", "in "))]


async def test_hints_mark_needs_and_leave_changes_to_the_colour_bar(editor):
    assert (await mode_hints(editor))[:2] == [(2, "needs wqm"), (5, "needs exact")]


async def test_an_editor_with_no_colour_bar_can_have_hints_for_changes():
    async with start_editor({"hints": {"laneChanges": True}}) as editor:
        assert (await mode_hints(editor))[:3] == [(2, "needs wqm"), (3, "in exact"), (5, "needs exact")]


async def test_a_function_that_never_switches_is_left_alone(editor):
    file = editor.open(PLAIN)
    assert [hint for hint in await file.hints() if "exact" in hint.label] == []
    assert await runs(editor, file) == []


async def test_runs_follow_edits(editor):
    file = editor.open(SHADERS)
    assert await runs(editor, file) == [(2, 2, "wqm"), (3, 6, "exact"), (10, 11, "wqm"), (12, 13, "exact")]
    file.replace("define amdgpu_ps float @shade", "; no quads here\ndefine amdgpu_vs float @shade")
    assert await runs(editor, file) == [(11, 12, "wqm"), (13, 14, "exact")]
