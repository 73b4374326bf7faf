"""Reads the errors of LLVM's parsers and verifiers."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from amdgpu_ls.llvm.inputs.tags import TAG
from amdgpu_ls.llvm.programs.failures import one_line
from amdgpu_ls.syntax.names import IR_NAME, unquoted


class Origin(Enum):
    PARSER = auto()
    IR_VERIFIER = auto()
    MACHINE_VERIFIER = auto()
    CRASH = auto()


class Complaint(NamedTuple):
    """One error, with whatever LLVM says of its place."""

    origin: Origin
    message: str
    line: int | None = None
    column: int | None = None
    """In bytes."""
    other_lines: tuple[int, ...] = ()
    """More instructions that it involves."""
    function: str | None = None
    block: int | None = None
    """A machine block, counted in the function's text."""
    name: str = ""
    """A value that it names, as LLVM spells it: `@g`, `%entry`."""
    names_operand: bool = False


NO_REASON = "LLVM cannot read this, and does not say why"

_UNKNOWN_WORD = re.compile(
    r"^expected (?!.*(?:to be numbered|to have type))|unknown |does not say why"
    r"|invalid (?:symbolic|intrinsic)|not a valid|undefined (?:named|register class|subregister|target)"
)
_POSITIONED = re.compile(r"^(?:.*?error: )?(?:\S+: )?(?:<stdin>|YAML|-):(\d+):(\d+): (?:error: )?(.*)", re.M)
_UNPOSITIONED = re.compile(r"^error: (?:<stdin>|-): (.+)", re.M)
_NAMED_FUNCTION = re.compile(r"function '(.*?)'")
_VIRTUAL_REGISTER = re.compile(r"virtual register '?%?([-\w.$]+)")

_MACHINE_RECORD = re.compile(r"^\*\*\* Bad machine code: (.*) \*\*\*\n((?:(?!LLVM ERROR).+\n)*)", re.M)
_RECORD_FIELD = re.compile(r"^- ([a-z. ]+?)(?: (\d+))?: +(.*)", re.M)
_BLOCK_NUMBER = re.compile(r"%bb\.(\d+)")
_RECORD_DETAIL = re.compile(r"(?!- )\S.*")

_IR_VERDICT = re.compile(
    r"^.*(?:input module (?:cannot be verified|is broken)|LLVM ERROR: Broken module)", re.M
)
_TYPE = (
    r"(?:i\d+|ptr(?: addrspace\(\d+\))?|label|half|bfloat|float|double|fp128|void|token|metadata|<[^<>]*>)"
)
_VALUE = re.compile(
    rf"""\s | $ | [}}<\[{{%@$;] | ![-\w.]+\ = | ![{{"] | !DI\w+\( | \#dbg_ | (?:define|declare)\s | target\(
        | {_TYPE.replace(" ", r"[ ]")}\ (?:[-%@\d!<] | null|undef|poison|none|true|false|zeroinit
            | asm\b | \w+\ \()""",
    re.VERBOSE,
)
# LLVM ends no line after a type, so the next message follows it directly.
_TYPE_BEFORE_MESSAGE = re.compile(rf"^( {_TYPE})(?=[A-Za-z])(?!oid)", re.M)
_NAME_OF_VALUE = re.compile(rf"(?:{_TYPE} |define .*?|declare .*?)?([@%!$](?:{IR_NAME}))")
_NOISE = re.compile(r"(?:\S+: )?warning: |'[^']*' is not a recognized ")


def complaints_in(stderr: str) -> list[Complaint]:
    """Empty if LLVM failed in some other way."""
    if "*** Bad machine code: " in stderr and (records := list(_machine_errors(stderr))):
        return records
    if verdict := _IR_VERDICT.search(stderr):
        return list(_ir_errors(stderr[: verdict.start()]))
    for found in _POSITIONED.finditer(stderr):
        if not found[3].startswith("warning:") and not found[0].startswith("warning:"):
            message = one_line(found[3]) or NO_REASON
            if message.endswith("$vcc'") and "$vcc_lo" in stderr:
                message += ": llc prints `$vcc_lo` here in wave32, but reads only `$vcc`"
            return [Complaint(Origin.PARSER, message, int(found[1]) - 1, max(int(found[2]) - 1, 0))]
    return [_unpositioned(message) for message in _UNPOSITIONED.findall(stderr)]


def is_about_a_word(complaint: Complaint) -> bool:
    return complaint.origin is Origin.PARSER and bool(_UNKNOWN_WORD.search(complaint.message))


def _unpositioned(message: str) -> Complaint:
    function, register = _NAMED_FUNCTION.search(message), _VIRTUAL_REGISTER.search(message)
    name = f"%{register[1]}" if register else ""
    return Complaint(Origin.PARSER, one_line(message), function=function[1] if function else None, name=name)


def _machine_errors(stderr: str) -> Iterator[Complaint]:
    for message, record in _MACHINE_RECORD.findall(stderr):
        fields = {key: (number, value) for key, number, value in _RECORD_FIELD.findall(record)}
        _, instruction = fields.get("instruction", ("", ""))
        tag, block = TAG.search(instruction), _BLOCK_NUMBER.match(fields.get("basic block", ("", ""))[1])
        if "operand" in fields:
            number, operand = fields["operand"]
            # LLVM renumbers virtual registers, so its name for one would mislead.
            message += f" (operand {number})" if "%" in operand else f" (operand {number}: {operand})"
        details = [line for line in record.splitlines() if _RECORD_DETAIL.match(line)] if tag else []
        line = int(tag[1]) if tag else None
        other_lines: tuple[int, ...] = ()
        if "v. register" in fields and not tag:
            line, other_lines = _use_and_definitions(fields["v. register"][1], stderr)
        yield Complaint(
            Origin.MACHINE_VERIFIER,
            one_line(message + (f": {details[0]}" if details and "%" not in details[0] else "")),
            line,
            other_lines=other_lines,
            function=fields.get("function", ("", None))[1],
            block=int(block[1]) if block else None,
            names_operand="operand" in fields,
        )


def _use_and_definitions(register: str, stderr: str) -> tuple[int | None, tuple[int, ...]]:
    """The lines of a virtual register's first use and of its definitions, read off the function's dump."""
    mention = re.compile(re.escape(register) + r"(?![-\w$])")
    uses, definitions = [], []
    for text in stderr.partition("# End machine code")[0].split("\n"):
        if (tag := TAG.search(text)) and mention.search(text):
            results, _, operands = text.rpartition(" = ")
            definitions += [int(tag[1])] * bool(mention.search(results))
            uses += [int(tag[1])] * bool(mention.search(operands))
    return min(uses or definitions, default=None), tuple(definitions if uses else ())


def _ir_errors(report: str) -> Iterator[Complaint]:
    """Each is a message, and then the values that it concerns."""
    errors: list[list[str]] = []
    for line in _TYPE_BEFORE_MESSAGE.sub("\\1\n", report).split("\n"):
        if not _VALUE.match(line) and not _NOISE.match(line):
            errors.append([line])
        elif errors:
            errors[-1].append(line)
    for message, *values in errors:
        lines = [int(number) for value in values for number in TAG.findall(value)]
        names = [found[1] for value in values if (found := _NAME_OF_VALUE.match(value))]
        name = next((name for name in names if name[0] == "@"), names[0] if names else "")
        # Where there are several instructions, as with a definition and its use, the last is at fault.
        yield Complaint(
            Origin.IR_VERIFIER,
            one_line(TAG.sub("", message)),
            lines[-1] if lines else None,
            other_lines=tuple(dict.fromkeys(line for line in lines if line != lines[-1])),
            function=unquoted(name[1:]) if name.startswith("@") and not lines else None,
            name=name,
        )
