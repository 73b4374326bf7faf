"""Sizes and alignments are those of llc's data layout."""

import re
import subprocess

import pytest

from tests.simulator.ir.running import program_of

TYPES = (
    *("i1", "i24", "i33", "i128", "i200", "half", "double", "fp128", "ptr addrspace(3)", "ptr addrspace(7)"),
    *("ptr addrspace(8)", "ptr addrspace(9)", "<3 x i8>", "<3 x i16>", "<5 x i32>", "<9 x i1>", "<3 x i64>"),
    *(
        "[3 x <3 x float>]",
        "{ i8, i64, i16 }",
        "<{ i8, i64 }>",
        "{ i8, { <2 x ptr>, i8 } }",
        "{}",
        "[0 x i32]",
    ),
)


@pytest.mark.llvm
def test_sizes_and_alignments():
    text = "".join(
        f"@size{n} = global ptr getelementptr ({each}, ptr null, i32 1)\n"
        f"@alignment{n} = global ptr getelementptr ({{ i8, {each} }}, ptr null, i32 0, i32 1)\n"
        for n, each in enumerate(TYPES)
    )
    done = subprocess.run(
        ["llc-22", "-mtriple=amdgcn"], input=text, capture_output=True, text=True, check=True
    )
    numbers = [sum(map(int, found.split("+"))) for found in re.findall(r"\.quad\t(\S+)", done.stdout)]
    types = map(program_of("define void @f() {\n  ret void\n}").image.type, TYPES)
    assert [(each.size, each.alignment) for each in types] == list(
        zip(numbers[::2], numbers[1::2], strict=True)
    )
