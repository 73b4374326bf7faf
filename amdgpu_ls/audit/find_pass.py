"""Follows a fault back through the passes to the first one after which it exists."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from amdgpu_ls.audit.compiling import compile_once
from amdgpu_ls.audit.crashes import failing_pass
from amdgpu_ls.audit.faults import Fault, fault_of, not_in_input
from amdgpu_ls.audit.llc_invocation import numbered, stage_reached_by
from amdgpu_ls.audit.locations import located
from amdgpu_ls.audit.origins import Origins
from amdgpu_ls.audit.run_rules import sightings_in
from amdgpu_ls.audit.states import Compilation, Input, State
from amdgpu_ls.llvm.codegen.dumps import is_dump
from amdgpu_ls.llvm.codegen.pass_plan import pass_plan
from amdgpu_ls.llvm.codegen.pipeline import pipeline_of
from amdgpu_ls.llvm.inputs.excerpt import Excerpt
from amdgpu_ls.rules.not_checked import is_gap
from amdgpu_ls.rules.rule import Holds, all_rules


class Culprit(NamedTuple):
    name: str
    """With `,N` for a later instance. Empty if no single pass shows the fault."""
    before: State | None
    """None for the input."""
    after: State | None
    """None if the pass did not finish."""


class Guilty(NamedTuple):
    name: str
    before: str
    after: str
    """The function's code around that pass."""
    others: tuple[str, ...] = ()
    """The passes beside it that may be at fault instead, as the code between them cannot be run."""


def body_of(lines: Sequence[str]) -> str:
    body = next((index for index, line in enumerate(lines) if line.startswith("body:")), 0)
    return "\n".join(lines[body:]).removesuffix("\n...") + "\n"


class Trail:
    """One function after each machine pass."""

    def __init__(self, source: Input) -> None:
        self._source = source
        self._states: dict[bool, list[State]] = {}
        self._faults: dict[tuple[Culprit, str], list[Fault]] = {}
        self._origins = Origins(source, lambda state: state)

    def culprit(self, fault: Fault) -> Culprit:
        has_lines = self._source.machine_code is None
        if not fault.point:
            return self._failing(self._all(False))
        # Line numbers tell like faults apart, but the fault was seen in code that had none.
        found = self._first_with(fault, self._all(has_lines)) or self._first_with(fault, self._all(False))
        return found or Culprit("", None, None)

    def _failing(self, states: list[State]) -> Culprit:
        name = failing_pass(self._source)
        index = next((index for index, state in enumerate(states) if state.point == name), len(states))
        return Culprit(name, states[index - 1] if index else None, next(iter(states[index:]), None))

    def _first_with(self, fault: Fault, states: list[State]) -> Culprit | None:
        steps = [
            Culprit(after.point, before, after)
            for before, after in zip([None, *states], states, strict=False)
            if before is None or (before.text, before.stage) != (after.text, after.stage)
        ]
        if all_rules()[fault.diagnostic.code].in_audit.holds is Holds.THROUGHOUT:
            return next((step for step in steps if self._shows(step, fault)), None)
        first = None
        while steps and self._shows(steps[-1], fault):
            first = steps.pop()
        return first

    def _shows(self, step: Culprit, fault: Fault) -> bool:
        if (key := (step, fault.diagnostic.code)) not in self._faults:
            self._faults[key] = self._faults_after(*key)
        like = [
            each
            for each in self._faults[key]
            if not each.lines or not fault.lines or each.lines & fault.lines
        ]
        return bool(like and not_in_input(self._source, like))

    def _faults_after(self, step: Culprit, code: str) -> list[Fault]:
        assert step.after
        source, rule = self._source, all_rules()[code]
        if not rule.check_change and step.after.stage < rule.first_stage:
            return []
        seen = sightings_in(source, step.before, step.after, [rule])
        return [
            fault_of(source, self._origins, each, step.name) for each in seen if not is_gap(each.diagnostic)
        ]

    def _all(self, has_lines: bool) -> list[State]:
        if has_lines not in self._states:
            excerpt = located(self._source.alone) if has_lines else self._source.alone
            read = self._after_listed if self._source.compilation.recipe.listed else self._in_pipeline
            self._states[has_lines] = list(read(excerpt))
        return self._states[has_lines]

    def _in_pipeline(self, excerpt: Excerpt) -> Iterator[State]:
        source, recipe = self._source, self._source.compilation.recipe
        pipeline = pipeline_of(
            recipe.llvm, excerpt, source.name, recipe.configuration, recipe.passes, with_ir=False
        )
        planned = pass_plan(recipe.llvm, recipe.configuration).machine
        stage = source.stage
        for name, text in pipeline.ran.items():
            if is_dump(text) and name.partition(",")[0] in planned:
                stage = max(stage, stage_reached_by(name) or stage)
                yield source.state_in_dump(name, stage, text)

    def _after_listed(self, excerpt: Excerpt) -> Iterator[State]:
        recipe = self._source.compilation.recipe
        for end in range(1, len(recipe.listed) + 1):
            compilation = Compilation(recipe.listing(recipe.listed[:end]), excerpt)
            _, (compiled,) = compile_once(compilation, excerpt, [self._source.name])
            for state in compiled.states[-1:]:
                state.point = numbered(recipe.listed[:end])
                yield state
