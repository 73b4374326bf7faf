"""The editor checks a long function in steps, between which it answers requests and takes edits."""

from amdgpu_ls.text.span import Edit, Span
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
