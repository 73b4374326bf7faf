"""Each way of reaching memory, in IR and in what llc makes of it."""

from pathlib import Path

import pytest

from tests.support.comparing import AFTER_ISEL, FINAL_MIR, assert_same, compared

pytestmark = pytest.mark.llvm
IR = Path(__file__).with_name("accesses.ll").read_text()


@pytest.mark.parametrize(
    "flags",
    [
        "-mcpu=gfx900",
        f"-mcpu=gfx90a -O0 {FINAL_MIR}",
        f"-mcpu=gfx942 -global-isel {AFTER_ISEL}",
        f"-mcpu=gfx1100 -mattr=+real-true16 {FINAL_MIR}",
        "-mcpu=gfx1200",
    ],
)
def test_llc_keeps_the_meaning(flags):
    assert_same(IR, flags)


def function(body):
    return f"""
      .amdgcn_target "amdgcn-amd-amdhsa--gfx900"
      .type f,@function
      f:
      {body}
      s_setpc_b64 s[30:31]
    """


@pytest.mark.parametrize(
    ("one", "other", "verdict"),
    [
        ("global_store_short_d16_hi v[0:1], v2, off", "global_store_short v[0:1], v2, off", "differs"),
        ("global_load_sbyte v0, v[0:1], off", "global_load_ubyte v0, v[0:1], off", "differs"),
        ("ds_write2st64_b32 v0, v1, v2 offset1:1", "ds_write2_b32 v0, v1, v2 offset1:64", "same"),
        ("ds_write2_b32 v0, v1, v2 offset1:1", "ds_write2_b32 v0, v2, v1 offset1:1", "differs"),
        ("ds_cmpst_b32 v0, v1, v2", "ds_cmpst_b32 v0, v2, v1", "differs"),
        (
            "buffer_store_dword v0, v1, s[4:7], 0 offen",
            "buffer_store_dword v0, v1, s[4:7], 0 idxen",
            "differs",
        ),
    ],
)
def test_an_edit_of_an_access_shows(one, other, verdict):
    assert compared(function(one), function(other), (".amdgcn", ".amdgcn"))["f"].verdict == verdict


def counting(body):
    return f"""
      define i32 @f(ptr addrspace(1) inreg %p, i32 inreg %v) {{
        {body}
        ret i32 %r
      }}
      ; RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s"""


@pytest.mark.parametrize(("rank", "verdict"), [("%below", "same"), ("%above", "same"), ("0", "differs")])
def test_lanes_may_take_their_turns_at_an_atomic_in_any_order_but_must_take_turns(rank, verdict):
    one_for_all = f"""
        %on = call i64 @llvm.amdgcn.ballot.i64(i1 true)
        %ones = call i64 @llvm.ctpop.i64(i64 %on)
        %count = trunc i64 %ones to i32
        %masks = bitcast i64 %on to <2 x i32>
        %low = extractelement <2 x i32> %masks, i32 0
        %high = extractelement <2 x i32> %masks, i32 1
        %some = call i32 @llvm.amdgcn.mbcnt.lo(i32 %low, i32 0)
        %below = call i32 @llvm.amdgcn.mbcnt.hi(i32 %high, i32 %some)
        %not = xor i32 %below, -1
        %above = add i32 %count, %not
        %all = mul i32 %count, %v
        %is_first = icmp eq i32 %below, 0
        %mine = select i1 %is_first, i32 %all, i32 0
        %old = atomicrmw add ptr addrspace(1) %p, i32 %mine monotonic
        %base = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %old)
        %before = mul i32 {rank}, %v
        %r = add i32 %base, %before"""
    plain = "%r = atomicrmw add ptr addrspace(1) %p, i32 %v monotonic"
    assert compared(counting(plain), counting(one_for_all), (".ll", ".ll"))["f"].verdict == verdict
