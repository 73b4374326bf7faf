"""What the product promises on LLVM's own tests."""

import shutil
from functools import partial

import pytest

from amdgpu_ls.rules.runner import INTERNAL_ERROR
from tools import values
from tools.corpus import codegen_tests, files_in, in_parallel, opened, text_of, validity, without_run_line
from tools.faults import all_kinds, assembly_trials, trials
from tools.rates import name_in_list, on_assembly, on_early_mir, on_final_mir, on_test, true_alarms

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


def assert_none_lost(results, on):
    """The list may not outlive its alarms: one that goes is a fault that is now missed."""
    raised = {alarm for result in results for alarm, _ in result.alarms}
    files = {name_in_list(result.path) for result in results}
    listed = [alarm for alarm, inputs in true_alarms().items() if on in inputs and alarm.file in files]
    assert [alarm for alarm in listed if alarm not in raised] == []


def assert_few_files_draw_a_false_alarm(results):
    assert sum(result.has_unexplained_error for result in results) <= len(results) / 200, described(results)
    assert sum(bool(result.unexplained) for result in results) <= len(results) / 50, described(results)


def test_valid_tests_seldom_draw_a_false_alarm(corpus):
    results = [each for each in in_parallel(on_test, files_in(corpus)) if each]
    assert_few_files_draw_a_false_alarm(results)
    assert_none_lost(results, "text")


def test_llvm_and_the_audit_add_few_false_alarms(corpus, sample):
    work = partial(on_test, llvm="auto")
    results = [each for each in in_parallel(work, sample(files_in(corpus), 200)) if each]
    assert_few_files_draw_a_false_alarm(results)
    assert_none_lost(results, "compiled")


def test_final_mir_seldom_draws_a_false_alarm(corpus):
    """All files, as alarms come in clusters and a sample would say little."""
    results = [each for each in in_parallel(on_final_mir, codegen_tests(corpus)) if each]
    functions = sum(result.functions for result in results)
    assert functions > 1000
    assert sum(len(result.unexplained) for result in results) <= functions / 500, described(results)
    assert_none_lost(results, "final")


@pytest.mark.parametrize(("llc", "count"), [("llc-22", 120), ("llc-19", 30), ("llc-16", 50)])
def test_mir_from_before_the_wait_pass_draws_no_wait_or_hazard_alarm(corpus, sample, llc, count):
    if not shutil.which(llc):
        pytest.skip(f"needs {llc}")
    work = partial(on_early_mir, llc=llc)
    results = [each for each in in_parallel(work, sample(codegen_tests(corpus), count)) if each]
    assert len(results) > count / 4
    assert not described(results)


def injected(paths, kinds, **options):
    work = partial(trials, kinds=kinds, per_file=3, **options)
    return [trial for found in in_parallel(work, paths) for trial in found]


def assert_caught(results):
    missed = [
        (trial.kind, trial.origin.name, trial.fault.description) for trial in results if not trial.caught
    ]
    assert results
    assert len(missed) <= len(results) * 0.02, missed


def test_injected_faults_are_caught(corpus, sample):
    """Nearly every file has a wait, and few have a place for the other kinds."""
    rare = [kind for kind in all_kinds() if not kind.endswith("-wait")]
    results = injected(codegen_tests(corpus), rare) + injected(
        sample(codegen_tests(corpus), 300), ["weaken-wait"]
    )
    for kind in [*rare, "weaken-wait"]:
        assert_caught([trial for trial in results if trial.kind == kind])


def test_llc_s_assembly_draws_no_false_alarm(corpus, sample):
    results = [each for each in in_parallel(on_assembly, sample(codegen_tests(corpus), 100)) if each]
    assert sum(result.functions for result in results) > 500
    assert not described(results)
    assert_none_lost(results, "assembly")


def test_waits_and_nops_that_are_deleted_from_assembly_are_caught(corpus, sample):
    work = partial(assembly_trials, kinds=["delete-wait", "delete-nop"], per_file=2)
    assert_caught(
        [trial for found in in_parallel(work, sample(codegen_tests(corpus), 80)) for trial in found]
    )


def test_deleted_waits_are_caught_with_no_run_line(corpus, sample):
    """A file that has lost its only wait may be, word for word, one that the test of earlier MIR wants quiet."""
    results = injected(sample(codegen_tests(corpus), 400), ["delete-wait"], bare=True)
    assert_caught([trial for trial in results if not trial.is_undecidable])
    for trial in (trial for trial in results if trial.is_undecidable):
        document = opened(without_run_line(trial.fault.text))
        document.check()
        assert document.gaps(), trial.origin.name


def test_most_functions_get_a_verdict_and_none_a_false_difference(corpus, request):
    some = ["--functions", "0"] if request.config.option.full else ["--sample", "80", "--functions", "12"]
    results = values.survey(values.parser().parse_args([str(corpus), "--jobs", "2", *some]))
    assert [each for each in results if each.verdict == "differs" and not each.is_known] == []
    assert sum(each.verdict != "unknown" for each in results) >= 0.85 * len(results) > 100
