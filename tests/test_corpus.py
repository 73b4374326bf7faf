"""What the product promises on LLVM's own tests."""

from functools import partial

import pytest

from amdgpu_ls.rules.runner import INTERNAL_ERROR
from tests.support.commands import llc
from tools.corpus import codegen_tests, files_in, final_mir, in_parallel, opened, text_of, validity
from tools.faults import all_kinds, trials
from tools.rates import on_final_mir, on_test

pytestmark = [pytest.mark.corpus, pytest.mark.llvm]


def wrongly_refused(path):
    document = opened(text_of(path), path.name)
    document.check()
    found = [
        (path.name, d.code, d.message) for d in document.diagnostics() if d.code in ("syntax", INTERNAL_ERROR)
    ]
    return [each for each in found if each[1] == INTERNAL_ERROR or validity(path).reads]


def described(results):
    return "\n".join(line for result in results for line in result.lines())


def test_nothing_crashes_and_what_llvm_reads_has_no_syntax_error(corpus):
    assert [each for found in in_parallel(wrongly_refused, files_in(corpus)) for each in found] == []


def test_valid_tests_seldom_draw_an_alarm(corpus):
    results = [each for each in in_parallel(on_test, files_in(corpus)) if each]
    assert sum(result.has_error for result in results) <= len(results) / 200, described(results)
    assert sum(bool(result.alarms) for result in results) <= len(results) / 50, described(results)


def test_llvm_and_the_audit_add_few_alarms(corpus, sample):
    """Dead CHECK lines are left out: they are no fault of the code, and the test above counts them."""
    results = [
        each for each in in_parallel(partial(on_test, llvm="auto"), sample(files_in(corpus), 300)) if each
    ]
    alarmed = [result for result in results if any(alarm.code != "dead-check" for alarm in result.alarms)]
    assert sum(result.has_error for result in results) <= len(results) / 200, described(alarmed)
    assert len(alarmed) <= len(results) / 50, described(alarmed)


def test_final_mir_seldom_draws_an_alarm(corpus):
    """All files, as alarms come in clusters and a sample would say little."""
    results = [each for each in in_parallel(on_final_mir, codegen_tests(corpus)) if each]
    functions = sum(result.functions for result in results)
    assert functions > 1000
    alarms = [(result.path, alarm) for result in results for alarm in result.alarms]
    for path, alarm in {path: alarm for path, alarm in reversed(alarms) if alarm.code == "syntax"}.items():
        assert f":{alarm.span.line + 1}:" in llc(final_mir(path), "-run-pass=none").stderr, (
            "llc reads this line"
        )
    assert sum(alarm.code != "syntax" for _, alarm in alarms) <= functions / 500, described(results)


def test_injected_faults_are_caught(corpus):
    work = partial(trials, kinds=list(all_kinds()), per_file=3)
    results = [trial for found in in_parallel(work, codegen_tests(corpus)) for trial in found]
    for kind in all_kinds():
        own = [trial for trial in results if trial.kind == kind]
        missed = [(trial.origin.name, trial.fault.description) for trial in own if not trial.caught]
        assert own, kind
        assert len(missed) <= len(own) * 0.02, (kind, missed)
