"""Says in one line why a run of LLVM failed, and has the errors that carry that to the user."""

import re
import signal
from typing import NamedTuple

from amdgpu_ls.isa.processors import processor
from amdgpu_ls.isa.versions import described
from amdgpu_ls.llvm.programs.process import MEGABYTE, Ending, Outcome
from amdgpu_ls.llvm.programs.toolchain import Llvm
from amdgpu_ls.syntax.names import IR_NAME, unquoted

_LONGEST_MESSAGE = 300
_TAIL = 200_000
_MACHINE_VERIFIER = "Verify generated machine code"
_BAD_CODE = re.compile(r"^\*\*\* (Bad machine code: .*?) \*\*\*$", re.MULTILINE)
_CAUSES = (
    _BAD_CODE,
    re.compile(r"^LLVM ERROR: (.+)", re.MULTILINE),
    re.compile(r"(Assertion [`'(f].*)"),
    re.compile(r"^(.+)\nUNREACHABLE executed", re.MULTILINE),
    re.compile(r"^(?:\S+: )?error: (?:.*?error: )?(?:<unknown>:0:0: )?(.+)", re.MULTILINE),
    re.compile(r"error: (.+)"),
    re.compile(r"^\S+: (Unknown command line argument '[^']*'|.*(?:pass|option).*)", re.MULTILINE),
)
_RUNNING_PASS = re.compile(r"Running pass ['\"]([^\n]*?)['\"] on (?:function ['\"]@?([^\n]*)['\"])?")
_IN_FUNCTION = re.compile(rf"(?:[Ii]n function:?|^- function:) +'?({IR_NAME})", re.MULTILINE)
_UNKNOWN_PROCESSOR = re.compile(r"'([^'\n]*)' is not a recognized processor")
_NO_TARGET = re.compile(r"unable to get target|unrecognized architecture|invalid target|No available targets")
_ADDRESS = re.compile(r"\b0x[0-9a-f]{9,12}\b:? ?")
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f]+")


class TroubleError(Exception):
    """LLVM hung, flooded, kept being killed or fails on any input, so more runs are pointless."""


class TransformError(Exception):
    """The message says why there is no result."""


class WrongUseError(TransformError):
    """What was asked for does not exist, or is refused."""


class Failure(NamedTuple):
    message: str
    function: str = ""
    """Where LLVM names one."""
    is_from_verifier: bool = False
    is_crash: bool = False
    """LLVM did not mean to stop, so it has not judged the code."""


def failure_of(llvm: Llvm, outcome: Outcome) -> Failure:
    """For an outcome that is not `ok`."""
    if trouble := trouble_of(llvm, outcome):
        return Failure(trouble)
    stderr = outcome.stderr[-_TAIL:]
    cause = next((found[1] for pattern in _CAUSES if (found := pattern.search(stderr))), "")
    title, function = (_RUNNING_PASS.findall(stderr) or [("", "")])[-1]
    if not function and (named := _IN_FUNCTION.search(stderr)):
        function = named[1]
    if is_crash := outcome.ending is Ending.CRASHED and not is_fatal_error(outcome):
        what = f"crashed ({_signal_name(outcome.code)})"
    else:
        what = "failed" if cause else f"failed with exit code {outcome.code}"
        cause = cause or stderr.strip().partition("\n")[0]
    message = f"{llvm.name} {what}" + (f" in '{title}'" if title else "") + (f": {cause}" if cause else "")
    is_from_verifier = title == _MACHINE_VERIFIER or bool(_BAD_CODE.search(stderr))
    return Failure(one_line(_ADDRESS.sub("", message)), unquoted(function), is_from_verifier, is_crash)


def is_fatal_error(outcome: Outcome) -> bool:
    """LLVM gave up on purpose, though that ends it by a signal too."""
    return bool(re.search("^LLVM ERROR", outcome.stderr[-_TAIL:], re.MULTILINE))


def failure_in(llvm: Llvm, outcome: Outcome) -> Failure | None:
    """For any outcome. llc only warns of a processor that it does not know, and compiles for another."""
    if status := lacks_target(llvm, outcome):
        return Failure(status)
    return None if outcome.ok else failure_of(llvm, outcome)


def trouble_of(llvm: Llvm, outcome: Outcome) -> str:
    """Why the run gave no answer at all, or "" if it ended by itself."""
    seconds, size, memory = outcome.limits
    if outcome.ending is Ending.KILLED:
        how = f"killed from outside twice ({_signal_name(outcome.code)}), perhaps for lack of memory"
        return f"{llvm.name} was {how}, so its checks of this file did not finish"
    return {
        Ending.TIMED_OUT: f"{llvm.name} timed out: it did not finish in {seconds:g} seconds and was stopped",
        Ending.FLOODED: f"{llvm.name} wrote more than {size // MEGABYTE} MB of output and was stopped",
        Ending.OUT_OF_MEMORY: f"{llvm.name} took more than {memory // MEGABYTE} MB of memory and was stopped",
        Ending.NOT_STARTED: one_line(
            f"{llvm.name} could not be started from {llvm.path}: {outcome.stderr[:200]}"
        ),
    }.get(outcome.ending, "")


def lacks_target(llvm: Llvm, outcome: Outcome) -> str:
    """The status to show if this LLVM does not know the processor or the architecture, or else ""."""
    start = outcome.stderr[:_TAIL]
    if unknown := _UNKNOWN_PROCESSOR.search(start):
        chip, lacks = processor(unknown[1]), f"does not know the processor {unknown[1]}"
        if chip is None:
            return one_line(f"{llvm.name} {lacks}, so it checks nothing; mend the name, or use --llvm")
        age = "new" if llvm.major > max(chip.llvm_versions) else "old"
        remedy = f"choose {described(chip.llvm_versions)} with --llvm"
        return f"{llvm.name} is too {age} for this file: it {lacks}; {remedy}"
    if not outcome.ok and _NO_TARGET.search(start.partition("\n")[0]):
        return f"{llvm.name} was built without this file's target; choose another with --llvm"
    return ""


def one_line(text: str) -> str:
    """LLVM quotes the file, so what it says may be long or hold anything."""
    text = _UNPRINTABLE.sub(" ", text[: _LONGEST_MESSAGE + 1]).strip()
    return text if len(text) <= _LONGEST_MESSAGE else text[: _LONGEST_MESSAGE - 1] + "…"


def _signal_name(number: int) -> str:
    return next((known.name for known in signal.Signals if known == number), f"code {number:#x}")
