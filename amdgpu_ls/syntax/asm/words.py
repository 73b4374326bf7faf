"""Cuts an instruction into words: its mnemonic, operands and modifiers. Commas between them are optional."""

import re

from amdgpu_ls.syntax.asm.registers import looks_like_register

# Unless one of these is there, spaces and commas alone divide the words.
_SUBTLE = re.compile(r"[\[({][^\[\](){}\s,]*+[\s,\[(]|[-+*/%&|^<>~!=:]\s|[^,\s]\s++[-+*/%&|^<>=:\[(]|\S::|\"")
_TOKEN = re.compile(r'"[^"]*"|::|[\[({]|[\])}]|,|(?:[^\s,\[\](){}":]|:(?!:))+|"')
_OPERATORS = "+-*/%&^<>~!=:"


def words_of(text: str) -> list[str]:
    if _SUBTLE.search(text):
        return [text[start:end] for start, end in word_columns(text)]
    return text.replace(",", " ").split()


def word_columns(text: str) -> list[tuple[int, int]]:
    columns: list[tuple[int, int]] = []
    depth, is_open = 0, False
    for token in _TOKEN.finditer(text):
        piece, (start, end) = token[0], token.span()
        if piece == "," and not depth:
            is_open = False
            continue
        joins = is_open and (
            depth > 0
            or (piece != "::" and start == columns[-1][1])
            or (len(columns) > 1 and _continues(text[slice(*columns[-1])], piece))
        )
        columns.append((columns.pop()[0] if joins else start, end))
        depth = max(0, depth + (piece in "[({") - (piece in "])}"))
        is_open = piece != "::" or depth > 0
    return columns


def item_columns(text: str) -> list[tuple[int, int]]:
    """Of the items between the first and last character, which are brackets."""
    columns, depth, start = [], 0, 1
    for token in _TOKEN.finditer(text, 1, len(text) - 1):
        depth += (token[0] in "[({") - (token[0] in "])}")
        if token[0] == "," and not depth:
            columns.append((start, token.start()))
            start = token.end()
    columns.append((start, len(text) - 1))
    return [
        (end - len(text[start:end].lstrip()), start + len(text[start:end].rstrip())) for start, end in columns
    ]


def items(text: str) -> list[str]:
    return [text[start:end] for start, end in item_columns(text)]


def _continues(word: str, piece: str) -> bool:
    """Whether a space between them lies within one operand, as in `base + 4` and `| v0 |`."""
    if piece == "::":
        return False
    if word.lstrip("- ").startswith("|"):
        return word.count("|") == 1
    if word[-1] in _OPERATORS or word[-1] == "|":
        return True
    if looks_like_register(word):
        return False
    return piece[0] in "+-*/%&|^<>=:(" or (piece == "[" and word in ("v", "s", "a", "acc", "ttmp"))
