"""Runs the rules. A bug in one costs that rule on that function, and is reported."""

import logging
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from amdgpu_ls.analysis.changes.matching import Change
from amdgpu_ls.memo import analysis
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
