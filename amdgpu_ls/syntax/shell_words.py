"""Cuts the shell text of a RUN line into commands and their words. Nothing is expanded and nothing is run.

lit's own lexer is no use in an editor: it raises on a half-typed line, and is quadratic in a long one.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<redirection>\d?[<>]&[\d-] | (?:\d|&)?>>?&? | \d?<)
      | (?P<separator>\|\| | \|&? | &&? | [;()])
      | (?P<word>(?:[^\s|&;()<>'"\\] | \\.? | '[^']*'? | "(?:[^"\\]|\\.)*+"?)++)""",
    re.VERBOSE,
)
_QUOTED = re.compile(r"""\\(.) | '([^']*)'? | "((?:[^"\\]|\\.)*+)"?""", re.VERBOSE)
_ESCAPE_IN_QUOTES = re.compile(r'\\([\\"])')
_ASSIGNMENT = re.compile(r"\w+=")


class Command(NamedTuple):
    arguments: tuple[str, ...]
    """The program and its arguments, without `not`, `env` and redirections."""
    expects_failure: bool = False
    """It stands under `not` or `not --crash`."""
    piped: bool = False
    """It reads the output of the command before it."""
    input: str = ""
    """The file after `<`."""
    output: str = ""
    """The file after `>`."""
    errors: str = ""
    """The file after `2>`, or `&1`."""
    expects_crash: bool = False
    """It stands under `not --crash`. Plain `not` takes no crash for a failure."""

    @property
    def program(self) -> str:
        """The name without a folder or a version: `llc` for `/usr/bin/llc-22`."""
        return re.sub(r"(-\d+)?(\.exe)?$", "", self.arguments[0].rpartition("/")[2])


def commands_in(text: str) -> Iterator[Command]:
    words: list[str] = []
    files: dict[str, str] = {}
    piped, redirection = False, ""
    for token in _TOKEN.finditer(text + " ;"):
        if token["redirection"]:
            redirection = "" if token[0][-1] in "0123456789-" else token[0]
            if token[0] in ("2>&1", "&>", ">&"):
                files["2>"], redirection = "&1", redirection and ">"
        elif token["separator"]:
            arguments, negated = _unwrapped(words)
            if arguments:
                errors = "&1" if token[0] == "|&" else files.get("2>", "")
                crashes = negated and "--crash" in words[: -len(arguments)]
                yield Command(
                    arguments, negated, piped, files.get("<", ""), files.get(">", ""), errors, crashes
                )
            words, files, piped, redirection = [], {}, token[0] in ("|", "|&"), ""
        elif redirection:
            files[redirection], redirection = _unquoted(token[0]), ""
        else:
            words.append(_unquoted(token[0]))


def _unquoted(word: str) -> str:
    return _QUOTED.sub(lambda part: part[1] or part[2] or _ESCAPE_IN_QUOTES.sub(r"\1", part[3] or ""), word)


def _unwrapped(words: list[str]) -> tuple[tuple[str, ...], bool]:
    """The command under any `not` and `env`, and whether it has to fail."""
    negated = False
    for index, word in enumerate(words):
        if word in ("not", "!"):
            negated = not negated
        elif word == "--crash":
            negated = True
        elif not (
            word in ("env", "-i", "-u") or _ASSIGNMENT.match(word) or (index and words[index - 1] == "-u")
        ):
            return tuple(words[index:]), negated
    return (), negated
