"""Text for the user, in pieces, so that what comes from a file is never taken for markup."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from amdgpu_ls.model.debug_locations import SourceLocation


class Quoted(NamedTuple):
    """Code within a sentence."""

    text: str


class Strong(NamedTuple):
    text: str


class LineLink(NamedTuple):
    """Reads "line 12", and jumps there."""

    line: int
    """In the file."""


class Listing(NamedTuple):
    text: str
    language: str = ""


class Table(NamedTuple):
    """The first row is the heading."""

    rows: list[list["Piece"]]


Piece = str | Quoted | Strong | LineLink | SourceLocation
Paragraph = list[Piece] | Listing | Table


def words(piece: Piece) -> str:
    if isinstance(piece, LineLink):
        return f"line {piece.line + 1}"
    return re.sub(r"[\r\n]+", " ", str(piece) if isinstance(piece, str | SourceLocation) else piece.text)


def sentence(pieces: Iterable[Piece]) -> str:
    """As messages are written, with code in backticks."""
    return "".join(f"`{words(each)}`" if isinstance(each, Quoted) else words(each) for each in pieces)
