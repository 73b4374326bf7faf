"""What llc 22 gets wrong about lanes. Each twin differs in the one thing that sets the fault off."""

import pytest

from tests.support.comparing import PAL, compiled_and_compared

pytestmark = pytest.mark.llvm

NEGATED_VOTE = """
define amdgpu_cs float @{name}(i32 %a, i32 %b) {{
  %small = icmp ult i32 %a, 5
  %large = icmp ugt i32 %b, 5
  %both = and i1 %small, %large
  %mask = call i32 @llvm.amdgcn.icmp.i32.i1(i1 %both, i1 false, i32 {twist})
  %any = icmp ne i32 %mask, 0
  br i1 %any, label %some, label %none
some:
  ret float 1.0
none:
  ret float 2.0
}}"""
UNIFORM_ARMS = """
define amdgpu_cs float @{name}(i32 inreg %mask, i32 inreg %n, i32 %a) {{
entry:
  %mine = icmp eq i32 {twist}, 0
  br i1 %mine, label %then, label %join
then:
  %more = mul i32 %n, 3
  br label %join
join:
  %r = phi i32 [ %n, %entry ], [ %more, %then ]
  %out = bitcast i32 %r to float
  ret float %out
}}"""
STRICT_BEFORE_INIT = """
define amdgpu_ps float @{name}(i32 inreg %n, float %v) {{
  {twist}
  %sum = fadd float %v, 1.0
  %r = call float @llvm.amdgcn.strict.wqm.f32(float %sum)
  ret float %r
}}"""


@pytest.mark.parametrize(
    ("template", "wrong", "right", "flags"),
    [
        (NEGATED_VOTE, "32", "33", ""),
        (UNIFORM_ARMS, "%a", "%mask", "-global-isel"),
        (STRICT_BEFORE_INIT, "call void @llvm.amdgcn.init.exec.from.input(i32 %n, i32 0)", "", ""),
    ],
    ids=["a vote on a negation", "uniform arms of a divergent branch", "strict WQM above init.exec"],
)
def test_the_fault_is_found_and_its_twin_is_not(template, wrong, right, flags):
    ir = template.format(name="wrong", twist=wrong) + template.format(name="right", twist=right)
    found = compiled_and_compared(ir, PAL, "-mcpu=gfx1030", flags)
    assert (found["wrong"].verdict, found["right"].verdict) == ("differs", "same")
