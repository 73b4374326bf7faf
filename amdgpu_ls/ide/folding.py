"""What can be folded: functions, blocks, bundles, YAML fields, embedded IR and runs of comments."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from amdgpu_ls.ide.names.mir import BODY, field_keys
from amdgpu_ls.ide.outline import blocks_of
from amdgpu_ls.memo import analysis
from amdgpu_ls.syntax.asm.sections import AsmSection
from amdgpu_ls.syntax.section import Section

_BLOCK_DIRECTIVE = re.compile(
    r"\s*+\.(?:(?P<opens>macro|rept?|irpc?|if\w*|amdhsa_kernel)|endm|endmacro|endr|endif|end_amdhsa_kernel)\b"
)


class Fold(NamedTuple):
    line: int
    last_line: int
    is_comment: bool = False


def folds(sections: Sequence[Section]) -> list[Fold]:
    """In the file."""
    found = [
        Fold(section.start + first, section.start + last, is_comment)
        for section in sections
        for first, last, is_comment in _folds(section)
    ]
    return sorted([*found, *_embedded_ir(sections)])


@analysis
def _folds(section: Section) -> list[Fold]:
    """In the section's own lines."""
    rows = section.code.rows
    code = [Fold(rows[first], rows[last]) for first, last in _code_folds(section) if last > first]
    return [*code, *_comment_folds(section)]


def _code_folds(section: Section) -> Iterator[tuple[int, int]]:
    lines = section.code.lines
    if isinstance(section, AsmSection):
        yield from _directive_blocks(lines)
        yield from ((each.span.line, each.span.end_line) for each in blocks_of(section))
        yield from [(0, len(lines) - 1)] * section.is_function
        return
    if not section.is_function or not lines:
        return
    # A closing `}` or `...` stays in sight, and so does a machine function's name.
    stop = len(lines) - (lines[-1].strip() in ("}", "..."))
    keys = [] if section.is_ir else field_keys(section)
    yield next((line for line, key in keys[:1] if key == "name"), 0), stop - 1
    for (line, key), (following, _) in pairwise([*keys, (stop, "")]):
        if key != "name":
            yield line, following - 1
    for block in blocks_of(section):
        yield block.span.line, block.span.end_line
    if not section.is_ir:
        yield from _bundles(lines, next((line for line, key in keys if key == BODY), 0))


def _directive_blocks(lines: tuple[str, ...]) -> Iterator[tuple[int, int]]:
    openings = []
    for line, text in enumerate(lines):
        if found := _BLOCK_DIRECTIVE.match(text):
            if found["opens"]:
                openings.append(line)
            elif openings:
                yield openings.pop(), line - 1


def _bundles(lines: tuple[str, ...], body: int) -> Iterator[tuple[int, int]]:
    opening = None
    for line in range(body, len(lines)):
        if lines[line][-1] == "{":
            opening = line
        elif opening is not None and lines[line].lstrip() == "}":
            yield opening, line - 1
            opening = None


def _comment_folds(section: Section) -> Iterator[Fold]:
    if len(section.lines) - len(section.code.rows) < 2:
        return
    code, row = set(section.code.rows), 0
    is_comment = (number not in code and bool(text.strip()) for number, text in enumerate(section.lines))
    for comments, run in groupby(is_comment):
        length = len(list(run))
        if comments and length > 1:
            yield Fold(row, row + length - 1, is_comment=True)
        row += length


def _embedded_ir(sections: Sequence[Section]) -> Iterator[Fold]:
    opening = None
    for before, section in pairwise(sections):
        if section.is_ir and not before.is_ir and before.lines[-1].startswith("---"):
            opening = section.start - 1
        elif opening is not None and not section.is_ir:
            yield Fold(opening, section.start - 1)
            opening = None
