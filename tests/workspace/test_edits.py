"""After any edits, a document equals one that is freshly opened with the same text."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from amdgpu_ls.syntax.section import Language
from amdgpu_ls.syntax.source import language_of
from amdgpu_ls.text.encoding import Encoding
from amdgpu_ls.text.span import Position
from amdgpu_ls.workspace.documents.document import CODE
from amdgpu_ls.workspace.files.reading import document_class
from amdgpu_ls.workspace.settings import Settings
from tests.ide.samples import ASSEMBLY
from tests.support.cases import CASES
from tests.support.snippets import unmarked

TEXTS = [
    unmarked((CASES / name).read_text())
    for name in (
        "core/init-exec-order.ll",
        "core/missing-exec-mask.ok.mir",
        "core/wqm-needs.mir",
        "miscompiles/asm-divergent-sgpr.ok.ll",
        "miscompiles/wait-too-lax.mir",
    )
]
DUMP = (Path(__file__).parents[1] / "server" / "pasted.dump").read_text()
DUMP_PIECES = [
    *(
        "",
        "\n",
        "}",
        "\n}\n",
        "-",
        "> ",
        "%0",
        "\n```\n",
        "\nnoise\n",
        "\nbb.7:\n",
        "\n  S_WAITCNT 0\n",
        "\nx:\n",
    ),
    *(
        "\n# Machine code for function f: IsSSA\n",
        "\n# End machine code for function f.\n",
        "\n  fi#-1: size=4\n",
    ),
    *(
        "\n*** IR Dump After X (si-wqm) on f omitted because no change ***\n",
        "\n*** IR Dump Before X (greedy) ***",
    ),
    *('\nattributes #0 = { "target-cpu"="gfx1200" }\n', "\ndefine amdgpu_ps void @f() #0 {\n", "\n@g = x\n"),
    *('\ntarget triple = "x86_64"\n', "\n  $exec = S_WQM_B64 $exec, implicit-def $scc\n"),
]
PIECES = [
    *(
        "",
        "\n",
        "\r\n",
        "\r",
        " ",
        "\t",
        "é",
        "😀",
        "\u2028",
        "\f",
        "\ufeff",
        '"',
        ";",
        "#",
        "{",
        "}",
        "/*",
        "*/",
    ),
    *("\n---\n", "\n--- |\n", "\n...\n", "\nname: g\n", "\nbody: |\n", "\n  bb.7:\n", "%0", "@f", ", "),
    *("\ndefine void @g() {\n", "\ndeclare void @f()\n", "\nattributes #0 = { }\n", "\n  call void @f()\n"),
    *(
        '\ntarget triple = "x86_64"\n',
        "\n; RUN: llc -mcpu=gfx1100 %s \\\n",
        "; CHEK: a",
        "; amdgpu-ls: ignore",
    ),
]
EDITS = st.lists(
    st.tuples(st.integers(0, 1500), st.sampled_from([0, 0, 1, 7, 90]), st.sampled_from(PIECES)), max_size=6
)


def checked(text, language):
    settings = Settings(llvm="none", mcpu="gfx900" if language is Language.DUMP else "")
    document = document_class(language)("file", text, language, settings)
    document.check()
    return document


def position_of(text, offset, encoding):
    lines = re.split(r"\r\n|\n|\r", text[:offset])
    return Position(len(lines) - 1, encoding.units(lines[-1]))


def outside_line_ending(text, offset):
    return offset + (text[offset - 1 : offset + 1] == "\r\n")


def state(document):
    sections = [
        (each.start, each.lines, each.name, each.code, each.meaning) for each in document.source.sections
    ]
    found = [
        (d.span, d.code, d.severity, d.message, d.related, d.fix_edits()) for d in document.diagnostics()
    ]
    return sections, found


@pytest.mark.parametrize("encoding", [Encoding.UTF8, Encoding.UTF16])
@settings(max_examples=150)
@given(text=st.sampled_from(TEXTS), ending=st.sampled_from(["\n", "\r\n", "\r"]), edits=EDITS)
def test_edits_equal_a_fresh_open(encoding, text, ending, edits):
    assert_edits_equal_a_fresh_open(text.replace("\n", ending), language_of("", text), edits, encoding)


TWO_KERNELS = "\n" * 20 + ASSEMBLY.replace("\t.set sum, 4\n", "").replace("[sum]", "4")
TWO_KERNELS += "other:\n  s_load_dword s0, s[4:5], 0\n  s_mov_b32 s1, s0\n  s_endpgm\n"
ASSEMBLY_PIECES = [
    "",
    "\n",
    ";",
    ":",
    "/*",
    "*/",
    "\nx:\n",
    "\ns_endpgm\n",
    "\n.set x, 1\n",
    "vcc",
    "\n.if 1\n",
    "0",
]


@settings(max_examples=100)
@given(
    st.lists(
        st.tuples(
            st.integers(0, len(TWO_KERNELS)),
            st.sampled_from([0, 0, 1, 20, 200]),
            st.sampled_from(ASSEMBLY_PIECES),
        ),
        max_size=5,
    )
)
def test_edits_to_assembly_equal_a_fresh_open(edits):
    assert_edits_equal_a_fresh_open(TWO_KERNELS, Language.ASM, edits, Encoding.UTF16)


@settings(max_examples=150)
@given(
    st.lists(
        st.tuples(
            st.integers(0, len(DUMP)), st.sampled_from([0, 0, 1, 60, 400]), st.sampled_from(DUMP_PIECES)
        ),
        max_size=5,
    )
)
@pytest.mark.slow
def test_edits_to_a_dump_equal_a_fresh_open(edits):
    assert_edits_equal_a_fresh_open(DUMP, Language.DUMP, edits, Encoding.UTF16)


def assert_edits_equal_a_fresh_open(text, language, edits, encoding):
    document = checked(text, language)
    for place, length, new in edits:
        start = outside_line_ending(text, place % (len(text) + 1))
        end = outside_line_ending(text, min(start + length, len(text)))
        ends = position_of(text, start, encoding), position_of(text, end, encoding)
        document.follow(document.buffer.apply_change(*ends, new, encoding))
        document.check()
        text = text[:start] + new + text[end:]
    assert document.buffer.text() == text
    assert state(document) == state(checked(text, language))
    assert "internal-error" not in {found.code for found in document.diagnostics()}


DECLARED = "\n" * 20 + '.amdgcn_target "amdgcn-amd-amdhsa--gfx900"\n.type f,@function\n.type g,@function\n'


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (
            "define void @f() {\n  ret void\n} @g = global i8 0\ndefine ptr @h() {\n  ret ptr @g\n}\n",
            "g =",
            "k =",
        ),
        (DECLARED + "f:\n s_nop 0\ng:\n s_endpgm\n", " s_nop 0", ""),
        (DECLARED + "f:\n s_nop 0\n s_endpgm\n; Kernel inf\n", " inf", " info:"),
        (DECLARED + "f:\n s_nop 0\n s_endpgm\n; %bb.\n", "%bb.", "%bb.1"),
    ],
    ids=["after a closing brace", "the only instruction", "llc's note", "llc's label"],
)
def test_an_edit_that_means_more_than_it_seems_equals_a_fresh_open(text, old, new):
    language = language_of("", text)
    document, fresh = checked(text, language), checked(text.replace(old, new), language)
    document.follow(document.buffer.replace_all(text.replace(old, new)))
    document.check()
    assert state(document) == state(fresh)


def pending_after(text, old, new):
    document = checked(text, language_of("", text))
    document.follow(document.buffer.replace_all(text.replace(old, new)))
    return [section.name for section in document.caches[CODE].pending]


def test_typing_in_one_function_leaves_the_others_checked():
    assert pending_after(TEXTS[0], "i32 %mode, 0", "i32 %mode, 1") == ["not_in_entry"]
    assert pending_after(TEXTS[1], "%level, 7", "%level, 8") == ["compares_only"]


def test_typing_a_comment_checks_no_code():
    assert pending_after(TEXTS[0], "widen:", "widen: ; every lane\n; CHECK: exec") == []


def test_typing_in_one_dump_leaves_the_others_checked():
    assert pending_after(DUMP, "S_NOP 0", "S_NOP 1") == ["f"]
