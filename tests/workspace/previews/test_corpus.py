"""Runs, pipelines and fixes on LLVM's own tests, against llc itself."""

import re

import pytest

from amdgpu_ls.llvm.invoke import target_flags
from amdgpu_ls.workspace.documents.functions import functions_of
from tests.support.commands import cli
from tools.corpus import opened, run, text_of, validity

pytestmark = [pytest.mark.corpus, pytest.mark.llvm]
ADDRESS = re.compile(r"<0x[0-9a-f]+>")


def files(corpus, suffix):
    return (corpus / "CodeGen" / "AMDGPU").rglob(f"*{suffix}")


def llc_tests(corpus, sample, suffix, count):
    """Each with the RUN line that is chosen by default, and what llc prints for it."""
    for path in sample(files(corpus, suffix), count):
        text = text_of(path)
        document = opened(text, path.name)
        chosen = document.configuration
        if chosen.tool == "llc" and chosen.target.is_amdgcn and not chosen.preprocessed:
            command = ["llc-22", "-x", "mir" if suffix == ".mir" else "ir", *target_flags(chosen)]
            outcome = run([*command, *chosen.flags], text)
            if outcome.status == 0 and "not a recognized processor" not in outcome.errors:
                yield path, document, outcome.output


@pytest.mark.parametrize("suffix", [".ll", ".mir"])
def test_the_run_line_gives_what_llc_gives(corpus, sample, suffix):
    tests = list(llc_tests(corpus, sample, suffix, 60))
    assert tests
    ours = (cli("run", "--run-line", path).stdout for path, _, _ in tests)
    pairs = zip(tests, ours, strict=True)
    assert not [path.name for (path, _, its), mine in pairs if ADDRESS.sub("", its) != ADDRESS.sub("", mine)]


def test_a_function_alone_goes_through_the_whole_pipeline(corpus, sample):
    wrong = []
    for path, document, _ in llc_tests(corpus, sample, ".ll", 50):
        for section in functions_of(document)[-1:]:
            result = cli("pipeline", "--list", "--function", section.name, path)
            selected = any(f"  {name} " in result.stdout for name in ("amdgpu-isel", "irtranslator"))
            if result.exit_code or not selected:
                wrong.append((path.name, result.stderr))
    assert not wrong


def test_fixes_keep_valid_files_valid(corpus, sample, tmp_path):
    broken = []
    for path in sample([*files(corpus, ".ll"), *files(corpus, ".mir")], 60):
        copy = tmp_path / path.name
        copy.write_bytes(path.read_bytes())
        cli("check", "--fix", "--unsafe-fixes", "--force", "--llvm", "none", copy)
        if copy.read_bytes() != path.read_bytes() and validity(path).verifies and not validity(copy).verifies:
            broken.append(path.name)
    assert not broken
