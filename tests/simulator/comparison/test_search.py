"""Which verdict two functions get."""

import pytest

from tests.support.comparing import AFTER_ISEL, FINAL_MIR, assert_same

RIGHT = """
define i32 @sum(i32 %a, i32 inreg %b) {
  %r = add i32 %a, %b
  ret i32 %r
}
define amdgpu_kernel void @copy(ptr addrspace(1) %to, ptr addrspace(1) %from) {
  %x = load i32, ptr addrspace(1) %from
  store i32 %x, ptr addrspace(1) %to
  ret void
}
"""


@pytest.mark.llvm
@pytest.mark.parametrize("stop", ["", AFTER_ISEL, FINAL_MIR])
def test_code_that_llc_compiles_rightly_is_the_same(stop):
    assert_same(RIGHT, "-mcpu=gfx1100 -mattr=+wavefrontsize64", stop)
