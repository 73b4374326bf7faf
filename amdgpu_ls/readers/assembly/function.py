"""Builds a machine function from its lines of assembly, with blocks at labels and after branches."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from amdgpu_ls.blocks import Block
from amdgpu_ls.isa.opcodes import OperandType, opcode
from amdgpu_ls.isa.registers import Bank, Register, register
from amdgpu_ls.isa.target import Target
from amdgpu_ls.machine.decoded import IS_GLOBAL, DecodedInstr
from amdgpu_ls.machine.emitted import unknown
from amdgpu_ls.machine.function import MachineBlock, MachineFunction, falls_through
from amdgpu_ls.machine.function_info import FunctionInfo, info_of_kernel
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.readers.assembly.body import Body, CodeLine, KnownLines, PlacedLabel
from amdgpu_ls.readers.assembly.branches import destinations_in
from amdgpu_ls.readers.assembly.decoding import decode_values
from amdgpu_ls.readers.assembly.program_info import read_program_info
from amdgpu_ls.readers.assembly.source_map import AsmSource
from amdgpu_ls.readers.assembly.vgpr_banks import bank_modes, with_high_bits
from amdgpu_ls.syntax.asm.expressions import NAME
from amdgpu_ls.syntax.asm.instruction import AsmInstruction
from amdgpu_ls.syntax.asm.scanner import Unexpanded
from amdgpu_ls.syntax.asm.surroundings import Surroundings
from amdgpu_ls.syntax.asm.values import Symbol, Value
from amdgpu_ls.syntax.nearest import nearest
from amdgpu_ls.syntax.problem import Unreadable
from amdgpu_ls.text.problem import Problem
from amdgpu_ls.text.span import Span
from amdgpu_ls.text.wording import did_you_mean

_RETURN_ADDRESS = "sgpr30_sgpr31"
_BANKS_LOST = "paths with different `s_set_vgpr_msb` meet, so it is not known which VGPRs are meant"


@dataclass(eq=False, repr=False, kw_only=True)
class AsmFunction(MachineFunction):
    labels: list[PlacedLabel]
    names_all_operands: bool = False
    gaps: list[Problem] = field(default_factory=list)
    """The lines that may well be right, but whose effect is not known."""
    known_lines: KnownLines = field(default_factory=dict)
    decoded_lines: dict[AsmInstruction, DecodedInstr] = field(default_factory=dict)
    """After an edit the next reading starts from these."""
    surroundings: Surroundings

    @cached_property
    def info(self) -> FunctionInfo:
        if self.kernel:
            return info_of_kernel(self.kernel, self.target)
        return read_program_info(self.surroundings, self.target)


def build_function(
    body: Body, lines: tuple[str, ...], target: Target, known: Mapping[AsmInstruction, DecodedInstr]
) -> AsmFunction:
    function = AsmFunction(
        body.name, body.span, lines, [], [], target=target, labels=body.labels, surroundings=body.surroundings
    )
    destinations = destinations_in(body)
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
    _fill(function, body, blocks, destinations, known)
    for block, following in zip(function.blocks, function.blocks[1:], strict=False):
        if falls_through(block):
            block.link_to(following)
    function.opaque_blocks = frozenset(block for block in function.blocks if block.has_parse_error)
    return function


def _fill(
    function: AsmFunction,
    body: Body,
    blocks: Mapping[int, MachineBlock],
    destinations: Mapping[int, int | None],
    earlier: Mapping[AsmInstruction, DecodedInstr],
) -> None:
    code, known = body.code, function.decoded_lines
    block, target = blocks[0], function.target
    modes = bank_modes(code, destinations) if target.has("1024-addressable-vgprs") else {}
    for position, (line, column, text, reading) in enumerate(code):
        block = blocks.get(position, block)
        high_bits = modes.get(position, 0)
        if high_bits is None and not block.has_parse_error and _names_vgpr(reading):
            function.gaps.append(Problem(_span_of(code[position]), _BANKS_LOST))
            block.has_parse_error = True
        if isinstance(reading, Unreadable):
            span = Span.on_line(line, column + reading.start, column + reading.end)
            listed = function.gaps if isinstance(reading, Unexpanded) else function.problems
            listed.append(Problem(span, reading.message))
            block.has_parse_error = True
            block.append(MachineInstr(unknown(target), AsmSource(column, text, None), line))
            continue
        if position in destinations:
            successor = blocks.get(-1 if (to := destinations[position]) is None else to)
            decoded = decode_values(reading.opcode, _leading_to(reading, successor), target)
            if successor:
                block.link_to(successor)
            else:
                _lead_nowhere(function, body, code[position])
                block.has_parse_error = True
        elif high_bits:
            decoded = decode_values(
                reading.opcode, with_high_bits(reading.opcode, reading.operands, high_bits), target
            )
        else:
            decoded = known[reading] = earlier.get(reading) or known.get(reading) or _decoded(reading, target)
        block.append(MachineInstr(decoded, AsmSource(column, text, reading), line))


def _names_vgpr(reading: AsmInstruction | Unreadable) -> bool:
    operands = reading.operands if isinstance(reading, AsmInstruction) else ()
    return any(isinstance(each, Register) and each.bank is Bank.VGPR for each in operands)


def _lead_nowhere(function: AsmFunction, body: Body, branch: CodeLine) -> None:
    name, span, around = branch.text.split()[-1], _span_of(branch), body.surroundings
    if re.fullmatch(NAME, name) and name not in around.labels_elsewhere and around.file.is_plain:
        meant = nearest(name, {label.name for label in body.labels})
        span = span._replace(column=span.end_column - len(name))
        function.problems.append(Problem(span, f"there is no label `{name[:80]}`{did_you_mean(meant)}"))
    else:
        function.gaps.append(Problem(span, "this does not branch to a line of this function"))


def _decoded(reading: AsmInstruction, target: Target) -> DecodedInstr:
    meant = reading.opcode
    if meant.name == "S_SETPC_B64" and reading.operands[0] is register(_RETURN_ADDRESS):
        meant = opcode("S_SETPC_B64_return") or meant
    # Before GFX9 there is no `global_load`, so nearly every flat access stands for one.
    is_global = meant.is_flat and target.processor and not target.has("flat-global-insts")
    return decode_values(meant, reading.operands, target, flags=(IS_GLOBAL,) if is_global else ())


def _leading_to(branch: AsmInstruction, block: MachineBlock | None) -> tuple[Value, ...]:
    """A block has one name, however many labels and offsets lead to it."""
    return tuple(
        Symbol(block.name, block.name) if block and slot.accepts is OperandType.BLOCK else value
        for slot, value in zip(branch.opcode.operands, branch.operands, strict=True)
    )


def _span_of(code: CodeLine) -> Span:
    return Span.on_line(code.line, code.column, code.column + len(code.text))


def _block_starts(code: Sequence[CodeLine], destinations: Mapping[int, int | None]) -> list[int]:
    """As in MIR, a conditional branch and the branch after it end one block.

    Lines that cannot be read have a block to themselves, so that they cost no others their checks.
    """
    starts = {0, *(position if to is None else to for position, to in destinations.items())}
    readings = [each.reading for each in code]
    for position, (above, reading) in enumerate(pairwise(readings), 1):
        if type(above) is not type(reading) and AsmInstruction in (type(above), type(reading)):
            starts.add(position)
        elif type(above) is AsmInstruction and above.opcode.is_terminator:
            assert isinstance(reading, AsmInstruction)
            if above.opcode.is_barrier or not reading.opcode.is_branch:
                starts.add(position)
    return sorted(starts)
