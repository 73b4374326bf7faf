"""What LLVM may do to exports and lane reads is no difference, and what it may not is one."""

import pytest

from tests.support.comparing import PAL, assert_same, compared, compiled


def verdict(before, after):
    def shader(body):
        code = body.replace(" | ", "\n")
        return f"; RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s\ndefine amdgpu_ps void @f(float %a, float %b, i32 inreg %n) {{\n{code}\nret void\n}}"

    return compared(shader(before), shader(after), (".ll", ".ll"))["f"].verdict


def exports(values):
    call = "call void @llvm.amdgcn.exp.f32(i32 0, i32 1, float {}, float poison, float poison, float poison, i1 false, i1 true)"
    return " | ".join(map(call.format, values.split()))


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [("%a %a", "%a", "same"), ("%b %a", "%a", "same"), ("%a %b", "%b %a", "differs"), ("%a", "", "differs")],
)
def test_the_last_export_to_a_target_counts(before, after, expected):
    assert verdict(exports(before), exports(after)) == expected


def test_only_a_killed_pixel_may_lose_its_export():
    kill = "%stays = fcmp olt float %b, 1.0 | call void @llvm.amdgcn.kill(i1 %stays)"
    early, late = f"{exports('%a')} | {kill}", f"{kill} | {exports('%a')}"
    assert [verdict(early, late), verdict(late, early), verdict(early, kill)] == [
        "same",
        "differs",
        "differs",
    ]


@pytest.mark.parametrize(("folded", "expected"), [("%n", "same"), ("0", "differs")])
def test_a_permute_of_a_uniform_value_may_ignore_that_its_lane_is_off(folded, expected):
    permute = "%p = call i32 @llvm.amdgcn.ds.bpermute(i32 0, i32 %n) | %r = bitcast i32 %p to float"
    out = exports("%r")
    assert verdict(f"{permute} | {out}", f"%r = bitcast i32 {folded} to float | {out}") == expected


@pytest.mark.llvm
def test_a_ballot_after_a_demote_may_see_a_quad_that_has_died():
    text = """
define amdgpu_ps float @f(float %a, i32 inreg %n, float %c, i1 %stays) "InitialPSInputAddr"="65535" {
entry:
  %tests = icmp sge i32 %n, 0
  br i1 %tests, label %test, label %vote
test:
  call void @llvm.amdgcn.exp.f32(i32 0, i32 1, float %a, float %a, float %a, float %a, i1 false, i1 true)
  call void @llvm.amdgcn.wqm.demote(i1 %stays)
  br label %vote
vote:
  %mask = call i32 @llvm.amdgcn.ballot.i32(i1 true)
  %read = call float @llvm.amdgcn.readlane.f32(float %a, i32 %mask)
  %whole = call float @llvm.amdgcn.wqm.f32(float 0.0)
  call void @llvm.amdgcn.exp.f32(i32 1, i32 3, float %read, float %whole, float %a, float %a, i1 true, i1 true)
  ret float %read
}"""
    assert_same(text, PAL, "-mcpu=gfx1200 -O3 -global-isel")


@pytest.mark.llvm
def test_a_quads_vote_in_mir_may_run_without_helper_lanes():
    text = """
define amdgpu_ps float @f(float %a) {
  %quad = call float @llvm.amdgcn.wqm.f32(float %a)
  %large = fcmp ogt float %quad, 1.0
  %stays = call i1 @llvm.amdgcn.wqm.vote(i1 %large)
  call void @llvm.amdgcn.kill(i1 %stays)
  ret float %a
}"""
    sides = [compiled(text, PAL, "-mcpu=gfx900", f"-stop-{side}=si-wqm") for side in ("before", "after")]
    assert compared(*sides, (".mir", ".mir"), mcpu="gfx900")["f"].verdict == "same"


@pytest.mark.llvm
def test_helper_lanes_may_count_as_inactive():
    text = """
define amdgpu_ps float @f(float inreg %a, <8 x i32> inreg %image, <4 x i32> inreg %sampler, i32 inreg %n) {
entry:
  %own = call float @llvm.amdgcn.set.inactive.f32(float %a, float 0.0)
  %next = fadd float %own, 1.0
  %whole = call float @llvm.amdgcn.strict.wwm.f32(float %next)
  %plain = icmp eq i32 %n, 0
  br i1 %plain, label %other, label %sample
other:
  br label %sample
sample:
  %u = phi float [ %whole, %entry ], [ %a, %other ]
  %r = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %u, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret float %r
}"""
    assert_same(text, PAL, "-mcpu=gfx1030")
