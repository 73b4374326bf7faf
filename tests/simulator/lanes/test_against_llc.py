import pytest

from tests.simulator.lanes.catalogue import catalogue
from tests.support.comparing import PAL, assert_same

pytestmark = pytest.mark.llvm

UNIFORM_BRANCH_IN_LOOP = """
define amdgpu_ps float @f(i32 inreg %n, i32 %x) {
entry:
  %is.large = icmp ugt i32 %n, 2
  %limit = and i32 %x, 3
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i32 [ %x, %entry ], [ %new, %latch ]
  br i1 %is.large, label %then, label %latch
then:
  %more = mul i32 %sum, 5
  br label %latch
latch:
  %new = phi i32 [ %more, %then ], [ %i, %loop ]
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %limit
  br i1 %again, label %loop, label %end
end:
  %keep = icmp ne i32 %new, 1
  call void @llvm.amdgcn.kill(i1 %keep)
  %whole = call i32 @llvm.amdgcn.wqm.i32(i32 %new)
  %r = bitcast i32 %whole to float
  ret float %r
}"""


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


@pytest.mark.parametrize(
    "stop", ["irtranslator -global-isel", "amdgpu-isel", "phi-node-elimination", "si-lower-control-flow"]
)
def test_branches_run_at_each_stage(stop):
    assert_same(UNIFORM_BRANCH_IN_LOOP, PAL, f"-mcpu=gfx900 -stop-after={stop}")


def test_a_wave_with_no_lane_is_no_evidence_of_a_hang():
    """With a count of 0 the source has no lane to spin, but the wave does."""
    assert_same(
        """
define amdgpu_ps float @f(i32 inreg %count) {
entry:
  call void @llvm.amdgcn.init.exec.from.input(i32 %count, i32 0)
  br label %loop
loop:
  %i = phi i32 [ %count, %entry ], [ %next, %loop ]
  %next = lshr i32 %i, 1
  %spins = icmp ne i32 %i, 1
  br i1 %spins, label %loop, label %end
end:
  ret float 1.0
}""",
        PAL,
        "-mcpu=gfx900",
    )
