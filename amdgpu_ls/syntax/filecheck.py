"""FileCheck's command line, and the prefixes that a test's script turns on."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from amdgpu_ls.syntax.run_lines import RunLine, Script
from amdgpu_ls.syntax.shell_words import Command

DEFAULT_PREFIX = "CHECK"
SUFFIXES = ("NEXT", "SAME", "NOT", "DAG", "LABEL", "EMPTY")
"""`COUNT-N` is the only other."""

_TAKE_VALUES = {"check-prefix", "check-prefixes", "comment-prefixes", "implicit-check-not", "input-file"}
_TAKE_VALUES |= {"dump-input", "dump-input-context", "dump-input-filter", "D"}
_PREFIX = re.compile(r"[-\w]+")
_NAMED_PREFIXES = re.compile(r"""check-prefix(?:es)?[= ]+["']?([-\w,]+)""")


class Option(NamedTuple):
    name: str
    """Empty for the file with the checks."""
    value: str | None = None


def is_filecheck(command: Command) -> bool:
    return command.program == "FileCheck"


def runs_filecheck(script: Script) -> bool:
    return any(is_filecheck(command) for run in script.runs for command in run.commands)


def options_of(command: Command) -> Iterator[Option]:
    words = iter(command.arguments[1:])
    for word in words:
        name, equals, value = word.lstrip("-").partition("=")
        if not word.startswith("-"):
            yield Option("", word)
        elif word.startswith("-D") and len(word) > 2:
            yield Option("D", word[2:])
        else:
            yield Option(name, value if equals else next(words, "") if name in _TAKE_VALUES else None)


def prefixes_of(command: Command) -> list[str]:
    lists = (option.value for option in options_of(command) if option.name.startswith("check-prefix"))
    return [name for names in lists for name in (names or "").split(",") if name] or [DEFAULT_PREFIX]


def checks_of_the_file(command: Command) -> bool:
    return is_filecheck(command) and Option("", "%s") in options_of(command)


def comment_prefixes(runs: tuple[RunLine, ...]) -> set[str]:
    """Those that the script names, under which FileCheck passes over a line."""
    options = (
        option for run in runs for each in run.commands if is_filecheck(each) for option in options_of(each)
    )
    return {name for key, value in options if key == "comment-prefixes" for name in (value or "").split(",")}


def prefixes_named_in(text: str) -> set[str]:
    """For text that is no command, such as a RUN line that is switched off."""
    named = {name for names in _NAMED_PREFIXES.findall(text) for name in names.split(",")}
    return named or ({DEFAULT_PREFIX} if re.search(r"\|\s*FileCheck\b|FileCheck .*%s", text) else set())


@lru_cache(maxsize=16)
def live_prefixes(runs: tuple[RunLine, ...]) -> frozenset[str] | None:
    """None where it cannot be told: with no RUN line, or with a substitution that only lit knows."""
    commands = [command for run in runs for command in run.commands]
    live = {name for command in commands if is_filecheck(command) for name in prefixes_of(command)}
    wrapped = (command for command in commands if not is_filecheck(command))
    if not runs or any(map(_may_run_filecheck, wrapped)) or not all(map(_PREFIX.fullmatch, live)):
        return None
    options = (option for command in commands if is_filecheck(command) for option in options_of(command))
    if any(not name and value and value.startswith("%{") for name, value in options):
        return None
    return frozenset(live)


def _may_run_filecheck(command: Command) -> bool:
    text = " ".join(command.arguments)
    return text.startswith("%") or "filecheck" in text.lower() or "check-prefix" in text or "_checks" in text
