"""Tells each fault once, however many configurations and rules find it."""

from collections.abc import Iterable, Sequence

from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Severity
from amdgpu_ls.rules.rule import all_rules
from amdgpu_ls.rules.runner import INTERNAL_ERROR
from amdgpu_ls.text.span import Span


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
