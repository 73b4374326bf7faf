"""Prose as Markdown or plain text. Whatever a piece holds, it stays text."""

import re

from lsprotocol import types

from amdgpu_ls.ide.prose import LineLink, Listing, Paragraph, Piece, Quoted, Strong, Table, words
from amdgpu_ls.model.debug_locations import SourceLocation
from amdgpu_ls.server.uris import in_source

_SPECIAL = re.compile(r"[\\`*\[\]<>&|~#!$]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|:(?=//)|(?<=www)\.")
_QUOTED = re.compile(r"`([^`\n]*)`")
_BACKTICKS = re.compile(r"`+")


def markup(
    parts: list[list[Paragraph]], uri: str, kinds: list[types.MarkupKind] | None
) -> types.MarkupContent:
    """`kinds` is what the client reads, best first."""
    if kinds and types.MarkupKind.Markdown not in kinds:
        text = "\n\n".join(_plain(paragraph) for part in parts for paragraph in part)
        return types.MarkupContent(types.MarkupKind.PlainText, text)
    text = "\n\n---\n\n".join("\n\n".join(_markdown(paragraph, uri) for paragraph in part) for part in parts)
    return types.MarkupContent(types.MarkupKind.Markdown, text)


def plain_message(message: str) -> str:
    """For a toast and the like, which shows backticks as they are.

    VS Code makes `[words](command:…)` a link even there, and a message may quote a file's names.
    """
    return _QUOTED.sub(r"'\1'", message).replace("](", "] (")


def _plain(paragraph: Paragraph) -> str:
    if isinstance(paragraph, Listing):
        return paragraph.text
    if isinstance(paragraph, Table):
        return "\n".join("  ".join(map(words, row)) for row in paragraph.rows)
    return "".join(map(words, paragraph))


def _markdown(paragraph: Paragraph, uri: str) -> str:
    if isinstance(paragraph, Listing):
        fence = _fence(paragraph.text, 3)
        return f"{fence}{paragraph.language}\n{paragraph.text}\n{fence}"
    if isinstance(paragraph, Table):
        rows = [[re.sub(r"(?<!\\)\|", r"\|", _inline(cell, uri)) for cell in row] for row in paragraph.rows]
        rows.insert(1, [":--"] * len(rows[0]))
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return "".join(_inline(piece, uri) for piece in paragraph)


def _inline(piece: Piece, uri: str) -> str:
    text = words(piece)
    if isinstance(piece, LineLink):
        return _link(text, uri, piece.line + 1)
    if isinstance(piece, Quoted):
        fence, pad = _fence(text, 1), " " if "`" in text else ""
        return f"{fence}{pad}{text}{pad}{fence}"
    escaped = _SPECIAL.sub(r"\\\g<0>", text)
    if isinstance(piece, SourceLocation) and (place := in_source(piece, uri)):
        return _link(escaped, place.uri, piece.line)
    return f"**{escaped}**" if isinstance(piece, Strong) else escaped


def _link(text: str, uri: str, line: int) -> str:
    return f"[{text}]({uri.replace('(', '%28').replace(')', '%29').replace(' ', '%20')}#L{line})"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in _BACKTICKS.findall(text))])
