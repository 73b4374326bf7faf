"""What a parser returns in place of raising."""

import re
from typing import NamedTuple

from lark import Lark, UnexpectedCharacters, UnexpectedInput, UnexpectedToken

DEEPEST_NESTING = 1000
TOO_DEEP = f"brackets nest deeper here than the limit of {DEEPEST_NESTING:,}"

_BRACKET = re.compile(r'"[^"]*+"?|(?P<opening>[(\[{<])|(?P<closing>[)\]}>])')
_MOST_ALTERNATIVES = 4


class Unreadable(NamedTuple):
    """A statement that does not parse. The offsets are into its text."""

    start: int
    end: int
    message: str


def too_deep(text: str) -> Unreadable | None:
    depth = 0
    for mark in _BRACKET.finditer(text) if len(text) > DEEPEST_NESTING else ():
        depth += (mark.lastgroup == "opening") - (mark.lastgroup == "closing")
        if depth > DEEPEST_NESTING:
            return Unreadable(*mark.span(), TOO_DEEP)
    return None


def explain_failure(error: UnexpectedInput, text: str, parser: Lark, words: dict[str, str]) -> Unreadable:
    """Word lark's error for users. `words` says what to call the terminals that are patterns."""
    if isinstance(error, UnexpectedToken) and error.token.type != "$END":
        start = error.token.start_pos or 0
        end = start + len(error.token)
        found = f"unexpected `{error.token[:40]}`"
    elif isinstance(error, UnexpectedCharacters):
        start = error.pos_in_stream or 0
        end = start + 1
        found = "this string is never closed" if error.char == '"' else f"unexpected `{error.char}`"
    else:
        end = len(text.rstrip())
        start = end - len(text.rsplit(None, 1)[-1]) if end else 0
        found = "the statement ends too early"
    expected = (error.accepts or error.expected) if isinstance(error, UnexpectedToken) else ()
    wanted = sorted({_word(name, parser, words) for name in expected})
    if 0 < len(wanted) <= _MOST_ALTERNATIVES:
        found += "; expected " + " or ".join(wanted)
    return Unreadable(start, end, found)


def _word(terminal: str, parser: Lark, words: dict[str, str]) -> str:
    if terminal == "$END":
        return "the end of the line"
    if terminal in words:
        return words[terminal]
    pattern = parser.get_terminal(terminal).pattern
    return f"`{pattern.value}`" if pattern.type == "str" else terminal.lower().strip("_").replace("_", " ")
