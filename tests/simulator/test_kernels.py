"""Real kernels behave as their IR does, and a slip in their assembly is seen."""

import re

import pytest

from tests.support.comparing import compared, compiled_and_compared
from tests.support.llvms import needs

pytestmark = pytest.mark.shared
TRITON = [f"{name}-{cpu}" for name in ("layernorm", "scan", "matmul") for cpu in ("gfx942", "gfx1100")]
HIP = ["hipO3-gfx942", "hipO0-gfx1100"]


def texts(shared, stem):
    suffixes = (".ll", ".s") if stem in HIP else (".llir", ".amdgcn")
    return [(shared / "kernels" / stem).with_suffix(each).read_text() for each in suffixes]


def unlike(found):
    assert found
    return {name: each.reason for name, each in found.items() if each.verdict != "same"}


@pytest.mark.parametrize("stem", TRITON + HIP)
def test_the_assembly_that_comes_with_it(shared, stem, request):
    """HIP's `gemm` takes longer than all the rest, so it waits for `--full`."""
    ir, code = texts(shared, stem)
    left_out = {"gemm"} if stem in HIP and not request.config.option.full else set()
    found = compared(ir.replace("@gemm(", "@other(") if left_out else ir, code, (".ll", ".amdgcn"))
    assert unlike(found).keys() == (left_out and {"gemm", "other"})


@pytest.mark.parametrize(
    ("stem", "llvm"),
    [pytest.param(stem, 22 if stem in HIP else 24, marks=needs(24)) for stem in TRITON + HIP],
)
def test_what_llc_makes_of_it(shared, stem, llvm, request):
    if (stem in HIP or stem.startswith("matmul")) and not request.config.option.full:
        pytest.skip("takes long, and is much the same as the assembly that comes with it; use --full")
    ir, _ = texts(shared, stem)
    assert not unlike(compiled_and_compared(ir, f"-mcpu={stem.partition('-')[2]}", llvm=llvm))


@pytest.mark.parametrize(
    ("stem", "mnemonic"),
    [("scan-gfx942", "v_add_f32"), ("layernorm-gfx942", "v_pk_mul_f32")],
)
def test_a_missing_instruction_is_seen(shared, stem, mnemonic):
    """So `same` rests on inputs that reach the arithmetic, in all waves."""
    ir, code = texts(shared, stem)
    (found,) = compared(ir, re.sub(rf"\t{mnemonic}.*", "", code, count=1), (".ll", ".amdgcn")).values()
    assert found.verdict == "differs"
