"""Statements, parsed once per shape.

Most statements differ from an earlier one only in their names and numbers. One regular expression lifts
those out as *slots*, and what is left, the *shape*, finds the earlier parse.
"""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate
from typing import Any

from amdgpu_ls.syntax.ir.forms import Form, Name, NameKind
from amdgpu_ls.syntax.ir.lexer import NAME
from amdgpu_ls.syntax.ir.parser import Failure, Parsed, Start, parse
from amdgpu_ls.syntax.ir.parts import extent

_SLOT = re.compile(
    rf"""([%@!"\ ])((?<=[%@]){NAME} | (?<=!)[0-9]++ | (?<=")[^"]*+"
        | (?<=\ )(?:0x[0-9A-F]++|-?[0-9]++(?:\.[0-9]*+(?:e[-+][0-9]++)?)?)(?![^\s,)\]>]))""",
    re.VERBOSE,
)
_NAME_KINDS = {
    "LOCAL": (NameKind.LOCAL, False),
    "LOCAL_DEF": (NameKind.LOCAL, True),
    "PARAMETER": (NameKind.LOCAL, True),
    "LABEL": (NameKind.LABEL, False),
    "FOREIGN_LABEL": (NameKind.FOREIGN_LABEL, False),
    "GLOBAL": (NameKind.GLOBAL, False),
    "GLOBAL_DEF": (NameKind.GLOBAL, True),
    "TYPE_NAME": (NameKind.TYPE, False),
    "TYPE_DEF": (NameKind.TYPE, True),
    "GROUP": (NameKind.GROUP, False),
    "GROUP_DEF": (NameKind.GROUP, True),
    "METADATA_ID": (NameKind.METADATA, False),
    "METADATA_DEF": (NameKind.METADATA, True),
    "COMDAT": (NameKind.COMDAT, False),
    "COMDAT_DEF": (NameKind.COMDAT, True),
}
# A form never holds the text of these tokens. Any other slot is *pinned*: its text is part of the key.
_FREE_TOKENS = {*_NAME_KINDS, "NUMBER", "METADATA_STRING"} - {"TYPE_NAME", "COMDAT", "COMDAT_DEF"}
_MOST_TEMPLATES = 4096
_LONGEST_CACHED = 2000


@dataclass(slots=True, eq=False)
class Template:
    """The parse of the first statement of a shape. All offsets are into that statement."""

    text: str
    form: Form
    names: tuple[Name, ...]
    slots: list[str]
    slot_ends: list[int]
    slot_at: dict[tuple[int, int], int]
    """The slot of each token that is a name or a number, by the token's offsets."""
    memo: dict[object, Any] = field(default_factory=dict)


class Statement:
    __slots__ = ("_shifts", "slots", "template", "text")

    def __init__(self, text: str, template: Template, slots: list[str]) -> None:
        self.text, self.template, self.slots = text, template, slots
        self._shifts: list[int] | None = None

    def offset(self, offset: int) -> int:
        """Where an offset of the form is in this statement's own text."""
        if self._shifts is None:
            pairs = zip(self.slots, self.template.slots, strict=True)
            self._shifts = [0, *accumulate(len(own) - len(first) for own, first in pairs)]
        return offset + self._shifts[bisect_right(self.template.slot_ends, offset)]

    def spelling(self, start: int, end: int) -> str:
        return self.text[self.offset(start) : self.offset(end)]

    def after_sigil(self, start: int, end: int) -> str:
        slot = self.template.slot_at.get((start, end))
        return self.spelling(start, end)[1:].lstrip() if slot is None else self.slots[slot]


Shape = tuple[str, ...]
_pinned: dict[Shape, list[int]] = {}
_templates: dict[Shape, Template] = {}


def read_statement(text: str, start: Start) -> Statement | Failure:
    if len(text) <= _LONGEST_CACHED:
        return _read_by_shape(text, start)
    # The parser stops at a failure, so a long line of many statements is not scanned once for each.
    parsed = parse(text, start)
    if isinstance(parsed, Failure):
        return parsed
    template, _ = _template(parsed, _SLOT.split(text))
    return Statement(text, template, template.slots)


@lru_cache(maxsize=16384)
def _read_by_shape(text: str, start: Start) -> Statement | Failure:
    pieces = _SLOT.split(text)
    slots = pieces[2::3]
    shape = (start, *pieces[::3], *pieces[1::3])
    pinned = _pinned.get(shape)
    if pinned is not None and (template := _templates.get(_key(shape, slots, pinned))):
        return Statement(text, template, slots)
    parsed = parse(text, start)
    if isinstance(parsed, Failure):
        return parsed
    if len(_templates) >= _MOST_TEMPLATES:
        _templates.clear()
        _pinned.clear()
    template, pinned = _template(parsed, pieces)
    _pinned[shape], _templates[_key(shape, slots, pinned)] = pinned, template
    return Statement(text, template, slots)


def _key(shape: Shape, slots: list[str], pinned: list[int]) -> Shape:
    return (*shape, *[slots[slot] for slot in pinned]) if pinned else shape


def _template(parsed: Parsed, pieces: list[str]) -> tuple[Template, list[int]]:
    slots, ends = pieces[2::3], list(accumulate(map(len, pieces)))[2::3]
    slot_ending = {end: slot for slot, end in enumerate(ends)}
    names, slot_at = [], {}
    for token in parsed.tokens:
        start, end = extent(token)
        if token.type in _NAME_KINDS:
            kind, is_definition = _NAME_KINDS[token.type]
            names.append(Name(kind, start, end, is_definition))
        if token.type in _FREE_TOKENS and end in slot_ending:
            slot_at[start, end] = slot_ending[end]
    pinned = sorted(set(range(len(slots))).difference(slot_at.values()))
    return Template("".join(pieces), parsed.form, tuple(names), slots, ends, slot_at), pinned
