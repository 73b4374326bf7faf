"""Runs the rules. A bug in one costs that rule on that function, and is reported."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from amdgpu_ls.analysis.changes.matching import Change
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.model.context import AnyContext, AsmContext, is_assembly, is_ir, is_machine, is_mir
from amdgpu_ls.model.ir.globals import IrGlobals
from amdgpu_ls.model.module import ModuleView
from amdgpu_ls.passes.assembly_syntax import in_assembly
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Finding, Fix, Severity
from amdgpu_ls.rules.not_checked import not_checked, why_no_processor
from amdgpu_ls.rules.repeats import once_per_pattern
from amdgpu_ls.rules.rule import Findings, Rule, all_rules
from amdgpu_ls.syntax.asm.wording import in_assembly_words
from amdgpu_ls.syntax.run_lines import Script
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.text.span import Span

INTERNAL_ERROR = "internal-error"
_log = logging.getLogger(__name__)


def check_function(context: AnyContext, rules: Iterable[Rule] | None = None) -> Iterator[Diagnostic]:
    checked = _checked_ahead(context)
    for rule in all_rules().values() if rules is None else rules:
        if rule.code not in checked:
            checked[rule.code] = _diagnostics(rule, context)
        yield from checked[rule.code]


def check_ahead(context: AnyContext) -> bool:
    """Runs one more rule, whose diagnostics `check_function` will then have. False if none was left."""
    checked = _checked_ahead(context)
    rule = next((rule for code, rule in all_rules().items() if code not in checked), None)
    if rule:
        checked[rule.code] = _diagnostics(rule, context)
    return rule is not None


@analysis
def _checked_ahead(context: AnyContext) -> dict[str, list[Diagnostic]]:
    return {}


def _diagnostics(rule: Rule, context: AnyContext) -> list[Diagnostic]:
    if not rule.holds_for(context) or not (check := _check_for(rule, context)):
        return _in_doubt(rule, context)
    found = _guarded(rule, check, context.function.span)
    if is_assembly(context) and rule.check_machine:
        found = [_respelt(each, context) for each in found]
    return found + _without_processor(rule, context)


def diagnostic_in(context: AnyContext, rule: Rule, finding: Finding | Diagnostic) -> Diagnostic:
    """Of a finding that was made by running the function."""
    found = _diagnostic(rule, finding)
    return _respelt(found, context) if is_assembly(context) else found


def _check_for(rule: Rule, context: AnyContext) -> Callable[[], Findings] | None:
    if rule.check_ir and is_ir(context):
        return partial(rule.check_ir, context)
    if rule.check_mir and is_mir(context):
        return partial(rule.check_mir, context)
    if (check := rule.check_machine) and is_assembly(context):
        return lambda: once_per_pattern(check(context))
    if rule.check_assembly and is_assembly(context):
        return partial(rule.check_assembly, context)
    return partial(rule.check_machine, context) if rule.check_machine and is_machine(context) else None


def _respelt(found: Diagnostic, context: AsmContext) -> Diagnostic:
    fix, rewrite = found.fix, in_assembly(found.fix.rewrite, context.function) if found.fix else None
    return found._replace(
        message=in_assembly_words(found.message),
        related=tuple(each._replace(message=in_assembly_words(each.message)) for each in found.related),
        fix=Fix(in_assembly_words(fix.title), rewrite, fix.safety) if fix and rewrite else None,
    )


def _in_doubt(rule: Rule, context: AnyContext) -> list[Diagnostic]:
    rival = context.rival_stage
    if not rival or not context.stage < rule.first_stage <= rival or not context.target.is_amdgcn:
        return []
    message = (
        "waits and hazards are not checked: nothing shows that llc's wait pass has run; "
        "if it has, say so with --stage final, or the setting `stage`"
    )
    return (
        []
        if context.configuration.runs_single_passes
        else [not_checked(context.function, message, [rule.code])]
    )


def _without_processor(rule: Rule, context: AnyContext) -> list[Diagnostic]:
    if not rule.needs_processor or context.target.processor or context.configuration.runs_single_passes:
        return []
    message = f"waits and hazards are not checked: {why_no_processor(context.target)}"
    return [not_checked(context.function, message, [rule.code])]


def check_change(change: Change, rules: Iterable[Rule]) -> Iterator[Diagnostic]:
    for rule in rules:
        if rule.check_change and rule.holds_for(change.after):
            yield from _guarded(rule, partial(rule.check_change, change), change.before.function.span)


def check_globals(entities: IrGlobals, module: ModuleView) -> Iterator[Diagnostic]:
    for rule in all_rules().values():
        if rule.check_globals:
            yield from _guarded(rule, partial(rule.check_globals, entities, module), Span(0, 0, 0, 0))


def check_comments(section: Section, script: Script) -> Iterator[Diagnostic]:
    for rule in all_rules().values():
        if rule.check_comments:
            yield from _guarded(rule, partial(rule.check_comments, section, script), Span(0, 0, 0, 0))


def merge(results: Sequence[tuple[Configuration, Iterable[Diagnostic]]]) -> list[Diagnostic]:
    """One diagnostic per fault, however many configurations have it."""
    found: dict[tuple[str, Span, str], list[tuple[Configuration, Diagnostic]]] = {}
    for configuration, diagnostics in results:
        for diagnostic in diagnostics:
            key = diagnostic.code, diagnostic.span, diagnostic.message
            found.setdefault(key, []).append((configuration, _allowing_for(configuration, diagnostic)))
    return [_merged(occurrences, len(results)) for occurrences in found.values()]


def without_repeats(found: Sequence[Diagnostic]) -> list[Diagnostic]:
    """Of one function's, those whose place no more specific code takes."""

    def gives_way(own: Diagnostic) -> bool:
        rule = all_rules().get(own.code)
        if not rule or not rule.gives_way_to:
            return False
        return any(other.code != own.code and rule.gives_way_to(own, other) for other in found)

    return [each for each in found if not gives_way(each)]


def _merged(occurrences: list[tuple[Configuration, Diagnostic]], count: int) -> Diagnostic:
    severities = list(Severity)
    worst = min((diagnostic for _, diagnostic in occurrences), key=lambda v: severities.index(v.severity))
    labels = tuple(
        dict.fromkeys(c.label for c, diagnostic in occurrences if diagnostic.severity is worst.severity)
    )
    if worst.about:  # several rules may leave the same gap, and selecting any of them must keep it
        worst = worst._replace(
            about=tuple(dict.fromkeys(code for _, each in occurrences for code in each.about))
        )
    is_general = len(labels) == count and (count == 1 or worst.severity is Severity.ERROR)
    return worst if is_general else worst._replace(configurations=labels)


def _allowing_for(configuration: Configuration, diagnostic: Diagnostic) -> Diagnostic:
    """A test may be wrong on purpose, or be a template that its RUN line fills in."""
    is_expected = configuration.expects_failure and diagnostic.severity.is_alarm
    is_template = configuration.preprocessed and diagnostic.severity is Severity.ERROR
    if (is_expected or is_template) and diagnostic.code != INTERNAL_ERROR:
        return diagnostic._replace(severity=Severity.INFO)
    return diagnostic


def _guarded(rule: Rule, check: Callable[[], Findings], at: Span) -> list[Diagnostic]:
    try:
        return [_diagnostic(rule, finding) for finding in check()]
    except Exception as error:
        return [internal_error(f"`{rule.code}` was not checked here", error, at)]


def _diagnostic(rule: Rule, finding: Finding | Diagnostic) -> Diagnostic:
    if isinstance(finding, Diagnostic):
        return finding._replace(about=finding.about or (rule.code,))
    severity = finding.severity or rule.severity
    found = Diagnostic(finding.span, rule.code, severity, finding.message, finding.related, fix=finding.fix)
    return found._replace(basis=finding.basis or rule.basis)


def internal_error(loss: str, error: Exception, at: Span) -> Diagnostic:
    if isinstance(error, MemoryError):
        return Diagnostic(at, INTERNAL_ERROR, Severity.ERROR, f"{loss}, for lack of memory")
    _log.error(loss, exc_info=error)
    message = f"{loss}, because of a bug in amdgpu-ls ({type(error).__name__}: {error}); please report it"
    return Diagnostic(at, INTERNAL_ERROR, Severity.ERROR, message)
