"""Changes to one function, in code lines, and how they become edits that keep comments and layout."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from amdgpu_ls.syntax.section import Section
from amdgpu_ls.text.span import Edit, Located, Span

_LABEL = re.compile(r'\s*(?:bb\.\d.*|[-\w$.]+|"[^"]*"):$')
_BLOCK_COMMENT = re.compile(r"/\*.*?\*/")
_STEP = "  "

_Translation = Callable[[str], str | None]


class _Insertion(NamedTuple):
    anchor: Span
    after: bool
    content: str | Span
    """A new statement, or the place of one that moves here."""


@dataclass
class Rewrite:
    """Statements are given without indentation. Insertions at one place keep their order."""

    reasons: list[tuple[Span, str]] = field(default_factory=list)
    _insertions: list[_Insertion] = field(default_factory=list)
    _replacements: list[Edit] = field(default_factory=list)
    _removals: dict[Span, bool] = field(default_factory=dict)
    """Whether the statement's comment leaves with it."""
    _comment_edits: list[Edit] = field(default_factory=list)
    _declarations: dict[str, None] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self._insertions or self._replacements or self._removals or self._comment_edits)

    @property
    def lines(self) -> set[int]:
        """The code lines that it changes, or puts something beside."""
        spans = [
            *(each.anchor for each in self._insertions),
            *(e.span for e in self._replacements),
            *self._removals,
        ]
        return {line for span in spans for line in range(span.line, span.end_line + 1)}

    def because(self, at: Located, reason: str) -> None:
        """Say why the code changes there. Previews show it."""
        self.reasons.append((at.span, reason))

    def insert_before(self, anchor: Located, *statements: str) -> None:
        self._insertions += [_Insertion(anchor.span, False, text) for text in statements]

    def insert_after(self, anchor: Located, *statements: str) -> None:
        self._insertions += [_Insertion(anchor.span, True, text) for text in statements]

    def replace(self, old: Located, text: str) -> None:
        self._replacements.append(Edit(old.span, text))

    def replace_anywhere(self, old: Span, text: str) -> None:
        """`old` counts lines from the section's first, and lies on none that another change touches."""
        self._comment_edits.append(Edit(old, text))

    def declare(self, signature: str) -> None:
        """Add a `declare` below an IR function."""
        self._declarations[f"declare {signature}"] = None

    def delete(self, statement: Located) -> None:
        """A comment on its line stays."""
        self._removals[statement.span] = False

    def move(self, statement: Located, anchor: Located, *, after: bool = False) -> None:
        """Put the statement before the anchor, or after it, with its comment and any replacement in it."""
        self._insertions.append(_Insertion(anchor.span, after, statement.span))
        self._removals[statement.span] = True

    def extend(self, other: "Rewrite") -> None:
        self.reasons += other.reasons
        self._insertions += other._insertions
        self._replacements += other._replacements
        self._removals |= other._removals
        self._comment_edits += other._comment_edits
        self._declarations |= other._declarations

    def translated(self, statement: _Translation, piece: _Translation) -> "Rewrite | None":
        """With other words for each new statement and each replacement. None if there are none for one."""
        result = replace(self, _insertions=[], _replacements=[])
        for anchor, after, content in self._insertions:
            if (new := statement(content) if isinstance(content, str) else content) is None:
                return None
            result._insertions.append(_Insertion(anchor, after, new))
        for span, text in self._replacements:
            if (other := piece(text)) is None:
                return None
            result._replacements.append(Edit(span, other))
        return result

    def edits(self, section: Section, declared: set[str] | None = None) -> list[Edit]:
        """In the file's own lines, in order and without overlap.

        Rewrites that are applied together share one `declared`, so that nothing is declared twice.
        """
        draft = _Draft(section)
        for span, text in self._replacements:
            draft.cut(span, text)
        moved = {span: draft.remove(span, with_comment) for span, with_comment in self._removals.items()}
        for anchor, after, content in self._insertions:
            draft.insert(anchor, after, content if isinstance(content, str) else moved[content])
        declared = set() if declared is None else declared
        draft.append([each for each in self._declarations if each not in declared])
        declared.update(self._declarations)
        in_comments = [Edit(span.shifted(section.start), text) for span, text in self._comment_edits]
        return sorted([*draft.edits(), *in_comments])


class _Draft:
    """The lines that a rewrite touches, each with what goes above, into and below it."""

    def __init__(self, section: Section) -> None:
        self.section = section
        self.code = section.code.lines
        self.above: defaultdict[int, list[str]] = defaultdict(list)
        self.below: defaultdict[int, list[str]] = defaultdict(list)
        self.cuts: defaultdict[int, list[tuple[int, int, str]]] = defaultdict(list)

    def cut(self, span: Span, text: str) -> None:
        for line in range(span.line, span.end_line + 1):
            start = span.column if line == span.line else len(self._indent(line))
            end = span.end_column if line == span.end_line else len(self.code[line])
            self.cuts[line].append((start, end, text if line == span.line else ""))

    def remove(self, span: Span, with_comment: bool) -> str:
        """Take a statement out, and return its text."""
        if span.end_column >= len(self.code[span.end_line]):
            tail = self._original(span.end_line)[span.end_column :]
            taken = len(tail) if with_comment else len(tail) - len(tail.lstrip())
            span = span._replace(end_column=span.end_column + taken)
        pieces = []
        for line in range(span.line, span.end_line + 1):
            start = span.column if line == span.line else 0
            end = span.end_column if line == span.end_line else len(self._original(line))
            if line != span.end_line and not with_comment:
                end = len(self.code[line])
            inside = [cut for cut in self.cuts[line] if start <= cut[0] and cut[1] <= end]
            pieces.append(_spliced(self._original(line)[:end], inside)[start:])
            self.cuts[line] = [cut for cut in self.cuts[line] if cut not in inside] + [(start, end, "")]
        return "\n".join(pieces)

    def insert(self, anchor: Span, after: bool, statement: str) -> None:
        line = anchor.end_line if after else anchor.line
        indent = self._indent_for(statement, anchor.line)
        code = self.code[line]
        # IR may have several statements on a line, as in `define void @f() { ret void }`.
        if after and _BLOCK_COMMENT.sub("", code[anchor.end_column :]).strip(" :"):
            self.cuts[line].append((anchor.end_column, anchor.end_column, f"\n{indent}{statement}\n{indent}"))
        elif not after and code[: anchor.column].strip():
            self.cuts[line].append((anchor.column, anchor.column, f"\n{indent}{statement}\n{indent}"))
        else:
            (self.below if after else self.above)[line].append(indent + statement if statement else "")

    def append(self, statements: list[str]) -> None:
        if statements:
            self.below[len(self.code) - 1] += [self._indent(0) + each for each in statements]

    def edits(self) -> list[Edit]:
        return [self._edit(line) for line in sorted({*self.above, *self.below, *self.cuts})]

    def _edit(self, line: int) -> Edit:
        row, old = self.section.file_line(line), self._original(line)
        kept = _spliced(old, self.cuts[line])
        lines = [*self.above[line], *([kept] if kept.strip() else []), *self.below[line]]
        if not lines and row + 1 < self.section.stop:
            return Edit(Span(row, 0, row + 1, 0), "")
        new = "\n".join(lines)
        if new.endswith("\n" + old):
            return Edit(Span.on_line(row, 0, 0), new[: -len(old)])
        shorter = min(len(old), len(new))
        same = next((i for i in range(shorter) if old[i] != new[i]), shorter)
        return Edit(Span.on_line(row, same, len(old)), new[same:])

    def _original(self, line: int) -> str:
        return self.section.lines[self.section.code.rows[line]]

    def _indent(self, line: int) -> str:
        code = self.code[line]
        return code[: len(code) - len(code.lstrip())]

    def _indent_for(self, statement: str, anchor: int) -> str:
        """A label lines up with the label above it, and anything else with the code at the anchor."""
        if _LABEL.match(statement):
            labels = (line for line in range(anchor, -1, -1) if _LABEL.match(self.code[line]))
            return self._indent(next(labels, 0))
        return self._indent(anchor) + (_STEP if _LABEL.match(self.code[anchor]) else "")


def _spliced(text: str, cuts: list[tuple[int, int, str]]) -> str:
    for start, end, new in sorted(cuts, key=lambda cut: cut[:2])[::-1]:
        text = text[:start] + new + text[end:]
    return text
