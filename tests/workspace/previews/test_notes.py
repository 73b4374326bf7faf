import pytest

from amdgpu_ls.text.buffer import edited
from amdgpu_ls.text.span import Edit, Span
from amdgpu_ls.workspace.previews.notes import moved_notes

OLD = "bb.0:\n  S_NOP 0\n  S_BRANCH %bb.1\n  S_WAITCNT 3953\nbb.1:\n  S_WAITCNT 3953\n  S_ENDPGM 0\n"
TAKEN_OUT = Edit(Span(3, 0, 4, 0), "")


def at(line, text, column=0, end=0):
    return Edit(Span.on_line(line, column, end), text)


@pytest.mark.parametrize(
    ("edits", "line"),
    [
        ([at(1, "  S_NOP 1\n")], 4),
        ([at(3, "  S_NOP 1\n")], 4),
        ([at(3, "\n  S_NOP 1", 16, 16)], 3),
        ([at(3, "0", 12, 16)], 3),
        ([at(3, "NOP 1\n  S_WAITCNT 0", 4, 16)], 4),
        ([at(1, "  S_WAITCNT 3953\n"), TAKEN_OUT], 1),
        ([at(1, "  S_WAITCNT 3952\n"), TAKEN_OUT], 1),
        ([TAKEN_OUT, at(6, "  S_WAITCNT 3953\n")], 5),
    ],
)
def test_a_note_stays_with_its_statement(edits, line):
    assert moved_notes(OLD.split("\n"), edited(OLD, edits).split("\n"), edits, [(3, "why")]) == [
        (line, "why")
    ]


def test_a_note_on_a_statement_that_goes_says_so():
    notes = moved_notes(OLD.split("\n"), edited(OLD, [TAKEN_OUT]).split("\n"), [TAKEN_OUT], [(3, "why")])
    assert notes == [(2, "the line below this one is removed; why")]
