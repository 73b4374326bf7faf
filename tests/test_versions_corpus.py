"""What the product promises on the real output of LLVM 16, 19 and 24."""

from functools import partial

import pytest

from amdgpu_ls.syntax.section import Language
from amdgpu_ls.syntax.source import SUFFIXES
from tests.support.commands import cli_json
from tests.support.llvms import installed
from tools.corpus import in_parallel
from tools.rates import name_in_list, true_alarms
from tools.versions import on_audit, on_printed_mir, small_tests

# Model-labelled. LLVM 16 frees the VGPRs with a scratch store in flight, which later LLVMs mended.
TRUE_UNDER_OTHER_LLVMS = {("dynamic-alloca-uniform.ll", "missing-wait")}


def false_alarms(results):
    trials = [trial for found in results for trial in found]
    assert trials
    true = TRUE_UNDER_OTHER_LLVMS | {(alarm.file, alarm.code) for alarm in true_alarms()}
    return [
        trial.described(alarm)
        for trial in trials
        for alarm in trial.alarms
        if (name_in_list(trial.path), alarm.code) not in true
    ]


@pytest.mark.corpus
@pytest.mark.parametrize("llc", [installed(16), installed(19), installed(24)])
def test_printed_mir_draws_no_false_alarm_under_its_own_llvm_under_22_or_with_none(corpus, sample, llc):
    assert false_alarms(in_parallel(partial(on_printed_mir, llc=llc), sample(small_tests(corpus), 24))) == []


@pytest.mark.corpus
@pytest.mark.parametrize("llc", [installed(24)])
def test_the_audit_draws_no_false_alarm(corpus, sample, llc):
    assert false_alarms(in_parallel(partial(on_audit, llc=llc), sample(small_tests(corpus), 40))) == []


@pytest.mark.shared
@pytest.mark.parametrize("llc", [installed(16), installed(19), installed(24)])
def test_no_kernel_draws_an_error(shared, llc):
    kernels = [path for path in (shared / "kernels").iterdir() if SUFFIXES.get(path.suffix) is Language.IR]
    found = cli_json("check", *kernels, "--llvm", llc, "--no-audit")
    assert kernels
    assert [item for item in found if item["severity"] == "error"] == []
