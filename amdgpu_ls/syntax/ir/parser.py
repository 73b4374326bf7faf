"""Runs the grammar on one statement, and words its failures."""

from functools import cache
from typing import Literal, NamedTuple

from lark import Lark, Token, UnexpectedToken

from amdgpu_ls.syntax.grammar import Grammar
from amdgpu_ls.syntax.ir.builder import Builder
from amdgpu_ls.syntax.ir.forms import Form, MalformedError
from amdgpu_ls.syntax.ir.keywords import ENTITIES, KEYWORDS, OPCODES, TAILS
from amdgpu_ls.syntax.ir.lexer import misspelt, tokens
from amdgpu_ls.syntax.ir.parts import extent
from amdgpu_ls.syntax.problem import DEEPEST_NESTING, explain_failure, too_deep
from amdgpu_ls.text.wording import did_you_mean

Start = Literal["body", "entity"]

GRAMMAR = Grammar("ir/grammar.lark", {"lexer": "basic", "start": ["body", "entity"]})
_OPENERS = OPCODES | TAILS | ENTITIES | {"}"}
_OPENING_TERMINALS = {"FIELD", "RECORD", "SUMMARY", "LOCAL_DEF", "GLOBAL_DEF", "METADATA_DEF", "COMDAT_DEF"}
_WORDS = {
    "LOCAL": "a `%` name",
    "GLOBAL": "an `@` name",
    "COMDAT": "a `$` name",
    "GROUP": "an attribute group, such as `#0`",
    "COUNT": "a length, such as `4 x`",
    "NUMBER": "a number",
    "STRING": "a string",
    "WORD": "a keyword",
    "ALIGN": "`align N`",
    "ADDRSPACE": "`addrspace(N)`",
    "SYNCSCOPE": '`syncscope("…")`',
    "ORDERING": "an ordering",
    "METADATA_NAME": "an attachment, such as `!dbg`",
    "POINTER": "`*`",
    "_THEN": "`,`",
    **dict.fromkeys(("METADATA_ID", "TUPLE", "NODE"), "metadata"),
}
# When the first terminal of a group may come next, one phrase stands for everything that may.
_PHRASES = {"UNREACHABLE": "an instruction", "DECLARE": "a definition or a declaration", "TYPE": "a type"}


class Parsed(NamedTuple):
    form: Form
    tokens: list[Token]


class Failure(NamedTuple):
    """The offsets are into the statement's text."""

    start: int
    end: int
    message: str
    ends_early: bool = False
    next_statement: int = 0
    """Where the parser stopped, if what is there could start another statement."""
    is_unknown_opcode: bool = False
    meant: str = ""
    """The keyword that a misspelt one was meant to be."""


@cache
def _parser() -> tuple[Lark, dict[str, str]]:
    parser = GRAMMAR.parser(Builder())
    return parser, {terminal.pattern.value: terminal.name for terminal in parser.terminals}


def parse(text: str, start: Start) -> Parsed | Failure:
    parser, literals = _parser()
    state = parser.parse_interactive(start=start)
    seen: list[Token] = []
    try:
        for token in tokens(text, literals):
            seen.append(token)
            # Not up front, or a line of many statements would be scanned once for each.
            if len(seen) == DEEPEST_NESTING and (refusal := too_deep(text)):
                return Failure(*refusal)
            state.feed_token(token)
        return Parsed(state.feed_token(Token("$END", "")), seen)
    except UnexpectedToken as error:
        error.interactive_parser = state
        return _explain(error, text, seen)
    except MalformedError as error:
        place = extent(seen[-1]) if error.start is None else (error.start, error.end or error.start)
        return Failure(*place, error.message)


def _explain(error: UnexpectedToken, text: str, seen: list[Token]) -> Failure:
    token = error.token
    opens = len(seen) > 1 and (token.type in _OPENING_TERMINALS or token in _OPENERS)
    accepted = error.accepts
    ends_early = token.type in ("$END", "UNCLOSED")
    if "UNREACHABLE" in accepted and token.type in ("WORD", "TYPO") and token.isidentifier():
        has_operands = bool(text[extent(token)[1] :].strip())
        return Failure(
            *extent(token), f"there is no instruction `{token[:40]}`", is_unknown_opcode=has_operands
        )
    if token.type == "UNCLOSED":
        start = extent(token)[0] + token.index("(")
        failure = Failure(start, start + 1, "this `(` is never closed")
    elif token == '"':
        failure = Failure(*extent(token), "this string is never closed")
    elif token.type == "TYPO":
        word, start = token.partition("(")[0], extent(token)[0]
        meant = misspelt(word) or ""
        failure = Failure(
            start, start + len(word), f"unknown word `{word}`{did_you_mean(meant)}", meant=meant
        )
    elif culprit := _unknown_word(seen):
        failure = Failure(*extent(culprit), f"unknown word `{culprit[:40]}`")
    else:
        failure = Failure(*explain_failure(error, text, _parser()[0], _words_for(accepted)))
    return failure._replace(ends_early=ends_early, next_statement=extent(token)[0] if opens else 0)


def _unknown_word(seen: list[Token]) -> Token | None:
    """A misspelt type passes for a flag, and the parser stops a token or two later."""
    unknown = (token for token in seen[-3:-1] if token.type == "WORD" and token not in KEYWORDS)
    return next((token for token in unknown if token.isidentifier() and token.islower()), None)


def _words_for(accepted: set[str]) -> dict[str, str]:
    for terminal, phrase in _PHRASES.items():
        if terminal in accepted:
            return dict.fromkeys(accepted, phrase)
    if "CONSTANT" in accepted:
        return dict.fromkeys(accepted, "a value")
    return {name: _WORDS.get(name, "a keyword") for name in accepted.difference(_parser()[1].values())}
