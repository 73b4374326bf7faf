"""Generated programs give what `lli` gives."""

import random
import subprocess

import pytest

from tests.simulator.ir.generated import Generator
from tests.simulator.ir.running import returned, run

pytestmark = pytest.mark.llvm
LANES = 16


def in_lli(functions, inputs):
    """For each function, its result on each pair of inputs."""
    calls = "".join(
        f"""  %r{n}.{i} = call i64 @f{n}(i64 {a}, i64 {b})
          call i32 (ptr, ...) @printf(ptr @format, i64 %r{n}.{i})\n"""
        for n in range(len(functions))
        for i, (a, b) in enumerate(inputs)
    )
    text = "\n".join(functions) + (
        '@format = constant [6 x i8] c"%llu\\0A\\00"\ndeclare i32 @printf(ptr, ...)\n'
        f"define i32 @main() {{\n{calls}  ret i32 0\n}}"
    )
    done = subprocess.run(["lli-22", "-O0"], input=text, capture_output=True, text=True, check=False)
    assert not done.returncode, done.stderr[:2000]
    numbers = list(map(int, done.stdout.split()))
    return [numbers[start : start + len(inputs)] for start in range(0, len(numbers), len(inputs))]


def disagreements(seed, count, make):
    """And the share of results that are defined."""
    chance = random.Random(seed)
    functions = [make(Generator(chance), f"f{n}") for n in range(count)]
    inputs = [(Generator(chance).number(64), Generator(chance).number(64)) for _ in range(LANES)]
    wrong, defined = [], 0
    for text, expected in zip(functions, in_lli(functions, inputs), strict=True):
        got = returned(run(text, *map(list, zip(*inputs, strict=True)), lanes=LANES))
        defined += sum(each is not None for each in got)
        wrong += [
            (text, *row) for row in zip(inputs, expected, got, strict=True) if row[2] not in (None, row[1])
        ]
    return wrong[:1], defined / count / LANES


@pytest.mark.parametrize(("make", "count"), [(Generator.straight, 50), (Generator.branching, 10)])
def test_each_lane_gets_what_lli_gets(make, count):
    wrong, defined = disagreements(1, count, make)
    assert not wrong
    assert defined > 0.5
