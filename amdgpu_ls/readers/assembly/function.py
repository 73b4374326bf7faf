"""Builds a machine function from its lines of assembly, with blocks at labels and after branches."""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from amdgpu_ls.blocks import Block
from amdgpu_ls.isa.opcodes import OperandType, opcode
from amdgpu_ls.isa.registers import register
from amdgpu_ls.isa.target import Target
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.emitted import unknown
from amdgpu_ls.machine.function import MachineBlock, MachineFunction, falls_through
from amdgpu_ls.machine.function_info import FunctionInfo, info_of_kernel
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.readers.assembly.decoding import decode_values
from amdgpu_ls.readers.assembly.program_info import read_program_info
from amdgpu_ls.readers.assembly.source_map import AsmSource
from amdgpu_ls.readers.assembly.vgpr_banks import mode_after, with_high_bits
from amdgpu_ls.syntax.asm.expressions import NAME
from amdgpu_ls.syntax.asm.instruction import AsmInstruction
from amdgpu_ls.syntax.asm.values import Symbol, Value
from amdgpu_ls.syntax.problem import Unreadable
from amdgpu_ls.text.problem import Problem
from amdgpu_ls.text.span import Span

_RETURN_ADDRESS = "sgpr30_sgpr31"
_LONG_BRANCH_LINES = 8
_BANKS_LOST = "`s_set_vgpr_msb` is not followed across a branch, so it is not known which VGPRs are meant"


@dataclass(eq=False, repr=False, kw_only=True)
class AsmFunction(MachineFunction):
    """Its spans count the lines of the file, all of which are in `lines`."""

    labels: Mapping[str, Span]
    config: Mapping[int, int] = field(default_factory=dict)
    """The hardware registers that `.AMDGPU.config` sets for it."""

    @cached_property
    def info(self) -> FunctionInfo:
        if self.kernel:
            return info_of_kernel(self.kernel, self.target)
        end = self.instructions[-1].line if self.instructions else self.span.line
        return read_program_info(self.config, self.lines, end, self.target)


class CodeLine(NamedTuple):
    line: int
    column: int
    text: str
    reading: AsmInstruction | Unreadable


class PlacedLabel(NamedTuple):
    name: str
    span: Span
    position: int
    """Of the code line that follows it."""


class Body(NamedTuple):
    name: str
    span: Span
    code: list[CodeLine]
    labels: list[PlacedLabel]


def build_function(
    body: Body, lines: tuple[str, ...], addresses: Mapping[int, int], target: Target
) -> AsmFunction:
    labels = {each.name: each.span for each in body.labels}
    function = AsmFunction(body.name, body.span, lines, [], [], target=target, labels=labels)
    destinations = _Destinations(body, addresses).by_position
    # Of several labels the first names the block, but those for debuggers and for offsets come last.
    ranked = sorted(body.labels, key=lambda each: each.name.startswith(".L") and "BB" not in each.name)
    names = {each.position: each for each in reversed(ranked)}
    blocks: dict[int, MachineBlock] = {}
    for start in _block_starts(body.code, destinations):
        label = names.get(start)
        span = label.span if label else _span_of(body.code[start]) if body.code[start:] else body.span
        is_unique = label and not label.name.isdigit()
        blocks[start] = Block(label.name if label and is_unique else f"bb.{len(blocks)}", len(blocks), span)
    function.blocks = list(blocks.values())
    _fill(function, body.code, blocks, destinations)
    for block, following in zip(function.blocks, function.blocks[1:], strict=False):
        if falls_through(block):
            block.link_to(following)
    function.opaque_blocks = frozenset(block for block in function.blocks if block.has_parse_error)
    return function


def _fill(
    function: AsmFunction,
    code: Sequence[CodeLine],
    blocks: Mapping[int, MachineBlock],
    destinations: Mapping[int, int | None],
) -> None:
    known: dict[AsmInstruction, DecodedInstr] = {}
    block, target, high_bits = blocks[0], function.target, 0
    has_banks = target.has("1024-addressable-vgprs")
    crossings = {*destinations, *destinations.values()}
    for position, (line, column, text, reading) in enumerate(code):
        block = blocks.get(position, block)
        if high_bits and position in crossings:
            _complain(function, block, _span_of(code[position]), _BANKS_LOST)
        if isinstance(reading, Unreadable):
            _complain(
                function,
                block,
                Span.on_line(line, column + reading.start, column + reading.end),
                reading.message,
            )
            block.append(MachineInstr(unknown(target), AsmSource(column, text, None), line))
            continue
        if position in destinations:
            successor = blocks.get(-1 if (to := destinations[position]) is None else to)
            decoded = decode_values(reading.opcode, _leading_to(reading, successor), target)
            if successor:
                block.link_to(successor)
            else:
                _complain(
                    function,
                    block,
                    _span_of(code[position]),
                    "this does not branch to a line of this function",
                )
        elif high_bits:
            decoded = decode_values(
                reading.opcode, with_high_bits(reading.opcode, reading.operands, high_bits), target
            )
        else:
            decoded = known.get(reading) or known.setdefault(reading, _decoded(reading, target))
        if has_banks:
            high_bits = mode_after(decoded, high_bits)
        block.append(MachineInstr(decoded, AsmSource(column, text, reading), line))


def _complain(function: AsmFunction, block: MachineBlock, span: Span, message: str) -> None:
    function.problems.append(Problem(span, message))
    block.has_parse_error = True


def _decoded(reading: AsmInstruction, target: Target) -> DecodedInstr:
    meant = reading.opcode
    if meant.name == "S_SETPC_B64" and reading.operands[0] is register(_RETURN_ADDRESS):
        meant = opcode("S_SETPC_B64_return") or meant
    return decode_values(meant, reading.operands, target)


def _leading_to(branch: AsmInstruction, block: MachineBlock | None) -> tuple[Value, ...]:
    """A block has one name, however many labels and offsets lead to it."""
    return tuple(
        Symbol(block.name, block.name) if block and slot.accepts is OperandType.BLOCK else value
        for slot, value in zip(branch.opcode.operands, branch.operands, strict=True)
    )


def _span_of(code: CodeLine) -> Span:
    return Span.on_line(code.line, code.column, code.column + len(code.text))


def ends_flow(reading: AsmInstruction | Unreadable) -> bool:
    return isinstance(reading, AsmInstruction) and reading.opcode.is_barrier


def _block_starts(code: Sequence[CodeLine], destinations: Mapping[int, int | None]) -> list[int]:
    """As in MIR, a conditional branch and the branch after it end one block."""
    starts = {0, *(each for each in destinations.values() if each is not None)}
    for position, each in enumerate(code[:-1]):
        reading = each.reading
        if type(reading) is AsmInstruction and reading.opcode.is_terminator:
            following = code[position + 1].reading
            if ends_flow(reading) or not (
                isinstance(following, AsmInstruction) and following.opcode.is_branch
            ):
                starts.add(position + 1)
    return sorted(starts)


class _Destinations:
    """For the position of each branch, the position that it leads to. None if that is not in the function."""

    def __init__(self, body: Body, addresses: Mapping[int, int]) -> None:
        self._code, self._addresses = body.code, addresses
        self._at_address = {addresses[e.line]: n for n, e in enumerate(body.code) if e.line in addresses}
        self._labels: dict[str, list[int]] = {}
        for label in body.labels:
            self._labels.setdefault(label.name, []).append(label.position)
        self.by_position: dict[int, int | None] = {}
        for position, (_, _, _, reading) in enumerate(body.code):
            if type(reading) is not AsmInstruction:
                continue
            if reading.opcode.is_indirect_branch:
                if (far := self._long_branch(position)) is not None:
                    self.by_position[position] = far
            elif reading.opcode.is_branch:
                self.by_position[position] = self._of(position, reading.operand("simm16"))

    def _of(self, position: int, value: Value) -> int | None:
        if value == 0:
            return position + 1
        if isinstance(value, int):  # in words, from the end of the branch
            address = self._addresses.get(self._code[position].line)
            return None if address is None else self._at_address.get(address + 4 + 4 * value)
        if not isinstance(value, Symbol) or value.offset:
            return None
        if value.name[:-1].isdigit() and value.name not in self._labels:
            places = self._labels.get(value.name[:-1], [])
            after = bisect_right(places, position)
            nearest = places[after : after + 1] if value.name[-1] == "f" else places[:after][-1:]
        else:
            nearest = self._labels.get(value.name, [])
        return nearest[0] if nearest else None

    def _long_branch(self, position: int) -> int | None:
        """LLVM adds `(.LBB0_2-.Lpost_getpc0)` to the program counter, just above the jump."""
        for _, _, _, reading in self._code[max(0, position - _LONG_BRANCH_LINES) : position + 1][::-1]:
            if reading is not self._code[position].reading and ends_flow(reading):
                break
            for value in reading.operands if isinstance(reading, AsmInstruction) else ():
                found = (
                    re.match(rf"\W*?({NAME})\s*-\s*{NAME}", value.text) if isinstance(value, Symbol) else None
                )
                if found and found[1] in self._labels:
                    return self._labels[found[1]][0]
        return None
