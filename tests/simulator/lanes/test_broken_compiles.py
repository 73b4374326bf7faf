"""llc's output with one mistake put in, of the kinds that compilers make about lanes."""

import re
from functools import cache

import pytest

from tests.support.comparing import PAL, compared
from tests.support.llvms import llc_of
from tools.corpus import run

pytestmark = pytest.mark.llvm

_SAMPLE = "call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float {}, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)"
_STORE = "call void @llvm.amdgcn.raw.buffer.store.f32(float {}, <4 x i32> %sampler, i32 %slot, i32 0, i32 0)"
_BODIES = {
    "branch": f"""%c = fcmp ogt float %u, 1.0
        br i1 %c, label %then, label %join
        then:
        {_STORE.format("%v")}
        br label %join
        join:
        %r = fadd float %u, %v""",
    "loop": """%limit = and i32 %slot, 3
        br label %loop
        loop:
        %i = phi i32 [ 0, %entry ], [ %next, %loop ]
        %next = add i32 %i, 1
        call void asm sideeffect "; $0", "s"(i32 %next)
        %more = icmp ule i32 %next, %limit
        br i1 %more, label %loop, label %end
        end:
        %r = bitcast i32 %next to float""",
    "dependent": f"""%x = {_SAMPLE.format("%u")}
        %w = fmul float %x, %v
        %r = {_SAMPLE.format("%w")}""",
    "store": f"""%x = {_SAMPLE.format("%u")}
        {_STORE.format("%x")}
        %r = {_SAMPLE.format("%x")}""",
    "demote": f"""%keep = fcmp ogt float %v, 1.0
        call void @llvm.amdgcn.wqm.demote(i1 %keep)
        %w = fmul float %u, %v
        %r = {_SAMPLE.format("%w")}""",
    "kill": f"""%x = {_SAMPLE.format("%u")}
        %keep = fcmp ogt float %x, 1.0
        call void @llvm.amdgcn.kill(i1 %keep)
        %r = {_SAMPLE.format("%x").replace("sample.", "sample.lz.")}""",
    "slope": """%w = fmul float %u, %v
        %t = call float @llvm.amdgcn.update.dpp.f32(float poison, float %w, i32 177, i32 15, i32 15, i1 true)
        %s = fsub float %t, %w
        %r = call float @llvm.amdgcn.wqm.f32(float %s)""",
    "scan": """%all = call i32 @llvm.amdgcn.set.inactive.i32(i32 %slot, i32 6)
        %t = call i32 @llvm.amdgcn.update.dpp.i32(i32 -1, i32 %all, i32 273, i32 15, i32 15, i1 false)
        %both = and i32 %t, %all
        %x = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %both)
        %r = bitcast i32 %x to float""",
    "vote": f"""%x = {_SAMPLE.format("%u")}
        %c = fcmp ogt float %v, 1.0
        %mask = call i32 @llvm.amdgcn.ballot.i32(i1 %c)
        %bits = bitcast i32 %mask to float
        %y = {_SAMPLE.format("%x")}
        %r = select i1 %c, float %bits, float %y""",
}
_BODIES["plain_loop"] = re.sub(".*asm.*", "", _BODIES["loop"])
_RESTORE = r"\ts_or_b32 exec_lo, exec_lo, s\d+\n"
_EXACT = r"\ts_and_b32 exec_lo, exec_lo, s\d+\n"
_MISTAKES = {
    "exec is not restored": ("branch", _RESTORE, ""),
    "lanes stay off after a loop": ("loop", _RESTORE, ""),
    "no lane leaves a loop": ("plain_loop", r"\ts_andn2_b32 exec_lo.*\n", ""),
    "a loop does not count": ("plain_loop", r"(s_add_i32 s\d+, s\d+), 1", r"\1, 0"),
    "the counter is read after the loop": (
        "loop",
        rf"(?s)(\tv_mov_b32_e32 v\d+, s\d+\n)(.*{_RESTORE})",
        r"\2\1",
    ),
    "WQM is never entered": ("dependent", r"\ts_wqm_b32.*\n", ""),
    "WQM is left too early": ("dependent", rf"(?s)(\tv_mul_f32.*)({_EXACT})", r"\2\1"),
    "WQM is never left": ("dependent", _EXACT, ""),
    "the live mask is saved too late": ("store", r"(\ts_mov_b32 s\d+, exec_lo\n)(\ts_wqm_b32.*\n)", r"\2\1"),
    "a demote kills": ("demote", r"s_wqm_b32 (s\d+, s\d+)", r"s_mov_b32 \1"),
    "a kill has the wrong sense": ("kill", "v_cmp_nlt_f32", "v_cmp_lt_f32"),
    "a kill keeps the lanes at its bound": ("kill", "v_cmp_nlt_f32", "v_cmp_nle_f32"),
    "a derivative takes the wrong axis": ("slope", r"\[1,0,3,2\]", "[2,3,0,1]"),
    "a derivative has no helper lanes": ("slope", r"\ts_wqm_b32.*\n", ""),
    "a scan shifts the wrong way": ("scan", "row_shr", "row_shl"),
    "a scan fills with zero": ("scan", "bank_mask:0xf", "bank_mask:0xf bound_ctrl:1"),
    "a scan is not in WWM": ("scan", r"s_or_saveexec_b32 (s\d+), -1", r"s_mov_b32 \1, exec_lo"),
    "a sample takes another channel": ("dependent", "dmask:0x1", "dmask:0x2"),
}
_RUN = f"; RUN: llc {PAL} -mcpu=gfx1030 %s\n"


@cache
def _compiled(name):
    ir = (
        f"define amdgpu_ps float @{name}(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %u, float %v, i32 %slot) "
        f'"InitialPSInputAddr"="7" {{\nentry:\n{_BODIES[name]}\nret float %r\n}}\n'
    )
    status, output, errors = run([llc_of(22), PAL, "-mcpu=gfx1030", "-o=-"], ir)
    assert not status, errors
    return _RUN + ir, output


def _verdict(name, code):
    return compared(_compiled(name)[0], code, (".ll", ".amdgcn"))[name].verdict


@pytest.mark.parametrize("name", _BODIES)
def test_llc_is_right(name):
    assert _verdict(name, _compiled(name)[1]) == "same"


@pytest.mark.parametrize("mistake", _MISTAKES)
def test_the_mistake_is_found(mistake):
    name, old, new = _MISTAKES[mistake]
    broken, count = re.subn(old, new, _compiled(name)[1], count=1)
    assert count, _compiled(name)[1]
    assert _verdict(name, broken) == "differs"


@pytest.mark.parametrize("place", ["above", "below"])
def test_a_ballot_that_asks_for_no_mode_may_count_helper_lanes_or_not(place):
    code = _compiled("vote")[1]
    vote, switch = re.search(r"\tv_cmp_.*\n", code)[0], re.search(_EXACT, code)[0]
    moved = code.replace(vote, "").replace(switch, vote + switch if place == "above" else switch + vote)
    assert _verdict("vote", moved) == "same"
