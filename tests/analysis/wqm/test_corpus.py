"""Agreement with LLVM's own `si-wqm` on the corpus's shaders."""

import pytest

from tools.corpus import in_parallel
from tools.lane_modes import Tally, compare_modes, compare_pass
from tools.lane_modes.oracle import shader_tests

pytestmark = [pytest.mark.corpus, pytest.mark.llvm]


@pytest.fixture(scope="module")
def paths(corpus, sample):
    """Most shaders never switch mode, so those that test the switches are always taken."""
    shaders = shader_tests(corpus)
    return sorted({*sample(shaders, 12), *(path for path in shaders if "wqm" in path.name)})


def test_modes_agree(paths):
    tally = sum(in_parallel(compare_modes, paths), Tally())
    floors = {
        "MIR needs": 0.995,
        "MIR runs_in": 0.995,
        "lowered runs_in": 0.995,
        "IR needs": 0.98,
        "IR runs_in": 0.95,
    }
    for measure, floor in floors.items():
        assert tally.compared[measure] > 500
        assert tally.agreement(measure) >= floor, [miss for kind, miss in tally.misses if kind == measure]


def test_the_pass_lowers_everything(paths):
    tally = sum(in_parallel(compare_pass, paths), Tally())
    assert tally.compared["needs met"] > 500
    assert tally.misses == []
