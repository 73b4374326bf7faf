"""The control flow that the dialects share: divergent branches and nests of divergent loops.

A loop seldom goes round twice, so that simulating a function takes as long as the function is.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import count
from random import Random
from typing import ClassVar, NamedTuple, Self

TARGET = "-mtriple=amdgcn-amd-amdpal -mcpu=gfx900"


class Shape(NamedTuple):
    functions: int
    lines: int
    """In each function."""
    depth: int = 1
    """Of each nest of loops."""
    run: int = 6
    """Lines of straight code in each block. A function with no room for a branch is one block."""
    only_shaders: bool = False
    """Otherwise the first function and every third after it is a pixel shader, and the rest are kernels."""
    period: int = 0
    """After so many functions, their code comes again. With 0 it never does."""


class Writer(ABC):
    """Writes one function. In a template, `{name}` stands for what the method `name` returns."""

    title: ClassVar[str]
    suffix: ClassVar[str]
    baseline: ClassVar[str]
    """The command by which LLVM reads and verifies such a file."""
    editable: ClassVar[str]
    """A pattern that ends where an instruction's literal does."""
    typed: ClassVar[str]
    """A line that is valid in any function."""
    broken: ClassVar[str]
    """A function with one fault."""

    arithmetic: ClassVar[str]
    loads: ClassVar[str]
    stores: ClassVar[str]
    samples: ClassVar[str]
    """Templates, one to a line. `|` parts the instructions of one that has several."""
    indent: ClassVar[str]
    branch_lines: ClassVar[int]
    loop_lines: ClassVar[int]
    end_lines: ClassVar[int]
    """How many lines each construct adds to its straight code."""

    def __init__(self, name: str, is_shader: bool, random: Random) -> None:
        self.name, self.is_shader, self.random = name, is_shader, random
        self.lines: list[str] = []
        self.blocks = count(1)
        self.block = 0

    @classmethod
    @abstractmethod
    def preamble(cls, functions: Sequence[Self]) -> list[str]: ...

    @abstractmethod
    def begin(self) -> None: ...

    @abstractmethod
    def branch(self, run: int) -> None: ...

    @abstractmethod
    def loop(self, depth: int, run: int) -> None: ...

    @abstractmethod
    def end(self) -> None: ...

    def function(self, shape: Shape) -> list[str]:
        room = shape.lines - self.end_lines
        nest = shape.depth * (self.loop_lines + shape.run)
        self.begin()
        while True:
            before = len(self.lines)
            if len(self.lines) + nest <= room:
                self.loop(shape.depth, shape.run)
            if len(self.lines) + self.branch_lines + shape.run <= room:
                self.branch(shape.run)
            if len(self.lines) == before:
                break
        self.straight(room - len(self.lines))
        self.end()
        return self.lines

    def straight(self, length: int) -> None:
        stop = len(self.lines) + length
        while len(self.lines) < stop:
            template = self.random.choice(self.random.choice(self.kinds()).strip().split("\n"))
            if len(self.lines) + template.count("|") < stop:
                self.write(*template.split("|"))

    def kinds(self) -> list[str]:
        return [*[self.arithmetic] * 7, self.loads, self.stores, *[self.samples] * self.is_shader]

    def write(self, *templates: str) -> None:
        for template in templates:
            self.lines.append(self.indent + template.strip().format_map(self))

    def __getitem__(self, name: str) -> object:
        return getattr(self, name)()

    def literal(self) -> int:
        return self.random.randrange(65, 1 << 20)

    def small(self) -> int:
        return self.random.randrange(1, 32)

    def offset(self) -> int:
        return 4 * self.random.randrange(1000)


class SsaWriter(Writer):
    """Operands are recent values of the right kind that dominate their use."""

    def __init__(self, name: str, is_shader: bool, random: Random) -> None:
        super().__init__(name, is_shader, random)
        self.values: dict[str, list[str]] = {}
        self.numbers = count(random.randrange(400))
        self._defined: list[tuple[str, str]] = []

    def write(self, *templates: str) -> None:
        for template in templates:
            super().write(template)
            while self._defined:
                self.offer(*self._defined.pop())

    def define(self, kind: str, name: str) -> str:
        """It can be used from the next line on."""
        self._defined.append((kind, name))
        return name

    def offer(self, kind: str, name: str) -> None:
        self.values = self.values | {kind: [*self.values.get(kind, ())[-5:], name]}

    def use(self, kind: str) -> str:
        return self.random.choice(self.values[kind])

    def last(self, kind: str) -> str:
        return self.values[kind][-1]
