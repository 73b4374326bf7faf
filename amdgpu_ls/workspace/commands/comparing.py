"""Runs the functions of the same name in two files, and says whether they behave alike."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import product
from typing import NamedTuple

from amdgpu_ls.blocks import Instruction
from amdgpu_ls.isa import families
from amdgpu_ls.isa.target import make_target
from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.model.context import is_assembly
from amdgpu_ls.rules.not_checked import why_no_processor
from amdgpu_ls.simulator.comparison.explanation import explained
from amdgpu_ls.simulator.comparison.library_calls import folded_call
from amdgpu_ls.simulator.comparison.search import Verdict, compare
from amdgpu_ls.simulator.comparison.verdict import DIFFERS, SAME, UNKNOWN, Counterexample
from amdgpu_ls.simulator.machine.abi.interface import machine_function
from amdgpu_ls.simulator.machine.abi.results import results_of
from amdgpu_ls.simulator.program import Image, Program, runnable
from amdgpu_ls.simulator.sides import Sides
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.documents.expanded_document import assembled
from amdgpu_ls.workspace.documents.functions import latest_functions


class Comparison(NamedTuple):
    function: str
    verdict: str
    reason: str = ""
    line: int | None = None
    """In the first file, from 0: where the difference starts, or what the reason is about."""
    line_after: int | None = None
    """The same in the second file."""
    counterexample: Counterexample | None = None
    trials: int = 0
    """How many agree."""


class Side:
    """The functions of a document, under any configuration."""

    def __init__(self, document: Document) -> None:
        self.document = document = assembled(document)
        everything = document.source.functions()
        self.sections = runnable(
            [*(each for each in everything if each.is_ir), *latest_functions(document, None)]
        )
        self.image = cache(lambda each: Image.of_sections([*self.sections.values()], each, document.module))

    def program(self, name: str, configuration: Configuration) -> Program:
        program = self.image(configuration).program(name)
        assert program
        return program

    def line_of(self, program: Program, instruction: Instruction | None) -> int | None:
        """None for one of another function."""
        function = program.context.function
        if instruction is None or instruction.block not in function.blocks:
            return None
        return self.line_in(program.name, instruction.line)

    def line_of_problem(self, program: Program) -> int | None:
        problems = program.context.function.problems
        return self.line_in(program.name, problems[0].span.line) if problems else None

    def line_in(self, name: str, code_line: int) -> int:
        return self.document.written_line(self.sections[name].file_line(code_line))


def comparisons(before: Document, after: Document, rounds: int = 1) -> Iterator[Comparison]:
    """A function that only one side has is unknown."""
    first, second = Side(before), Side(after)
    for name in {**first.sections, **second.sections}:
        if name in first.sections and name in second.sections:
            yield _compared(first, second, name, rounds)
        else:
            yield Comparison(
                name, UNKNOWN, f"only {(before if name in first.sections else after).name} has it"
            )


def why_not_run(program: Program) -> str:
    target = program.context.target
    if target.arch and not target.is_amdgcn:
        return f"it is for {target.arch}, and only amdgcn is simulated"
    return "" if target.processor or program.is_ir else why_no_processor(target)


def _compared(first: Side, second: Side, name: str, rounds: int) -> Comparison:
    sides = _sides(first, second, name)
    if reason := why_not_run(sides.before) or why_not_run(sides.after):
        return Comparison(name, UNKNOWN, reason)
    verdict = compare(sides, rounds)
    if verdict.leftover:
        register = sides.spelt(verdict.leftover)
        reason = (
            f"`{register}` ends otherwise, but with no IR it is not known whether those bits are a result"
        )
        return Comparison(name, UNKNOWN, reason)
    if verdict.kind == SAME:
        return Comparison(name, SAME, _caveat(sides, verdict), trials=verdict.trials)
    if verdict.witness is None:
        lines = first.line_of(sides.before, verdict.at), second.line_of(sides.after, verdict.at)
        if verdict.at is None:
            lines = first.line_of_problem(sides.before), second.line_of_problem(sides.after)
        return Comparison(name, verdict.kind, verdict.reason, *lines)
    if callee := folded_call(sides):
        return Comparison(
            name, UNKNOWN, f"only the first side calls `@{callee}`, and what that computes is not known"
        )
    _, example, start, _, after = explained(sides, verdict.witness)
    if (line := first.line_of(sides.before, start)) is None:
        line = first.line_in(name, sides.before.context.function.span.line)
    return Comparison(name, DIFFERS, example.summary, line, second.line_of(sides.after, after), example)


def _caveat(sides: Sides, verdict: Verdict) -> str:
    """Where `same` says less than it seems to."""
    if verdict.is_vacuous and not any(sides.open_results.values()):
        return "the first side returns and stores nothing that is defined"
    function = machine_function(sides.declarer) if is_assembly(sides.declarer.context) else None
    if not function or sides.signature or families.END_PROGRAM.is_among(function.opcodes):
        return ""
    results = ", ".join(map(sides.spelt, results_of(function).certain))
    return f"with no IR, it is taken to return {results or 'nothing'}"


def _sides(first: Side, second: Side, name: str) -> Sides:
    """Of the RUN lines, a pair that agrees on the target. Otherwise a side may take the other's."""
    choices = [[each.document.configuration, *each.document.configurations] for each in (first, second)]

    def likeness(pair: tuple[Configuration, ...]) -> tuple[bool, bool]:
        one, other = (each.target for each in pair)
        return one.cpu == other.cpu, one.wave_size == other.wave_size

    ours, theirs = max(product(*choices), key=likeness)
    before, after = first.program(name, ours), second.program(name, theirs)
    before = first.program(name, _following(before, after))
    return Sides(before, second.program(name, _following(after, before)))


def _following(own: Program, other: Program) -> Configuration:
    """IR is run as for the processor that it was compiled for. Assembly seldom states all its features."""
    ours, theirs = own.context.configuration, other.context.configuration
    target, offered = own.context.target, other.context.target
    if ours.triple.count("-") < theirs.triple.count("-") and offered.is_amdgcn:
        ours = replace(ours, triple=theirs.triple)
    is_unlike = (target.cpu, target.wave_size) != (offered.cpu, offered.wave_size)
    follows = is_unlike and own.is_ir and not other.is_ir
    features = [each for each in target.mattr.split(",") if each and "wavefrontsize" not in each]
    says_less = not is_unlike and not features
    if not offered.processor or (target.processor and not follows and not says_less):
        return ours
    if target.cpu == offered.cpu and features:
        mattr = ",".join(filter(None, [*features, offered.mattr]))
        offered = make_target(offered.arch, offered.cpu, mattr, offered.llvm_version)
    return replace(ours, target=offered)
