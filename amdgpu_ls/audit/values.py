"""Runs a function before and after LLVM, and words what comes of it."""

import json
from typing import NamedTuple

from amdgpu_ls.audit.compiling import Compiled
from amdgpu_ls.audit.origins import span_of_line
from amdgpu_ls.audit.sides import sides_of
from amdgpu_ls.audit.states import Input
from amdgpu_ls.blocks import Instruction
from amdgpu_ls.ide.trace import WAVE
from amdgpu_ls.llvm.programs.failures import one_line
from amdgpu_ls.memo import analysis
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Related
from amdgpu_ls.rules.not_checked import not_compared
from amdgpu_ls.rules.rule import all_rules, code_of_comparison
from amdgpu_ls.simulator.comparison.explanation import explained
from amdgpu_ls.simulator.comparison.search import Verdict, Witness, compare, undefined_behaviours_of
from amdgpu_ls.simulator.comparison.verdict import UNKNOWN
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.sides import Sides

NOT_IN_OUTPUT = "the function has another name in LLVM's output; give it a plain one"


class ValueFinding(NamedTuple):
    diagnostic: Diagnostic
    witness: Witness | None = None
    """None for a function that was not compared."""


def value_finding(compiled: Compiled) -> ValueFinding | None:
    """None if both sides behave alike, or if LLVM has dropped the function."""
    source = compiled.source
    if (sides := sides_of(source)) is None:
        return ValueFinding(_gap(source, NOT_IN_OUTPUT)) if compiled.states else None
    verdict = compare(sides)
    if verdict.witness:
        return _wrong(source, sides, verdict.witness)
    return ValueFinding(_unknown(source, sides, verdict)) if verdict.kind == UNKNOWN else None


def differs(source: Input) -> bool:
    """Whether `value_finding` would find a wrong value, without the work of explaining it."""
    sides = sides_of(source)
    return sides is not None and compare(sides).witness is not None


@analysis
def undefined_behaviours(source: Input) -> frozenset[str]:
    """The kinds that it has on some input. It must be one that can be run."""
    sides = sides_of(source)
    return undefined_behaviours_of(sides) if sides else frozenset()


def _wrong(source: Input, sides: Sides, witness: Witness) -> ValueFinding:
    witness, example, start, seen, after = explained(sides, witness, source.names)
    at, end = (span_of_line(source, _line(source, each)) for each in (start, seen))
    quoted = [f"> {text}"] if start is not seen and (text := _text(sides.after, after)) else []
    message = "\n".join([f"once compiled, {example.summary}", *example.details, *quoted])
    is_elsewhere = end != at and _line(source, seen) is not None
    rule = all_rules()[code_of_comparison()]
    found = Diagnostic(
        at,
        rule.code,
        rule.severity,
        message,
        (Related(end, "the difference is seen here"),) * is_elsewhere,
        is_from_audit=True,
        inputs=json.dumps(example.inputs | ({WAVE: wave} if (wave := witness.difference.wave) else {})),
    )
    return ValueFinding(found, witness)


def _unknown(source: Input, sides: Sides, verdict: Verdict) -> Diagnostic:
    """The first line is one of a few, so that a file gets few of these however many opcodes it has."""
    detail = verdict.detail
    if text := _text(sides.before, verdict.at):
        detail += f", at `{text}`"
    elif text := _text(sides.after, verdict.at):
        detail += f", at the compiled code's `{text}`"
    return _gap(source, f"{verdict.cause}\nIn `@{source.name}`: {detail}.")


def _gap(source: Input, reason: str) -> Diagnostic:
    return not_compared(span_of_line(source, None), reason)


def _line(source: Input, instruction: Instruction | None) -> int | None:
    is_own = instruction and instruction.block in source.context.function.blocks
    return source.part.file_line(instruction.line) if instruction and is_own else None


def _text(program: Program, instruction: Instruction | None) -> str:
    function = program.context.function
    is_own = instruction and instruction.block in function.blocks
    return one_line(" ".join(function.lines[instruction.line].split())) if instruction and is_own else ""
