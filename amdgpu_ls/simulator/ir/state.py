"""The state of the waves that run IR."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from amdgpu_ls.isa.semantics.bits import Flags, in_any_lane
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.simulator.ir.code import Code
from amdgpu_ls.simulator.ir.evaluation import evaluate
from amdgpu_ls.simulator.launch import Launch
from amdgpu_ls.simulator.run import Run, UnsupportedError, Watcher
from amdgpu_ls.simulator.values import Value, chosen

Position = tuple[int, int]
"""A place in `Cycles`, and a step of that block."""


class Values(dict[str, Value]):
    """By their keys. A constant is entered when it is first read."""

    def __init__(self, run: Run, code: Code) -> None:
        self._run, self._code = run, code

    def __missing__(self, key: str) -> Value:
        if (value := self._code.literals.get(key)) is None:
            if key not in self._code.expressions:
                raise UnsupportedError(f"`%{key}` is read before it is defined")
            value = evaluate(self._run, self._code.program, self._code.expressions[key])
        self[key] = value
        return value


class Frame:
    """One call of a function."""

    def __init__(self, run: Run, code: Code, lanes: Flags, caller: "Frame | None") -> None:
        self.code, self.caller = code, caller
        self.depth: int = caller.depth + 1 if caller else 0
        self.values = Values(run, code)
        self.lanes = lanes
        """Those that made the call."""
        self.pending: dict[Position, Flags] = {(0, 0): lanes}
        """Where the lanes are that are not running."""
        self.result: Value | None = None
        self.initialiser: IrInstruction | None = None
        """The call that chose the lanes with which the function began."""


class IrRun(Run):
    frame: Frame

    def __init__(self, launch: Launch, *, is_source: bool, watcher: Watcher | None = None) -> None:
        super().__init__(launch, is_source=is_source, watcher=watcher)
        self.remaining: Flags = launch.lanes
        """The lanes that have not ended. A wave ends with its last one."""
        self.is_unsettled: Flags = np.zeros(len(launch.trial), bool)
        """The waves that are in an irreducible cycle, and whose lanes have parted in it."""
        self.run_only(launch.lanes)

    def run_only(self, lanes: Flags) -> None:
        self.exec = lanes
        self.running = in_any_lane(lanes)
        self._keeps: Flags | bool | None = None

    def end(self, lanes: Flags) -> None:
        """They run nothing more, as after a kill."""
        self.remaining = self.remaining & ~lanes
        self.is_alive = self.is_alive & self.remaining.any(axis=1)
        self.run_only(self.exec & ~lanes)

    turn_off = end

    @contextmanager
    def lanes_on(self, lanes: Flags) -> Iterator[None]:
        usual = self.exec
        self.run_only(lanes)
        yield
        self.run_only(usual & self.remaining)

    def result_of(self, instruction: IrInstruction) -> Value:
        """For a watcher, of the instruction that has just run."""
        return self.frame.values.get(instruction.name, ())

    def set_result(self, instruction: IrInstruction, value: Value) -> None:
        self.frame.values[instruction.name] = self.merged(value, self.result_of(instruction))

    def merged(self, new: Value, old: Value | None) -> Value:
        """`new` in the lanes that are on. What is the same in all lanes stays so while no wave is split."""
        if old is None or old is new:
            return new
        if self._keeps is None:
            others = self.frame.lanes & self.remaining & self.is_alive[:, None] & ~self.exec
            is_split = (others.any(axis=1) & self.running).any()
            self._keeps = self.exec if is_split else self.running[:, None] if others.any() else False
        if isinstance(self._keeps, bool):
            return new
        return [chosen(self._keeps, *pair) for pair in zip(new, old, strict=True)]
