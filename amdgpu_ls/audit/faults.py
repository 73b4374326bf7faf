"""The faults that compiling brings into a function, each on the line that it comes from."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from amdgpu_ls.audit.compiling import END, Compiled, compile_all, compile_once
from amdgpu_ls.audit.crashes import failing_line, output_verifies
from amdgpu_ls.audit.llc_invocation import VERIFY
from amdgpu_ls.audit.locations import located
from amdgpu_ls.audit.origins import Origins, span_of_line
from amdgpu_ls.audit.run_rules import Sighting, sightings
from amdgpu_ls.audit.states import Input, State
from amdgpu_ls.llvm.programs.failures import Failure, one_line
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.memo import analysis
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Related, Severity
from amdgpu_ls.rules.llvm import refusal
from amdgpu_ls.rules.not_checked import is_gap, not_checked, not_compared
from amdgpu_ls.rules.rule import all_rules
from amdgpu_ls.rules.runner import check_function
from amdgpu_ls.simulator.availability import NO_NUMPY, has_numpy

if TYPE_CHECKING:
    from amdgpu_ls.simulator.comparison.search import Witness

_COMPILED, _REFUSED = "once compiled, ", "this does not compile: "
_MOST_QUOTED = 4
_CLUTTER = re.compile(
    r"\b(?:renamable|killed) |(?:, |(?<=\w) )implicit (?:\$exec|\$mode)\b|:[a-z_]\w*(?=[,( ]|$)| ::.*"
)


class Fault(NamedTuple):
    diagnostic: Diagnostic
    """Its spans are in the file."""
    source: Input
    lines: frozenset[int]
    """Those that it involves, by which it is known again in another state."""
    point: str = ""
    """Of the state that showed it. Empty for a failure to compile."""
    failure: Failure | None = None
    witness: "Witness | None" = None
    """The inputs on which a value is wrong."""


def faults_in(compiled: Compiled) -> list[Fault]:
    """And a `not-checked` for each thing that was left out, on the function's name."""
    source = compiled.source
    if compiled.status:
        return [_left_out(source, compiled.status)]
    if compiled.failure:
        return _failed(source, compiled.failure)
    seen, gaps = [], []
    for state, found in sightings(source, compiled.states):
        gaps += [each.diagnostic for each in found if is_gap(each.diagnostic)]
        if alarms := [each for each in found if not is_gap(each.diagnostic)]:
            seen.append((state, alarms))
    left_out = [Fault(each._replace(span=span_of_line(source, None)), source, frozenset()) for each in gaps]
    if flags := source.compilation.missing_flags:
        left_out.append(_left_out(source, f"audited, but not as its RUN line compiles it: {_without(flags)}"))
    return left_out + (_placed(source, seen) if seen else []) + _wrong_values(compiled)


def _wrong_values(compiled: Compiled) -> list[Fault]:
    source = compiled.source
    if not source.compilation.configuration.overrides.compares_values:
        return []
    if not has_numpy():
        gap = not_compared(span_of_line(source, None), NO_NUMPY)
        return [Fault(gap, source, frozenset())]
    from amdgpu_ls.audit.values import value_finding

    found = value_finding(compiled)
    return [Fault(found.diagnostic, source, frozenset(), END, witness=found.witness)] if found else []


def _without(flags: Sequence[str]) -> str:
    return f"{', '.join(flags)} cannot be passed to this LLVM; check what llc prints with the whole line"


def _left_out(source: Input, message: str) -> Fault:
    return Fault(not_checked(span_of_line(source, None), message), source, frozenset())


def _placed(source: Input, seen: Sequence[tuple[State, list[Sighting]]]) -> list[Fault]:
    @cache
    def located_states() -> dict[str, State]:
        _, (twin,) = compile_once(source.compilation, located(source.alone), [source.name])
        return {state.point: state for state in twin.states}

    origins = Origins(source, lambda state: located_states().get(state.point))
    faults: list[Fault] = []
    for state, found in seen:
        faults += _beyond([fault_of(source, origins, each, state.point) for each in found], faults)
    return not_in_input(source, faults)


def fault_of(source: Input, origins: Origins, sighting: Sighting, point: str) -> Fault:
    diagnostic, line = sighting.diagnostic, origins.place(sighting)
    related = [(origins.line_of(sighting.seen_in, each), why) for each, why in sighting.related]
    placed = diagnostic._replace(
        span=span_of_line(source, line),
        message="\n".join([_COMPILED + diagnostic.message, *_quoted(sighting)]),
        related=tuple(
            Related(span_of_line(source, at), why) for at, why in related if at not in (None, line)
        ),
        fix=None,
        is_from_audit=True,
    )
    lines = frozenset(each for each in (line, *(other for other, _ in related)) if each is not None)
    return Fault(placed, source, lines, point)


def _quoted(sighting: Sighting) -> Iterator[str]:
    """The instructions at fault, as LLVM left them. The one that the message speaks of has a mark."""
    function: MachineFunction = sighting.context.function
    at = sighting.instruction
    notes = dict([*sighting.related[: _MOST_QUOTED - 1], *([(at, "")] if at else [])])
    if (change := sighting.change) and notes.keys() <= change.matching.later.keys():
        function = change.after.function
        notes = {change.matching.later[each]: why for each, why in notes.items()}
    for instruction in sorted(notes, key=lambda each: each.line):
        _, start, _, end = instruction.span
        text = one_line(
            _CLUTTER.sub("", " ".join(function.lines[instruction.line][start:end].split()).replace(" ,", ","))
        )
        yield f"  {text}  ; {why}" if (why := notes[instruction]) else f"> {text}"


def _beyond(new: Sequence[Fault], known: Iterable[Fault]) -> Iterator[Fault]:
    """Those that are not known ones again, which may have moved to another line."""
    places = Counter((each.diagnostic.code, each.diagnostic.span.line) for each in known)
    staying = {(each.diagnostic.code, each.diagnostic.span.line) for each in new}
    moved = Counter(code for code, _ in places.keys() - staying)
    for fault in new:
        code, line = fault.diagnostic.code, fault.diagnostic.span.line
        if not places[code, line] and moved[code]:
            moved[code] -= 1
        elif not places[code, line]:
            yield fault
        places[code, line] += 1


@analysis
def input_faults(source: Input) -> list[Fault]:
    alarms = (each for each in check_function(source.context) if each.severity.is_alarm)
    placed = (each.placed(source.part.section) for each in alarms)
    return [Fault(each, source, frozenset([each.span.line])) for each in placed]


def not_in_input(source: Input, faults: Sequence[Fault]) -> list[Fault]:
    own = input_faults(source)
    rules = [rule for each in own if (rule := all_rules().get(each.diagnostic.code))]
    explained = {code for rule in rules for code in rule.in_audit.shows_as}
    if source.compilation.recipe.listed:  # one wait that a test leaves out can show in many places
        explained |= {rule.code for rule in rules if rule.in_audit.met_by}
    return [fault for fault in _beyond(faults, own) if fault.diagnostic.code not in explained]


def _failed(source: Input, failure: Failure) -> list[Fault]:
    """Where LLVM's verifier stops the compile, the rules may have more to say of what would come out."""
    recipe = source.compilation.recipe
    faults: list[Fault] = []
    if failure.is_from_verifier and recipe.without_verifier() != recipe:
        snapshot = source.compilation.excerpt.snapshot
        for again in compile_all(recipe.without_verifier(), snapshot, [source.name]):
            faults += faults_in(again) if recipe.adds_verifier or not again.failure else []
    if flags := source.compilation.missing_flags:
        message = f"not audited: it does not compile, perhaps because {_without(flags)}\n{failure.message}"
        return faults or [_left_out(source, message)]
    is_added = failure.is_from_verifier and recipe.adds_verifier
    if is_added and failure.is_crash:
        return [*faults, _left_out(source, f"the compiled code is not verified: {failure.message}")]
    severities = {each.diagnostic.severity for each in faults}
    if Severity.ERROR in severities or (
        is_added and (Severity.WARNING in severities or output_verifies(source))
    ):
        return faults
    at = span_of_line(source, failing_line(source, failure))
    found = refusal(at, _REFUSED + failure.message)
    if is_added:  # the RUN line itself gets through
        found = found._replace(
            message=f"{_COMPILED}with {VERIFY}, {failure.message}", severity=Severity.WARNING
        )
    crash = Fault(found._replace(is_from_audit=True), source, frozenset(), failure=failure)
    return faults + not_in_input(source, [crash])
