"""The miscompiles that docs/miscompiles.md lists, and a sample of the hunt for more."""

import re
from collections import Counter
from pathlib import Path

import pytest

from amdgpu_ls.llvm.programs.discovery import choose_llvm
from amdgpu_ls.syntax.section import Language
from tests.support.cases import CASES
from tests.support.commands import cli_json
from tests.support.llvms import llc_of, needs
from tools.hunt import Batch, results
from tools.programs import KINDS

TABLE = (Path(__file__).parents[2] / "docs" / "miscompiles.md").read_text()
VERSIONS = {
    name: [int(each) for each in versions.split(",")]
    for name, versions in re.findall(r"cases/found/([\w.-]+)\) \| \S+ \| ([\d, ]+) \|", TABLE)
}
# A rule that says more takes the place of `wrong-value`.
CODES = {
    "live-mask-folded-to-exec.ll": "helper-lane-store",
    "exact-switch-above-loop-exit.ll": "helper-lane-store",
    "flag-after-nested-loop.ll": "sgpr-after-divergent-loop",
    "scc-across-switch-to-exact.ll": "scc-clobbered",
}


def showings():
    """The everyday tests take LLVM 22, for the faults that are still in 24."""
    for name, versions in VERSIONS.items():
        for version in versions:
            is_everyday = version == 22 and 24 in versions
            yield pytest.param(
                name, version, marks=[*needs(version), *[pytest.mark.corpus] * (not is_everyday)]
            )


def codes(name, version):
    return [item["code"] for item in cli_json("check", CASES / "found" / name, "--llvm", llc_of(version))]


def test_each_file_has_a_row():
    assert VERSIONS.keys() == {each.name for each in (CASES / "found").iterdir()}


@pytest.mark.parametrize(("name", "version"), list(showings()))
def test_it_is_found(name, version):
    assert {"wrong-value", CODES.get(name)} & {*codes(name, version)}


@pytest.mark.corpus
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=needs(24)) for name in VERSIONS if 24 not in VERSIONS[name]]
)
def test_what_llvm_has_mended_is_clean(name):
    stops_at_an_assertion = name == "odd-vector-across-call.ll"
    assert codes(name, 24) == (["not-checked", "llvm"] if stops_at_an_assertion else [])


def hunted(batch, count):
    return list(results(batch, count, choose_llvm(llc_of(22), Language.MIR)))


@pytest.mark.llvm
@pytest.mark.corpus
def test_a_sample_of_the_hunt_has_verdicts_and_only_a_listed_difference():
    """One that differs after a change to the generator may be LLVM's fault: read it before you change the seed."""
    kinds = sorted(
        KINDS.keys() - {"partial-waves"}
    )  # where llc often loses the live mask, as in wqm-live-mask.ll
    found = [each for kind in kinds for each in hunted(Batch.drawn(f"sample {kind}", [kind]), 5)]
    differing = {each.cause: each.file for each in found if each.verdict == "differs"}
    # It is the one of globalisel-wide-sign-extension.ll.
    assert list(differing) == ["instruction-select, at shl"], differing
    assert Counter(each.verdict for each in found)["same"] > 0.9 * len(found)


@pytest.mark.llvm
def test_a_store_that_is_skipped_is_not_put_down_to_a_later_value():
    text = (CASES / "found" / "scc-across-switch-to-exact.ll").read_text()
    text = text.replace("store.i32(i32 1,", "atomic.dec.i32(i32 0,").replace(
        "void @llvm.amdgcn.raw", "i32 @llvm.amdgcn.raw"
    )
    text = text.replace(
        "ret float %own",
        "%pair = insertvalue { float, float } zeroinitializer, float %own, 0\n  ret { float, float } %pair",
    )
    text = text.replace("amdgpu_ps float", "amdgpu_ps { float, float }")
    (found,) = cli_json("check", "-", "--select", "wrong-value", stdin=text)
    assert "atomic.dec" in text.split("\n")[found["line"] - 1]
