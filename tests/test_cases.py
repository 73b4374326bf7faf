"""The cases in tests/cases, whose markers give the right answers. The answers are model-labelled."""

from pathlib import Path

import pytest

from tests.support.commands import cli_json
from tests.support.snippets import markers, unmarked

APART = ("defaults", "found", "values", "versions")  # each has a test of its own
CASES = sorted(
    case for case in (Path(__file__).parent / "cases").glob("*/*") if case.parent.name not in APART
)


def alarms_in(case, tmp_path, *options):
    copy = tmp_path / case.name
    copy.write_text(unmarked(case.read_text()))
    found = cli_json("check", copy, *options)
    return sorted(
        {(item["line"], item["code"]) for item in found if item["severity"] in ("error", "warning")}
    )


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_from_the_text_alone(case, tmp_path):
    assert alarms_in(case, tmp_path, "--llvm", "none") == markers(case.read_text())


@pytest.mark.llvm
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_once_compiled(case, tmp_path):
    text = case.read_text()
    assert alarms_in(case, tmp_path) == sorted(markers(text) + markers(text, "expect-compiled"))


@pytest.mark.parametrize(
    "case", [case for case in CASES if case.suffix != ".mir"], ids=lambda case: case.name
)
@pytest.mark.slow
def test_once_compiled_by_the_embedded_llvm(case, tmp_path):
    text = case.read_text()
    expected = sorted(markers(text) + markers(text, "expect-compiled"))
    assert alarms_in(case, tmp_path, "--llvm", "embedded") == expected
