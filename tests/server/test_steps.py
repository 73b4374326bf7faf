"""The editor checks a long function in steps, between which it answers requests and takes edits."""

from lsprotocol import types

from amdgpu_ls.text.span import Edit, Span
from tests.support.editor import start_editor
from tests.support.snippets import mir
from tools.corpus import opened

LONG = mir("bb.0:\n" + "  $sgpr0 = S_MOV_B32 1\n" * 300 + "  $sgpr0 = S_MOV_B32 $vgpr0\n  S_ENDPGM 0")


def codes_after_steps(document):
    while not document.is_checked:
        document.check_next()
    return [found.code for found in document.diagnostics()]


def midway():
    document = opened(LONG)
    while document.check_next():
        pass
    for _ in range(14):
        assert not document.check_next()
    return document


def test_a_long_function_takes_several_steps_and_loses_no_finding():
    assert codes_after_steps(midway()) == ["operand"]


def test_an_edit_between_steps_leaves_nothing_stale():
    document = midway()
    line = next(number for number, text in enumerate(document.buffer.lines) if "$vgpr0" in text)
    column = document.buffer.lines[line].index("$vgpr0")
    document.follow(document.buffer.apply(Edit(Span.on_line(line, column, column + 2), "$s")))
    assert codes_after_steps(document) == []


async def test_spelling_comes_first_unless_another_finding_would_blink():
    body = "bb.0:\n" + "  $sgpr0 = S_MOV_B32 1\n" * 300 + "  $sgpr0 = S_LOAD_DWORD_IMM $sgpr2_sgpr3, 0, 0\n"
    body += "  S_WAITCNT 0\n  $sgpr1 = S_MOV_B32 $sgpr0\n  S_ENDPGM 0"
    async with start_editor({"llvm": "none"}) as editor:
        features, lists = editor.client.protocol.fm.features, []
        take = features[types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS]

        def log(params):
            lists.append([each.code for each in params.diagnostics])
            take(params)

        async def lists_after(old, new):
            lists.clear()
            file.replace(old, new)
            await file.actions("S_ENDPGM")  # it checks all that is pending
            await file.hover("S_ENDPGM")
            await file.diagnostics()
            return lists

        features[types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS] = log
        file = editor.open(mir(body, "-mcpu=gfx900 -start-after=branch-relaxation"))
        assert await file.diagnostics() == []
        assert await lists_after("S_MOV_B32 1", "S_MOV_B32 2") == [[]]
        assert await lists_after("S_MOV_B32 2", "S_MOV_B32 $vgpr0") == [["operand"], ["operand"]]
        assert await lists_after("$vgpr0", "2") == [[], []]
        assert await lists_after("S_WAITCNT 0", "S_NOP 0") == [["missing-wait"]]
        assert await lists_after("S_MOV_B32 2", "S_MOV_B32 $vgpr0") == [["operand", "missing-wait"]]
