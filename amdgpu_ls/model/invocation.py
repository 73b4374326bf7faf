"""The commands of a script that give the file to LLVM, and their flags."""

from collections.abc import Iterator
from typing import NamedTuple

from amdgpu_ls.model.allowed_flags import is_allowed, takes_value
from amdgpu_ls.syntax.shell_words import Command

_THE_FILE = "%s"
_TOOLS = {"llc": "llc", "opt": "opt", "llvm-as": "opt", "llvm-mc": "mc"}
_COPIERS = {"cat", "llvm-as", "llvm-dis"}
_REWRITERS = {"sed", "awk", "grep", "tr", "cpp", "split-file", "extract"}
_ALIASES = {"p": "passes", "triple": "mtriple"}
# These only choose the form of the input and output, which the product does for itself.
_PLUMBING = {"", "o", "x", "S", "filetype", "disable-output"}


class Flag(NamedTuple):
    name: str
    value: str = ""

    def __str__(self) -> str:
        return f"-{self.name}={self.value}" if self.value else f"-{self.name}"


class Invocation(NamedTuple):
    tool: str
    flags: tuple[Flag, ...] = ()
    """All of them, allowed or not."""
    expects_failure: bool = False
    preprocessed: bool = False

    def values(self, name: str) -> list[str]:
        return [flag.value for flag in self.flags if flag.name == name]

    def allowed(self, name: str) -> list[str]:
        return [value for value in self.values(name) if value and is_allowed(name, value)]

    def last(self, name: str) -> str:
        return (self.allowed(name) or [""])[-1]


def invocations(commands: tuple[Command, ...]) -> Iterator[Invocation]:
    """The first LLVM tool of each pipe that starts at the file."""
    for start, command in enumerate(commands):
        if command.input != _THE_FILE and _THE_FILE not in command.arguments[1:]:
            continue
        stop = next((i for i in range(start + 1, len(commands)) if not commands[i].piped), len(commands))
        if invocation := _first_tool(commands[start:stop]):
            yield invocation


def _first_tool(pipe: tuple[Command, ...]) -> Invocation | None:
    preprocessed = False
    for index, command in enumerate(pipe):
        later_tools = [later for later in pipe[index + 1 :] if later.program in ("llc", "opt")]
        if command.program in _TOOLS and not (command.program in _COPIERS and later_tools):
            # In `opt %s | llc -mcpu=gfx900`, only the second says what the file is written for.
            target = [
                f
                for later in later_tools[:1]
                for f in _flags(later)
                if f.name in ("mtriple", "mcpu", "mattr")
            ]
            own = list(_flags(command))
            inherited = [flag for flag in target if all(flag.name != mine.name for mine in own)]
            return Invocation(
                _TOOLS[command.program], (*inherited, *own), command.expects_failure, preprocessed
            )
        if command.program in _REWRITERS:
            preprocessed = True
        elif command.program not in _COPIERS:
            return None
    return Invocation("", preprocessed=True) if preprocessed and pipe[-1].program != "grep" else None


def _flags(command: Command) -> Iterator[Flag]:
    return (flag for flag in flags_of(command) if flag.name not in _PLUMBING)


def flags_of(command: Command) -> Iterator[Flag]:
    words = iter(command.arguments[1:])
    for word in words:
        if word.startswith("@"):
            yield Flag(word)
        elif word.startswith("-"):
            name, equals, value = word.lstrip("-").partition("=")
            name = _ALIASES.get(name, name)
            if not equals and (takes_value(name) or name in ("o", "O", "x", "filetype")):
                value = next(words, "")
            if name == "O":
                name, value = f"O{value}", ""
            yield Flag(name, value)
