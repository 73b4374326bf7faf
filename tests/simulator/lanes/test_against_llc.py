import pytest

from tests.simulator.lanes.catalogue import catalogue
from tests.support.comparing import PAL, assert_same

pytestmark = pytest.mark.llvm


@pytest.mark.parametrize(
    ("generation", "flags"),
    [
        (11, "-mcpu=gfx1100"),
        *(
            pytest.param(*each, marks=pytest.mark.corpus)  # the slower tier
            for each in [
                (9, "-mcpu=gfx900"),
                (9, "-mcpu=gfx900 -O0"),
                (10, "-mcpu=gfx1030 -mattr=+wavefrontsize64 -global-isel -stop-after=si-wqm"),
                (10, "-mcpu=gfx1010 -global-isel -stop-after=irtranslator"),
                (11, "-mcpu=gfx1100 -mattr=+wavefrontsize64,+real-true16 -stop-after=si-lower-control-flow"),
                (12, "-mcpu=gfx1200 -stop-after=amdgpu-isel"),
            ]
        ),
    ],
)
def test_each_intrinsic_agrees_with_its_code(generation, flags):
    assert_same(catalogue(generation), PAL, flags)
