"""Runs the rules. A bug in one costs that rule on that function, and is reported."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from amdgpu_ls.analysis.changes.matching import Change
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.model.context import AnyContext, is_ir, is_mir
from amdgpu_ls.model.ir.globals import IrGlobals
from amdgpu_ls.model.module import ModuleView
from amdgpu_ls.rules.finding import Finding, Severity
from amdgpu_ls.rules.rule import Rule, all_rules
from amdgpu_ls.syntax.run_lines import Script
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.text.span import Span

INTERNAL_ERROR = "internal-error"
_log = logging.getLogger(__name__)


class Verdict(NamedTuple):
    """A finding with its code and its final severity."""

    code: str
    severity: Severity
    finding: Finding
    configurations: tuple[str, ...] = ()
    """Those that it occurs in, where the file has several and the finding depends on them."""

    @property
    def message(self) -> str:
        """With the configurations at the end of its first line."""
        first, newline, rest = self.finding.message.partition("\n")
        return (
            first + (f" [{', '.join(self.configurations)}]" if self.configurations else "") + newline + rest
        )


def check_function(context: AnyContext, rules: Iterable[Rule] | None = None) -> Iterator[Verdict]:
    checked = _checked_ahead(context)
    for rule in all_rules().values() if rules is None else rules:
        yield from checked[rule.code] if rule.code in checked else _verdicts(rule, context)


def check_ahead(context: AnyContext) -> bool:
    """Runs one more rule, whose verdicts `check_function` will then have. False if none was left."""
    checked = _checked_ahead(context)
    rule = next((rule for code, rule in all_rules().items() if code not in checked), None)
    if rule:
        checked[rule.code] = _verdicts(rule, context)
    return rule is not None


@analysis
def _checked_ahead(context: AnyContext) -> dict[str, list[Verdict]]:
    return {}


def _verdicts(rule: Rule, context: AnyContext) -> list[Verdict]:
    if rule.check_mir and is_mir(context) and rule.holds_for(context):
        return _guarded(rule, partial(rule.check_mir, context), context.function.span)
    if rule.check_ir and is_ir(context) and rule.holds_for(context):
        return _guarded(rule, partial(rule.check_ir, context), context.function.span)
    return []


def check_change(change: Change, rules: Iterable[Rule]) -> Iterator[Verdict]:
    for rule in rules:
        if rule.check_change and rule.holds_for(change.after):
            yield from _guarded(rule, partial(rule.check_change, change), change.before.function.span)


def check_globals(entities: IrGlobals, module: ModuleView) -> Iterator[Verdict]:
    for rule in all_rules().values():
        if rule.check_globals:
            yield from _guarded(rule, partial(rule.check_globals, entities, module), Span(0, 0, 0, 0))


def check_comments(section: Section, script: Script) -> Iterator[Verdict]:
    for rule in all_rules().values():
        if rule.check_comments:
            yield from _guarded(rule, partial(rule.check_comments, section, script), Span(0, 0, 0, 0))


def merge(results: Sequence[tuple[Configuration, Iterable[Verdict]]]) -> list[Verdict]:
    """One verdict per fault, however many configurations have it."""
    found: dict[tuple[str, Span, str], list[tuple[Configuration, Verdict]]] = {}
    for configuration, verdicts in results:
        for verdict in verdicts:
            key = verdict.code, verdict.finding.span, verdict.finding.message
            found.setdefault(key, []).append((configuration, _allowing_for(configuration, verdict)))
    return [_merged(occurrences, len(results)) for occurrences in found.values()]


def _merged(occurrences: list[tuple[Configuration, Verdict]], count: int) -> Verdict:
    severities = list(Severity)
    worst = min((verdict for _, verdict in occurrences), key=lambda v: severities.index(v.severity))
    labels = tuple(dict.fromkeys(c.label for c, verdict in occurrences if verdict.severity is worst.severity))
    is_general = len(labels) == count and (count == 1 or worst.severity is Severity.ERROR)
    return worst if is_general else worst._replace(configurations=labels)


def _allowing_for(configuration: Configuration, verdict: Verdict) -> Verdict:
    """A test may be wrong on purpose, or be a template that its RUN line fills in."""
    is_expected = configuration.expects_failure and verdict.severity.is_alarm
    is_template = configuration.preprocessed and verdict.severity is Severity.ERROR
    if (is_expected or is_template) and verdict.code != INTERNAL_ERROR:
        return verdict._replace(severity=Severity.INFO)
    return verdict


def _guarded(rule: Rule, check: Callable[[], Iterable[Finding]], at: Span) -> list[Verdict]:
    try:
        return [Verdict(rule.code, finding.severity or rule.severity, finding) for finding in check()]
    except Exception as error:
        return [internal_error(f"`{rule.code}` was not checked here", error, at)]


def internal_error(loss: str, error: Exception, at: Span) -> Verdict:
    if isinstance(error, MemoryError):
        return Verdict(INTERNAL_ERROR, Severity.ERROR, Finding(at, f"{loss}, for lack of memory"))
    _log.error(loss, exc_info=error)
    message = f"{loss}, because of a bug in amdgpu-ls ({type(error).__name__}: {error}); please report it"
    return Verdict(INTERNAL_ERROR, Severity.ERROR, Finding(at, message))
