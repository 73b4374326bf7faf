"""What may be run of a RUN line: LLVM's own tools, with checked flags, joined by pipes and `%t`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from amdgpu_ls.model.allowed_flags import PASS_FLAGS, is_allowed
from amdgpu_ls.model.invocation import Flag, flags_of
from amdgpu_ls.syntax.filecheck import is_filecheck, options_of
from amdgpu_ls.syntax.run_lines import RunLine
from amdgpu_ls.syntax.shell_words import Command

TOOLS = ("llc", "opt", "llvm-as", "FileCheck")
THE_FILE, PIPE, WITH_OUTPUT = "%s", "-", "&1"

_TEMPORARY = re.compile(r"%t[-\w.]*")
# These only change what is printed, so no other job has a use for them.
_PRINTING_FLAGS = {
    **dict.fromkeys(("S", "disable-output", "show-mc-encoding", "asm-verbose"), "(?:[01]|true|false)?"),
    **dict.fromkeys(("pass-remarks", "pass-remarks-missed", "pass-remarks-analysis"), r"[-\w.*|]+"),
    **dict.fromkeys(("debug-only", "debug-pass", "print-after", "print-before"), r"\w[-\w,]*"),
    "x": "mir|ir",
    "filetype": "asm|null",
}
_FILECHECK_OPTIONS = {
    *("check-prefix", "check-prefixes", "comment-prefixes", "implicit-check-not", "D", "enable-var-scope"),
    *("allow-empty", "allow-unused-prefixes", "allow-deprecated-dag-overlap", "match-full-lines"),
    *("strict-whitespace", "ignore-case"),
}
_FILECHECK_CHATTER = re.compile("vv?|color|dump-input.*")


class NotRunnableError(Exception):
    """The message says what the line needs that only lit provides."""


class Step(NamedTuple):
    tool: str
    """One of `TOOLS`."""
    flags: tuple[str, ...]
    """Each is one word that starts with a dash."""
    input: str
    """`THE_FILE`, `PIPE` or a `%t` name, which stands for a text and never for a file."""
    names_input: bool = False
    """It takes the file as an argument, so its messages have the file's name."""
    output: str = PIPE
    errors: str = ""
    expects_failure: bool = False
    left_out: tuple[str, ...] = ()
    """Flags that a file may not pass."""
    expects_crash: bool = False


def plan(runs: Sequence[RunLine], index: int) -> list[Step]:
    """The steps of one RUN line, after those of the earlier lines that write the `%t` files that it reads."""
    steps = _steps(runs[index])
    for earlier in reversed(runs[:index]):
        if any(_mentions(command, _unwritten(steps)) for command in earlier.commands):
            written = _steps(earlier)
            if any({step.output, step.errors} & _unwritten(steps) for step in written):
                steps = written + steps
    if missing := _unwritten(steps):
        raise NotRunnableError(f"it reads `{min(missing)}`, which no line that can be run here writes")
    if any(step.tool == "llvm-as" for step in steps) and any(step.tool in ("llc", "opt") for step in steps):
        raise NotRunnableError("it passes bitcode from one tool to the next")
    return steps


def _unwritten(steps: list[Step]) -> set[str]:
    written, missing = {THE_FILE, PIPE}, set()
    for step in steps:
        missing |= {step.input} - written
        written |= {step.output, step.errors}
    return missing


def _mentions(command: Command, names: set[str]) -> bool:
    return not is_filecheck(command) and not names.isdisjoint(
        (command.output, command.errors, *(word.rpartition("=")[2] for word in command.arguments))
    )


def _steps(run: RunLine) -> list[Step]:
    if not run.commands:
        raise NotRunnableError("it has no command")
    return [_check(command) if is_filecheck(command) else _compile(command) for command in run.commands]


def _compile(command: Command) -> Step:
    if command.program not in TOOLS:
        raise NotRunnableError(f"it uses `{command.program}`, and only {', '.join(TOOLS)} are run")
    flags = list(flags_of(command))
    if Flag("filetype", "obj") in flags:
        raise NotRunnableError("it writes an object file")
    if passes := next((flag for flag in flags if _names_passes(flag) and not _may_pass(flag)), None):
        raise NotRunnableError(f"it tests `{passes}`, which a file may not pass to LLVM")
    target = next((flag.value for flag in flags if flag.name == "o"), PIPE)
    named = [word for word in command.arguments[1:] if word != target and _is_text(word)]
    flags = [flag for flag in flags if flag.name not in ("", "o")]
    return Step(
        command.program,
        tuple(str(flag) for flag in flags if _may_pass(flag)),
        _input(named[0] if named else command.input, command),
        THE_FILE in named,
        command.output or PIPE if target == PIPE else target,
        command.output if command.errors == WITH_OUTPUT and _is_text(command.output) else command.errors,
        command.expects_failure,
        tuple(flag.name if flag.name[0] == "@" else f"-{flag.name}" for flag in flags if not _may_pass(flag)),
        command.expects_crash,
    )


def _check(command: Command) -> Step:
    options = [option for option in options_of(command) if not _FILECHECK_CHATTER.fullmatch(option.name)]
    if [value for name, value in options if not name] != [THE_FILE]:
        raise NotRunnableError("FileCheck reads its checks from another file")
    given = next((value for name, value in options if name == "input-file"), None)
    others = [option for option in options if option.name not in ("", "input-file")]
    flags = (
        f"-D{value}" if name == "D" else f"--{name}" if value is None else f"--{name}={value}"
        for name, value in others
        if name in _FILECHECK_OPTIONS
    )
    return Step(
        "FileCheck",
        tuple(flags),
        _input(given or command.input, command),
        expects_failure=command.expects_failure,
        left_out=tuple(f"-{name}" for name, _ in others if name not in _FILECHECK_OPTIONS),
        expects_crash=command.expects_crash,
    )


def _names_passes(flag: Flag) -> bool:
    """opt also takes a pass as a flag of its own, as in `-structurizecfg`."""
    return flag.name in PASS_FLAGS or (not flag.value and is_allowed("passes", flag.name))


def _may_pass(flag: Flag) -> bool:
    pattern = _PRINTING_FLAGS.get(flag.name)
    return bool(re.fullmatch(pattern, flag.value, re.ASCII)) if pattern else is_allowed(*flag)


def _is_text(word: str) -> bool:
    return word == THE_FILE or bool(_TEMPORARY.fullmatch(word))


def _input(name: str, command: Command) -> str:
    if _is_text(name):
        return name
    if command.piped and not name:
        return PIPE
    raise NotRunnableError(f"{command.program} reads a file other than this one")
