"""A rewrite changes its own statements, and keeps comments and layout."""

from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.text.buffer import edited
from tests.support.snippets import document, ir, mir

BODY = """
    S_NOP 0 ; first
    ; between
    S_NOP 1   ; second
    S_ENDPGM 0
"""


def rewritten(text, change):
    opened = document(text)
    (section,) = opened.source.functions()
    rewrite = Rewrite()
    change(rewrite, *opened.context(section).function.instructions)
    return edited(text, rewrite.edits(section))


def test_a_deleted_statement_leaves_its_comment():
    result = rewritten(mir(BODY), lambda rewrite, first, second, end: rewrite.delete(second))
    assert result == mir(BODY.replace("S_NOP 1   ", ""))


def test_a_moved_statement_takes_its_comment_and_its_replacements():
    def change(rewrite, first, second, end):
        rewrite.replace(second.operand_span(0), "7")
        rewrite.move(second, first)

    assert rewritten(mir(BODY), change) == mir("S_NOP 7   ; second\nS_NOP 0 ; first\n; between\nS_ENDPGM 0")


def test_insertions_keep_their_order_and_the_line_endings():
    def change(rewrite, first, second, end):
        rewrite.insert_after(first, "S_NOP 2", "S_NOP 3")
        rewrite.insert_before(end, "S_NOP 4")

    wanted = mir("S_NOP 0 ; first\nS_NOP 2\nS_NOP 3\n; between\nS_NOP 1   ; second\nS_NOP 4\nS_ENDPGM 0")
    assert rewritten("\ufeff" + mir(BODY).replace("\n", "\r\n"), change) == "\ufeff" + wanted.replace(
        "\n", "\r\n"
    )


def test_the_last_line_needs_no_ending():
    text = mir("S_NOP 0").removesuffix("\n...\n")
    assert (
        rewritten(text, lambda rewrite, nop: rewrite.insert_after(nop, "S_NOP 1")) == text + "\n    S_NOP 1"
    )


def test_a_function_on_one_line_is_opened_up():
    result = rewritten(
        ir("define void @f() { ret void }"), lambda rewrite, ret: rewrite.insert_before(ret, "fence acquire")
    )
    assert result.split()[-6:] == ["{", "fence", "acquire", "ret", "void", "}"]
