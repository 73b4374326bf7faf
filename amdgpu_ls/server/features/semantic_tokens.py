"""Semantic tokens. Each section keeps its own, and after an edit only the difference is sent."""

import asyncio
from array import array
from collections.abc import Iterable, Iterator
from itertools import chain, count
from time import monotonic
from typing import NamedTuple

from lsprotocol import types

from amdgpu_ls.ide.tokens import Meaning, Trait, tokens
from amdgpu_ls.server.answers import Refusal, verbatim
from amdgpu_ls.server.server import Server
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.text.encoding import Encoding
from amdgpu_ls.text.span import Position
from amdgpu_ls.workspace.documents.document import Document

_LEGEND = types.SemanticTokensLegend(
    [meaning.value for meaning in Meaning],
    [name.lower().replace("_library", "Library") for name in Trait.__members__],
)
_NUMBERS = {meaning: number for number, meaning in enumerate(Meaning)}
_SLICE_SECONDS = 0.003
_LINES_AT_ONCE = 100


class _Run(NamedTuple):
    """Some lines' tokens in LSP's encoding, less the first one's line, which depends on what is above."""

    first_row: int
    last_row: int
    data: "array[int]"


_Piece = tuple[int, "array[int]"]
"""A run, after the number of lines since the last token before it."""


def register(server: Server) -> None:
    sent: dict[str, tuple[str, list[_Piece]]] = {}
    ids = map(str, count())

    def forget(document: Document) -> None:
        sent.pop(document.name, None)

    async def whole(uri: str) -> tuple[str, list[_Piece]]:
        sent[uri] = next(ids), await _whole(server, server.document(uri))
        return sent[uri]

    @server.feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE, _LEGEND)
    def on_range(params: types.SemanticTokensRangeParams) -> types.SemanticTokens:
        document = server.document(params.text_document.uri)
        lines = range(params.range.start.line, params.range.end.line + bool(params.range.end.character))
        runs = (
            (section, run)
            for section in document.source.sections_in(lines)
            for run in _runs(document, section, section.code_lines_in(lines), server.encoding)
        )
        return types.SemanticTokens(_flat(_pieces(runs)))

    @server.feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, _LEGEND)
    async def on_full(params: types.SemanticTokensParams) -> types.SemanticTokens:
        result_id, pieces = await whole(params.text_document.uri)
        return _answer(pieces, result_id)

    @server.feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL_DELTA, _LEGEND)
    async def on_delta(
        params: types.SemanticTokensDeltaParams,
    ) -> types.SemanticTokens | types.SemanticTokensDelta:
        old_id, old = sent.get(params.text_document.uri, (None, []))
        result_id, pieces = await whole(params.text_document.uri)
        if old_id != params.previous_result_id:
            return _answer(pieces, result_id)
        return types.SemanticTokensDelta(_difference(old, pieces), result_id)

    server.on_closed.append(forget)


async def _whole(server: Server, document: Document) -> list[_Piece]:
    """Lets other requests in between. An edit ends it, and the sections that are done stay done."""
    version, pause_at = document.version, monotonic() + _SLICE_SECONDS
    type_names = frozenset(symbol for symbol in document.module.symbols() if symbol[0] == "%")
    runs: list[tuple[Section, _Run]] = []
    for section in document.source.sections:
        if section.memo.get(_whole, (None,))[0] != type_names:
            made = []
            for run in _runs(document, section, range(len(section.code.lines)), server.encoding):
                made.append(run)
                if monotonic() > pause_at:
                    await asyncio.sleep(0)
                    if not server.is_current(document, version):
                        raise Refusal("the file changed", types.LSPErrorCodes.ContentModified.value)
                    pause_at = monotonic() + _SLICE_SECONDS
            section.memo[_whole] = type_names, made
        runs += [(section, run) for run in section.memo[_whole][1]]
    return _pieces(runs)


def _runs(document: Document, section: Section, lines: range, encoding: Encoding) -> Iterator[_Run]:
    data, first_row, last_row = array("I"), 0, 0
    for line, found in tokens(section, lines, document.module):
        row, last_column = section.code.rows[line], 0
        is_plain = section.start + row and section.lines[row].isascii()
        for column, end, meaning, traits in found:
            if not is_plain:
                ends = (Position(section.start + row, at) for at in (column, end))
                column, end = (document.buffer.encode(at, encoding).column for at in ends)
            first_row = first_row if data else row
            step = row - last_row if data else 0
            data.extend((step, column - last_column, end - column, _NUMBERS[meaning], traits.value))
            last_row, last_column = row, column
        if data and (line % _LINES_AT_ONCE == _LINES_AT_ONCE - 1 or line == lines[-1]):
            yield _Run(first_row, last_row, data[1:])
            data = array("I")


def _pieces(runs: Iterable[tuple[Section, _Run]]) -> list[_Piece]:
    pieces, last_line = [], 0
    for section, run in runs:
        pieces.append((section.start + run.first_row - last_line, run.data))
        last_line = section.start + run.last_row
    return pieces


def _answer(pieces: list[_Piece], result_id: str) -> types.SemanticTokens:
    answer: types.SemanticTokens = verbatim(data=_flat(pieces), resultId=result_id)
    return answer


def _flat(pieces: list[_Piece]) -> list[int]:
    return list(chain.from_iterable(chain((step,), data) for step, data in pieces))


def _difference(old: list[_Piece], new: list[_Piece]) -> list[types.SemanticTokensEdit]:
    shorter = min(len(old), len(new))
    head = next((index for index in range(shorter) if old[index] != new[index]), shorter)
    tail = next((index for index in range(shorter - head) if old[~index] != new[~index]), shorter - head)
    start, removed = (
        sum(1 + len(data) for _, data in part) for part in (old[:head], old[head : len(old) - tail])
    )
    added = _flat(new[head : len(new) - tail])
    return [types.SemanticTokensEdit(start, removed, added)] if removed or added else []
