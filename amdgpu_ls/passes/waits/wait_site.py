"""Putting waits at a place in a block, merged with those that already stand there."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile
from typing import Self

from amdgpu_ls.isa import families
from amdgpu_ls.isa.target import Target
from amdgpu_ls.isa.waits import (
    Wait,
    encode_wait,
    is_soft_wait,
    is_wait,
    merge_waits,
    symbolic_wait,
    wait_limits,
)
from amdgpu_ls.machine.function import MachineBlock, MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import OperandKind
from amdgpu_ls.machine.padding import waits_for
from amdgpu_ls.machine.waits import wait_of
from amdgpu_ls.passes.assembly_syntax import wait_operand
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.passes.waits.printing import as_mir
from amdgpu_ls.readers.assembly.function import AsmFunction
from amdgpu_ls.text.span import Located, Span


@dataclass
class _Host:
    """A wait instruction that will stand at the site, and can take on more."""

    instruction: MachineInstr
    wait: Wait | None
    arrives: bool = False
    is_copy: bool = False
    operand: str | None = None
    """Its new counts, once they have changed."""


class WaitSite:
    """Collect with `take`, `copy` and `require`, then `write` once. Operands keep their spelling."""

    def __init__(
        self,
        function: MachineFunction,
        target: Target,
        anchor: Located,
        after: bool,
        neighbours: Iterable[MachineInstr],
    ) -> None:
        self._function, self._target, self._anchor, self._after = function, target, anchor, after
        self._hosts = [_Host(each, wait_of(each, target)) for each in neighbours]
        self._merged: list[MachineInstr] = []
        self._new: Wait = {}

    @classmethod
    def above(cls, function: MachineFunction, target: Target, instruction: MachineInstr) -> Self:
        """Directly above the instruction, inside its bundle if it has one."""
        return cls(function, target, instruction, False, waits_above(instruction))

    @classmethod
    def at_top(cls, function: MachineFunction, target: Target, block: MachineBlock) -> Self:
        """Below the block's phis, and above all else."""
        phis = list(takewhile(lambda instruction: instruction.is_phi, block.instructions))
        if rest := block.instructions[len(phis) :]:
            return cls(function, target, rest[0], False, _leading_waits(rest))
        return cls(
            function,
            target,
            function.line_span(phis[-1].line) if phis else function.header_end(block),
            True,
            (),
        )

    def take(self, instruction: MachineInstr) -> None:
        """Move a wait here, with its comment, or fold it into one that is here."""
        if self._fold(instruction):
            self._merged.append(instruction)
        else:
            self._hosts.append(_Host(instruction, wait_of(instruction, self._target), arrives=True))

    def copy(self, instruction: MachineInstr) -> None:
        """The same, but the wait also stays where it is, or goes to another site."""
        if not self._fold(instruction):
            wait = wait_of(instruction, self._target)
            self._hosts.append(_Host(instruction, wait, arrives=True, is_copy=True))

    def require(self, wait: Wait) -> None:
        """Tighten the waits that are here, and add instructions for the rest. Needs a known processor."""
        for counter, count in wait.items():
            waiting_first = sorted(self._hosts, key=lambda host: counter not in (host.wait or ()))
            if not any(self._tighten(host, {counter: count}, is_soft=False) for host in waiting_first):
                self._new = merge_waits(self._new, {counter: count})

    def write(self, rewrite: Rewrite) -> None:
        insert = rewrite.insert_after if self._after else rewrite.insert_before
        for instruction in self._merged:
            rewrite.delete(instruction)
        for host in self._hosts:
            if host.is_copy:
                insert(self._anchor, self._text_of(host))
                continue
            if host.operand is not None:
                rewrite.replace(_counts_span(host.instruction), host.operand)
            if host.arrives:
                rewrite.move(host.instruction, self._anchor, after=self._after)
        insert(self._anchor, *as_mir(waits_for(self._new, self._target)))

    def _fold(self, instruction: MachineInstr) -> bool:
        wait, is_soft = wait_of(instruction, self._target), is_soft_wait(instruction.name)
        return wait is not None and any(self._tighten(host, wait, is_soft) for host in self._hosts)

    def _tighten(self, host: _Host, wait: Wait, is_soft: bool) -> bool:
        name = host.instruction.name
        # llc may delete a soft wait, so it cannot stand for a hard one.
        if host.wait is None or (is_soft_wait(name) and not is_soft):
            return False
        if not wait.keys() <= wait_limits(name, self._target).keys():
            return False
        merged = merge_waits(host.wait, wait)
        if merged != dict(host.wait):
            is_symbolic = host.instruction.explicit[-1].kind is OperandKind.SYMBOLIC
            operand = (symbolic_wait if is_symbolic else encode_wait)(name, merged, self._target)
            if operand is None:
                return False
            is_assembly = isinstance(self._function, AsmFunction)
            host.wait = merged
            host.operand = wait_operand(name, merged, self._target) if is_assembly else str(operand)
        return True

    def _text_of(self, host: _Host) -> str:
        whole, line = host.instruction.span, self._function.lines[host.instruction.line]
        if host.operand is None:
            return line[whole.column : whole.end_column]
        counts = _counts_span(host.instruction)
        return line[whole.column : counts.column] + host.operand + line[counts.end_column : whole.end_column]


def waits_above(instruction: MachineInstr) -> list[MachineInstr]:
    """Those that stand directly above it, nearest first."""
    return _leading_waits(instruction.block.instructions[i] for i in range(instruction.index - 1, -1, -1))


def _leading_waits(instructions: Iterable[MachineInstr]) -> list[MachineInstr]:
    return [each for each in takewhile(_is_transparent, instructions) if is_wait(each.name)]


def _is_transparent(instruction: MachineInstr) -> bool:
    """Whether a wait means the same on either side of it."""
    is_meta = instruction.opcode.is_meta and not instruction.opcode.is_terminator
    is_padding = instruction.name in families.DELAY or instruction.name in families.NOP
    return is_meta or is_padding or is_wait(instruction.name) or instruction.decoded.is_bundle_header


def _counts_span(instruction: MachineInstr) -> Span:
    return instruction.operand_span(len(instruction.explicit) - 1)
