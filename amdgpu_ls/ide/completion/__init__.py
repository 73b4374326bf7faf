"""Completion. A module per kind of text says what fits the place, and this narrows it to what is typed."""

import re
from bisect import bisect_right
from itertools import accumulate, chain
from typing import NamedTuple

from amdgpu_ls.ide.completion.assembly import assembly_place
from amdgpu_ls.ide.completion.fields import field_place
from amdgpu_ls.ide.completion.ir import ir_place
from amdgpu_ls.ide.completion.mir import mir_place
from amdgpu_ls.ide.completion.offer import Category, Offer, Place, Text, word_end
from amdgpu_ls.ide.completion.run_lines import run_line_place
from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.filtering import best_matches
from amdgpu_ls.ide.partial_instruction import is_in_body
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.text.span import Span

_MOST_ITEMS = 150
_LONGEST_LINE = 5000


class Item(NamedTuple):
    name: str
    category: Category
    detail: str
    text: Text


class Completions(NamedTuple):
    replaced: Span
    """What an item replaces, in the file."""
    items: list[Item]
    """Best first."""
    is_partial: bool
    """More typing can bring up items that are not among these."""


def complete(cursor: Cursor) -> Completions | None:
    line, column = cursor.position
    if column > _LONGEST_LINE or (place := _place(cursor, cursor.line_text[:column])) is None:
        return None
    typed = cursor.line_text[place.start : column]
    items: dict[str, Item] = {}
    for offer, name in _best(place.offers, typed):
        detail, text = offer.detail(name) if offer.detail else "", offer.text(name) if offer.text else [name]
        items.setdefault(name, Item(name, offer.category, detail, text))
    is_partial = sum(len(offer.names) for offer in place.offers) > _MOST_ITEMS
    end = word_end(cursor, place.start) if place.end is None else place.end
    return Completions(Span.on_line(line, place.start, end), list(items.values()), is_partial)


def _place(cursor: Cursor, before: str) -> Place | None:
    if cursor.source.language is Language.FOREIGN:
        return None
    if cursor.is_in_assembly:
        return assembly_place(cursor, before)
    if re.match(r"\s*[;#].*\bRUN:", before):
        return run_line_place(before)
    if cursor.section.is_ir:
        return ir_place(cursor, before)
    return mir_place(cursor, before) if is_in_body(cursor) else field_place(cursor, before)


def _best(offers: list[Offer], typed: str) -> list[tuple[Offer, str]]:
    names = list(chain.from_iterable(offer.names for offer in offers))
    stops = list(accumulate(len(offer.names) for offer in offers))
    return [(offers[bisect_right(stops, at)], names[at]) for at in best_matches(names, typed, _MOST_ITEMS)]
