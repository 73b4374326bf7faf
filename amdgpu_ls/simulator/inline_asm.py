"""Inline assembly that is only a comment. It is seen to take its operands, and makes up its results."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from amdgpu_ls.isa.semantics.bits import Bits, in_first_lane
from amdgpu_ls.machine.inline_asm import AsmOperand, Role
from amdgpu_ls.model.ir.inline_asm import numbers_named
from amdgpu_ls.simulator.noise import noise
from amdgpu_ls.simulator.outside import digest_of, made_up_words, turn_of
from amdgpu_ls.simulator.run import Run


class Comment(NamedTuple):
    text: str
    has_side_effects: bool
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    """The numbers of those that it names, as assembly shows no others. A tied output keeps its input."""

    def results(
        self, run: Run, values: Sequence[Bits], shapes: Mapping[int, tuple[int, bool]]
    ) -> Iterator[list[Bits]]:
        """`shapes` has each output's count of words, and whether it is scalar."""
        if not self.inputs and not self.outputs:
            return
        kind = f"inline assembly `{self.text}`"
        key = Bits(turn_of(run, kind, values)) if self.has_side_effects else digest_of(kind, values)
        for number in self.outputs:
            count, is_scalar = shapes[number]
            own = _of_first_lane(run, key) if is_scalar else key
            yield made_up_words(run, own._replace(value=noise(own.value, number)), count)


def comment_of(
    text: str, operands: Sequence[AsmOperand], is_register: Sequence[bool], *, has_side_effects: bool
) -> Comment:
    tied = {each.tied_to for each in operands}
    numbers = [
        number
        for number in sorted(numbers_named(text) - tied)
        if number < len(operands) and is_register[number]
    ]
    inputs, outputs = (
        tuple(
            number for number in numbers if operands[number].role is role and operands[number].tied_to is None
        )
        for role in (Role.INPUT, Role.OUTPUT)
    )
    return Comment(" ".join(text.split()), has_side_effects, inputs, outputs)


def _of_first_lane(run: Run, key: Bits) -> Bits:
    doubt = None if key.undefined is None else in_first_lane(key.undefined, run.exec)
    return Bits(in_first_lane(key.value, run.exec), doubt)
