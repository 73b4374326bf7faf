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
        "-mcpu=gfx1030 -mattr=+wavefrontsize64 -global-isel",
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
