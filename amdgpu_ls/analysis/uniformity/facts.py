"""What the analysis answers: which values and branches can differ between lanes, and why."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Generic, NamedTuple

from amdgpu_ls.analysis.uniformity.cycles import Cycle
from amdgpu_ls.blocks import Block, Inst
from amdgpu_ls.model.ir.function import Argument


class Cause(Enum):
    SOURCE = auto()
    OPERAND = auto()
    CONDITION = auto()
    """It is a branch on a divergent value."""
    JOIN = auto()
    """It picks a value by the path that the lane took from a divergent branch."""
    LOOP_EXIT = auto()
    """It reads a value of a cycle that lanes leave in different iterations."""
    IRREDUCIBLE = auto()


_EXPLANATIONS = {
    Cause.OPERAND: "depends on a divergent value",
    Cause.CONDITION: "branches on a divergent value, so lanes part here",
    Cause.JOIN: "picks its value by the path that each lane took",
    Cause.LOOP_EXIT: "reads a value from a loop that lanes leave in different iterations",
    Cause.IRREDUCIBLE: "is in a loop with several entries, where lanes can be out of step",
}


class Source(NamedTuple):
    """Divergence that owes nothing to operands."""

    explanation: str
    """It continues "this …"."""
    is_assumed: bool = False
    """The lanes may well agree, but nothing says so."""


@dataclass(eq=False, repr=False, slots=True)
class Divergence(Generic[Inst]):
    at: Inst | Argument
    cause: Cause
    origin: "Divergence[Inst] | Source"
    """The divergence of the operand or of the branch, or else the source."""
    is_assumed: bool
    """Every reason for it goes back to an assumption."""

    @property
    def explanation(self) -> str:
        """It continues "this …"."""
        return self.origin.explanation if isinstance(self.origin, Source) else _EXPLANATIONS[self.cause]

    @property
    def source(self) -> "Divergence[Inst]":
        *_, last = self.chain()
        return last

    def summary(self, most: int) -> list["Divergence[Inst]"]:
        """A long chain cut down to its start, the links that are about control flow, and its source."""
        *links, source = self.chain()
        ranked = sorted(
            range(len(links)), key=lambda index: index > 0 and links[index].cause is Cause.OPERAND
        )
        return [*(links[index] for index in sorted(ranked[: most - 1])), source]

    def chain(self) -> Iterator["Divergence[Inst]"]:
        """From this one back to its source."""
        link: Divergence[Inst] | Source = self
        while isinstance(link, Divergence):
            yield link
            link = link.origin


@dataclass(eq=False, repr=False)
class Uniformity(Generic[Inst]):
    divergent: dict[Inst | Argument, Divergence[Inst]] = field(default_factory=dict)
    """A MIR instruction that is here may still have a scalar result: ask `register_divergence`."""
    branches: dict[Block[Inst], Inst] = field(default_factory=dict)
    """The divergent branch of each block that ends in one."""
    left_apart: dict[Cycle[Inst], Inst] = field(default_factory=dict)
    """Each cycle that lanes leave in different iterations, with a branch that parts them."""
    always_uniform: dict[Inst, str] = field(default_factory=dict)
    """What is uniform whatever it reads, with words that continue "this …"."""
