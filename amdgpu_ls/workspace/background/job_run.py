"""One run of one job over what has changed. It may run on any thread."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from amdgpu_ls.llvm.inputs.snapshot import Part
from amdgpu_ls.llvm.programs.failures import TroubleError
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Related
from amdgpu_ls.rules.not_checked import not_checked
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.text.span import Span
from amdgpu_ls.workspace.background.job import Answer, Job, Request, Unit


class Kept(NamedTuple):
    """An answer in a form that survives moving the unit or editing its comments."""

    key: int
    answer: Answer
    diagnostics: Mapping[int, list[Diagnostic]]
    """By the index of the unit's section, and in its code lines."""


class Result(NamedTuple):
    section: Section
    diagnostics: list[Diagnostic]
    answer: Answer


Cache: TypeAlias = dict[Unit, Kept]


class LlvmChangedError(Exception):
    """The binary was replaced during the round, so its answers may be those of either build."""


@dataclass
class JobRun:
    job: Job
    request: Request
    """Without its names, which are worked out on the round's own thread."""
    pending: Sequence[Section]
    unverified: frozenset[str]
    """Functions that the job must not be given."""
    cache: Cache
    watchers: dict[str, set[str]]
    """For a function's name, the functions whose answers go stale when it changes. The round adds to it."""

    def results(self) -> Iterator[list[Result]]:
        """Raises `Cancelled`, `TroubleError` and `LlvmChangedError`."""
        snapshot = self.request.snapshot
        if not self.job.concerns(snapshot):
            yield [Result(section, [], Answer()) for section in self.pending]
            return
        cached = self.cache.copy()  # the thread of a cancelled round may still write to it
        for name in cached.keys() - {None, *snapshot.functions}:
            self.cache.pop(name, None)
        keys = self._keys()
        owed = {unit for unit, key in keys.items() if unit not in cached or cached[unit].key != key}
        idle = [
            s for s in self.pending if (s.name if s.is_function else None) not in keys or not s.code.lines
        ]
        yield [
            *(
                Result(section, [], Answer(is_passed_over=section.is_function and self.job.needs_llvm))
                for section in idle
            ),
            *(result for unit in keys.keys() - owed for result in self._results(unit, cached[unit])),
        ]
        if owed:
            for answers in self._answers([name for name in snapshot.functions if name in owed]):
                yield self._keep({unit: answers[unit] for unit in owed & answers.keys()}, keys)
                owed -= answers.keys()
            yield self._keep(dict.fromkeys(owed, Answer()), keys)

    def _answers(self, names: list[str]) -> Iterator[Mapping[Unit, Answer]]:
        llvm = self.request.llvm
        try:
            for answers in self.job.run(self.request._replace(names=names)):
                if llvm and not llvm.is_current:
                    break
                yield answers
        except TroubleError:
            if not llvm or llvm.is_current:
                raise
        if llvm and not llvm.is_current:
            raise LlvmChangedError

    def _keys(self) -> dict[Unit, int]:
        llvm, snapshot, configurations, _, cancellation = self.request
        context = hash((llvm, configurations, snapshot.is_filecheck_test))
        keys: dict[Unit, int] = {}
        for section in self.pending:
            cancellation.check()
            name = section.name
            if section.is_function:
                needed = snapshot.compiled_with({name}) if self.job.reads_callees else {name}
                for callee in needed - {name}:
                    self.watchers.setdefault(callee, set()).add(name)
                if self.unverified.isdisjoint(needed):
                    keys[name] = hash((context, snapshot.key(name, needed)))
            elif section.code.lines and not self.job.needs_verified_code:
                keys[None] = hash((context, snapshot.module_key))
        return keys

    def _keep(self, answers: Mapping[Unit, Answer], keys: Mapping[Unit, int]) -> list[Result]:
        results: list[Result] = []
        for unit, answer in answers.items():
            parts = self._parts(unit)
            by_section = _by_section(answer.diagnostics, parts)
            if answer.unchecked and parts:
                home = len(parts) - 1 if unit else 0  # a function's machine code comes after its IR
                at = heading(parts[home].section)
                by_section.setdefault(home, []).extend(not_checked(at, each) for each in answer.unchecked)
            self.cache[unit] = kept = Kept(keys[unit], answer, by_section)
            results += self._results(unit, kept)
        return results

    def _results(self, unit: Unit, kept: Kept) -> Iterator[Result]:
        for index, part in enumerate(self._parts(unit)):
            yield Result(part.section, kept.diagnostics.get(index, []), kept.answer)

    def _parts(self, unit: Unit) -> list[Part]:
        snapshot = self.request.snapshot
        return snapshot.module_parts if unit is None else snapshot.functions[unit]


def heading(section: Section) -> Span:
    """Its first line that says something, in code lines."""
    lines = section.code.lines or ("",)
    row = next((row for row, line in enumerate(lines) if not line.startswith("---")), 0)
    return Span.on_line(row, len(lines[row]) - len(lines[row].lstrip()), len(lines[row]))


def _by_section(diagnostics: Sequence[Diagnostic], parts: list[Part]) -> dict[int, list[Diagnostic]]:
    found: dict[int, list[Diagnostic]] = {}
    for diagnostic in diagnostics if parts else ():
        index = max(bisect_right(parts, diagnostic.span.line, key=lambda part: part.start) - 1, 0)
        part = parts[index]
        lines = range(part.start, part.start + len(part.section.lines))
        related = tuple(
            Related(_in_code(at, part), why) for at, why in diagnostic.related if at.line in lines
        )
        found.setdefault(index, []).append(
            diagnostic._replace(span=_in_code(diagnostic.span, part), related=related)
        )
    return found


def _in_code(span: Span, part: Part) -> Span:
    rows = part.section.code.rows
    first, last = (
        min(bisect_left(rows, line - part.start), len(rows) - 1) for line in (span.line, span.end_line)
    )
    return Span(first, span.column, last, span.end_column)
