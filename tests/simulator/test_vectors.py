"""Single instructions, against an independent emulator's results."""

import pytest

from tools.vectors import outcomes


@pytest.mark.shared
def test_nearly_all_vectors_run_and_those_agree(shared):
    found = list(outcomes(shared / "vectors"))
    assert [each for each in found if each.verdict == "differs"] == []
    assert sum(each.verdict == "agrees" for each in found) >= 0.95 * len(found)
