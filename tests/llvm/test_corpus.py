"""On LLVM's own tests, our way of asking LLVM changes none of its answers."""

import pytest

from amdgpu_ls.llvm.inputs.excerpt import cut
from amdgpu_ls.llvm.inputs.snapshot import Snapshot
from amdgpu_ls.llvm.inputs.tags import tagged
from amdgpu_ls.llvm.invoke import run_llvm
from amdgpu_ls.llvm.programs.discovery import choose_llvm
from amdgpu_ls.llvm.programs.process import Cancellation
from amdgpu_ls.llvm.verification.verifier import verify
from amdgpu_ls.syntax.section import Language
from tools.corpus import files_in, opened, text_of, validity

pytestmark = [pytest.mark.llvm, pytest.mark.corpus]


def valid_files(corpus, sample):
    for path in sample(files_in(corpus), 120):
        if validity(path).verifies:
            document = opened(text_of(path), path.name)
            llvm = choose_llvm("auto", document.source.language)
            yield path, llvm, Snapshot(document.source), document.configurations[0]


def test_a_valid_file_draws_no_fault_whole_or_cut_down(corpus, sample):
    objections = []
    for path, llvm, snapshot, configuration in valid_files(corpus, sample):
        names = list(snapshot.functions)
        for chosen in [names, names[-1:]] if len(names) > 1 else [names]:
            result = verify(llvm, snapshot, configuration, chosen, Cancellation())
            verdicts = (result.module, *result.functions.values())
            objections += [(path, fault.message) for verdict in verdicts for fault in verdict.objections]
    assert objections == []


def test_tags_keep_a_valid_file_valid(corpus, sample):
    refused = []
    for path, llvm, snapshot, configuration in valid_files(corpus, sample):
        is_mir = snapshot.language is Language.MIR
        tool, flags = ("llc", ["-run-pass=none"]) if is_mir else ("opt", ["-disable-output"])
        plain = cut(snapshot)
        outcome = run_llvm(llvm, tool, tagged(plain, plain.functions), configuration, flags)
        if not outcome.ok and run_llvm(llvm, tool, plain, configuration, flags).ok:
            refused.append((path, outcome.stderr[:300]))
    assert refused == []
