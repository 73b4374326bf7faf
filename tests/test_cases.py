"""The cases in tests/cases, whose markers give the right answers. The answers are model-labelled."""

from pathlib import Path

import pytest

from tests.support.commands import cli_json
from tests.support.snippets import markers, unmarked

CASES = sorted((Path(__file__).parent / "cases").glob("*/*"))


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
