"""Generated files of distinct, valid instructions, with no comments but one RUN line."""

from functools import cache
from random import Random
from typing import NamedTuple

from benchmarks.inputs.final_mir import FinalMir
from benchmarks.inputs.ir import Ir
from benchmarks.inputs.selected_mir import SelectedMir
from benchmarks.inputs.writer import Shape, Writer

DIALECTS: tuple[type[Writer], ...] = (Ir, SelectedMir, FinalMir)


class Input(NamedTuple):
    dialect: type[Writer]
    shape: Shape
    text: str

    @property
    def lines(self) -> list[str]:
        return self.text.split("\n")


@cache
def generate(dialect: type[Writer], shape: Shape) -> Input:
    random = Random(0)
    writers = [
        dialect(
            f"f{number}",
            shape.only_shaders or number % 3 == 0,
            Random(number % shape.period) if shape.period else random,
        )
        for number in range(shape.functions)
    ]
    lines = dialect.preamble(writers)
    for writer in writers:
        lines += writer.function(shape)
    return Input(dialect, shape, "\n".join([*lines, ""]))
