"""What the product promises on the output of Triton, clang and llc."""

from functools import partial

import pytest

from amdgpu_ls.syntax.section import Language
from amdgpu_ls.syntax.source import SUFFIXES
from tools.corpus import in_parallel, text_of
from tools.rates import on_text

pytestmark = pytest.mark.shared


def checked(path, llvm):
    return on_text(path, text_of(path), path.name, llvm)


@pytest.mark.parametrize("llvm", ["none", pytest.param("auto", marks=pytest.mark.llvm)])
def test_no_kernel_draws_a_false_alarm(shared, llvm):
    kernels = sorted((shared / "kernels").iterdir())
    paths = [path for path in kernels if SUFFIXES.get(path.suffix) not in (None, Language.DUMP)]
    assert paths
    assert [
        line for result in in_parallel(partial(checked, llvm=llvm), paths) for line in result.lines()
    ] == []
