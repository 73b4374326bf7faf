"""Turns a statement into the grammar's tokens. It looks ahead where that keeps the grammar small."""

import re
from collections.abc import Iterator
from functools import lru_cache

from lark import Token

from amdgpu_ls.syntax.ir.keywords import KEYWORDS, LITERALS, TERMINALS, WITH_ARGUMENTS
from amdgpu_ls.syntax.nearest import one_edit_away

NAME = r'(?:[-a-zA-Z$._][-a-zA-Z$._0-9]*+|[0-9]++|"[^"]*+")'
METADATA_NAME = r"[-a-zA-Z$._\\][-a-zA-Z$._0-9\\]*+"
LABEL = r'(?:[-a-zA-Z$._0-9]++|"[^"]*+"):'
_ADDRSPACE = r'addrspace\s*\(\s*(?:[0-9]+|"[^"]*")\s*\)'
_PATTERNS = {
    "LOCAL_DEF": rf"%{NAME}(?=\s*=)",
    "LOCAL": rf"%{NAME}",
    "GLOBAL_DEF": rf"@{NAME}(?=\s*=)",
    "GLOBAL": rf"@{NAME}",
    "_THEN": rf",(?=\s*(?:(?:align|addrspace)\b(?!:)|!{METADATA_NAME}(?!\s*\()))",
    "FIELD": LABEL,
    "TYPE": rf"ptr\s+{_ADDRSPACE}|[ib][0-9]+\b",
    "POINTER": rf"(?:{_ADDRSPACE}\s*)?\*",
    "ADDRSPACE": _ADDRSPACE,
    "ALIGN": r"align(?:\s+|\s*=\s*)[0-9]+\b|align\s*\(\s*[0-9]+\s*\)",
    "SYNCSCOPE": r'syncscope\s*\(\s*"[^"]*"\s*\)',
    "COUNT": r"(?:vscale\s+x\s+)?(?:[0-9]+|u0x[0-9A-Fa-f]+)\s*x\b",
    "NUMBER": r"""[-+]?0x[0-9A-Fa-f]+\.[0-9A-Fa-f]*[pP][-+]?[0-9]+ | (?:[usf]0x|0x[KLMHR]?)[0-9A-Fa-f]+
        | [-+]?[0-9]+(?:\.[0-9]*(?:[eE][-+]?[0-9]+)?)?""",
    "CONSTANT": r'c\s*"[^"]*"|[-+]?s?nan\(\w+\)|[-+](?:inf|[qs]?nan)\b',
    "STRING": r'"[^"]*"',
    "METADATA_DEF": rf"!(?:\s*[0-9]++|{METADATA_NAME})(?=\s*=)",
    "METADATA_ID": r"!\s*[0-9]+",
    "METADATA_STRING": r'!\s*"[^"]*"',
    "TUPLE": r"!\s*\{",
    "NODE": rf"!{METADATA_NAME}\s*\(",
    "METADATA_NAME": rf"!{METADATA_NAME}",
    "COMDAT_DEF": rf"\${NAME}(?=\s*=)",
    "COMDAT": rf"\${NAME}",
    "GROUP": r"\#[0-9]+",
    "RECORD": r"\#dbg_\w+",
    "PACKED": r"<\s*\{",
    "SUMMARY": r"\^[0-9]+\s*=\s*\w+\s*:\s*[0-9]*",
    "WORD": r"cc\s+[0-9]+|alignstack\s*=\s*[0-9]+|[A-Za-z_][A-Za-z_0-9]*",
    "MARK": r"\.\.\.|\S",
}
_TOKEN = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _PATTERNS.items()), re.VERBOSE)
_PARENTHESIS = re.compile(r'[()]|"[^"]*"')
_OPENING = re.compile(r"\s*\(")
_SHORTEST_TYPO = 5


def tokens(text: str, literals: dict[str, str]) -> Iterator[Token]:
    """`literals` names the terminals that the grammar spells out. Any other mark is a `MARK`."""
    position = 0
    while found := _TOKEN.search(text, position):
        kind, spelling = found.lastgroup or "", found[0]
        start, position = found.span()
        if kind == "MARK" or spelling in LITERALS:
            kind = literals.get(spelling, kind)
        elif kind == "SUMMARY":
            kind, position = _with_arguments(kind, text, position)
        elif kind == "WORD":
            kind = TERMINALS.get(spelling) or ("TYPO" if misspelt(spelling) else kind)
            if spelling in WITH_ARGUMENTS or (spelling not in KEYWORDS and text.startswith("(", position)):
                kind, position = _with_arguments(kind, text, position)
            elif spelling == "inalloca" and not _OPENING.match(text, position):
                kind = "WORD"
        yield Token(kind, text[start:position], start, end_pos=position)


@lru_cache(maxsize=1024)
def misspelt(word: str) -> str | None:
    """The keyword that a slip of the finger made `word` of. Other unknown words may be a newer LLVM's."""
    if len(word) < _SHORTEST_TYPO or not word.islower() or word in KEYWORDS:
        return None
    return one_edit_away(word, KEYWORDS)


def _with_arguments(kind: str, text: str, position: int) -> tuple[str, int]:
    """Takes the parentheses at `position`, if there are any, into the token before them."""
    if not _OPENING.match(text, position):
        return kind, position
    depth = 0
    for mark in _PARENTHESIS.finditer(text, position):
        depth += (mark[0] == "(") - (mark[0] == ")")
        if not depth:
            return kind, mark.end()
    return "UNCLOSED", len(text)
