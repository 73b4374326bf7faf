"""No request fails, and no answer points outside the text, wherever the cursor is in a broken file."""

import random
from contextlib import suppress
from itertools import pairwise

import pytest

from amdgpu_ls.ide.completion import complete
from amdgpu_ls.ide.folding import folds
from amdgpu_ls.ide.hints import hints
from amdgpu_ls.ide.hovers import hover
from amdgpu_ls.ide.navigation import definitions, highlights, references
from amdgpu_ls.ide.outline import blocks_of, outline
from amdgpu_ls.ide.rename import RenameError, rename, renumber
from amdgpu_ls.ide.signatures import signature_at
from amdgpu_ls.ide.tokens import tokens
from amdgpu_ls.text.span import Position
from tests.ide.samples import ASSEMBLY, IR, MIR
from tools.corpus import opened

_SCRAPS = [
    *"\"'`%@$!#:;,=(){}[]<>\\\n\t.0²é𝛼",
    "/*",
    "::",
    "9" * 5000,
    "bb.",
    "...",
    "\n---\n",
    '%""',
    "define ",
    "comdat",
    "\n.macro ",
    "\n.endm\n",
    "v[",
]


def mutilated(text, chance):
    """The text, and the lines on which it was damaged."""
    marks = []
    for _ in range(chance.randint(1, 6)):
        start = chance.randrange(len(text) + 1)
        end = chance.choice([start, start + 1, start + 8, text.find("\n", start) % (len(text) + 1)])
        text = text[:start] + chance.choice(["", chance.choice(_SCRAPS)]) + text[end:]
        marks.append(start)
    return text, {text.count("\n", 0, mark) for mark in marks}


def ask_about_the_file(document):
    sections, lines = document.source.sections, document.buffer.lines
    assert all(0 <= fold.line < fold.last_line < len(lines) for fold in folds(sections))
    for section, item in outline(sections):
        for each in (item, *blocks_of(section)):
            assert each.name.strip()
            assert each.span.start <= each.name_span.start <= each.name_span.end <= each.span.end
    for section in sections:
        code = range(len(section.code.lines))
        for line, found in tokens(section, code, document.module):
            columns = [0, *(at for token in found for at in token[:2]), len(section.code.lines[line])]
            assert columns == sorted(columns)
        if section.is_function:
            assert all(hint.position.line in code for hint in hints(document.context(section), code, {}))


def ask_at(document, position, name):
    cursor, lines = document.cursor(position), document.buffer.lines
    hover(cursor)
    signature_at(cursor)
    spans = [*definitions(cursor), *(each.span for each in (*references(cursor), *highlights(cursor)))]
    spans += [found.replaced] if (found := complete(cursor)) else []
    assert all(span.start <= span.end and span.end_column <= len(lines[span.end_line]) for span in spans)
    with suppress(RenameError):
        assert all(
            first.span.end < second.span.start for first, second in pairwise(rename(cursor, name).edits)
        )
    with suppress(RenameError):
        assert all(first.span.end < second.span.start for first, second in pairwise(renumber(cursor)))


def survives(text, name, chance, most_columns):
    text, damaged = mutilated(text, chance)
    document = opened(text, name)
    ask_about_the_file(document)
    lines = document.buffer.lines
    for line in sorted({*(min(each, len(lines) - 1) for each in damaged), chance.randrange(len(lines))}):
        columns = range(len(lines[line]) + 1)
        for column in chance.sample(columns, min(len(columns), most_columns)):
            ask_at(document, Position(line, column), chance.choice(["x", "77", "a b"]))


@pytest.mark.parametrize(
    ("text", "name"), [(IR, "a.ll"), (MIR, "a.mir"), (ASSEMBLY, "a.amdgcn")], ids=["IR", "MIR", "assembly"]
)
@pytest.mark.slow
def test_no_request_fails_on_a_mutilated_file(text, name, request):
    for seed in range(400 if request.config.option.full else 6):
        survives(text, name, random.Random(seed), most_columns=100)
