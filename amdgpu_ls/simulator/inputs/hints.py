"""What a function's own text suggests of the inputs that matter to it."""

import re
from typing import NamedTuple

from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.ir.instruction import ValueKind
from amdgpu_ls.simulator.inputs.numbers import BF16, F16, F32, F64, Constants, Format, float_bits
from amdgpu_ls.simulator.program import Program

_MOST_CONSTANTS = 48
_FORMATS = {
    F16: r"\bhalf\b|_[fF]16",
    BF16: r"\bbfloat\b|_(?:bf|BF)16",
    F32: r"\bfloat\b|_[fF]32",
    F64: r"\bdouble\b|_[fF]64",
    Format(32): "",
    Format(8): r"\bi8\b|BYTE|byte|_[iuIU]8",
    Format(16): r"\bi16\b|_[iuIU]16",
    Format(64): r"\bi64\b|_[iuIU]64",
}
_ALIASING = re.compile(r"!(?:tbaa|noalias|alias\.scope|amdgpu\.noclobber)|invariant|noclobber")
_LITERAL = re.compile(
    r"(?<![\w.])(?:0x([0-9A-F]{16})|0x[HR]([0-9A-F]{4})|(-?\d+\.\d+e[-+]\d+|-?\d+\.\d+)|(-?\d{1,40}))\b(?! x)"
)


class Hints(NamedTuple):
    constants: Constants
    formats: list[Format]
    """Those in which it may read memory, or registers that have no type."""
    uses_buffers: bool
    tests_pointers: bool
    """A null pointer may take another path."""
    rules_out_aliasing: bool
    """Its metadata promises that some accesses do not overlap."""
    has_loops: bool


@analysis
def hints_of(program: Program) -> Hints:
    text = "\n".join(program.context.function.lines[_lines(program)])
    blocks = program.context.function.blocks
    formats = [format for format, pattern in _FORMATS.items() if re.search(pattern, text)]
    return Hints(
        _constants(program),
        formats,
        uses_buffers="buffer" in text or "BUFFER" in text,
        tests_pointers=" null" in text or "addrspacecast" in text,
        rules_out_aliasing=bool(_ALIASING.search(text)),
        has_loops=any(after.index <= block.index for block in blocks for after in block.successors),
    )


def _lines(program: Program) -> slice:
    """A function in assembly has its whole file's."""
    code = program.context.function.instructions
    return slice(code[0].line, code[-1].span.end_line + 1) if code else slice(0)


def _constants(program: Program) -> Constants:
    function = program.context.function
    if isinstance(function, MachineFunction):
        values = (each.value for each in function.operands if not each.registers)
        return Constants(_fewer([each for each in values if each is not None]))
    texts = {
        operand.text: None
        for instruction in function.instructions
        for operand in instruction.operands
        if operand.kind is ValueKind.CONSTANT
    }
    integers, doubles = [], []
    for double, short, decimal, whole in _LITERAL.findall(" , ".join(texts)):
        if double or decimal:
            doubles += float_bits([float(decimal)], F64) if decimal else [int(double, 16)]
        else:
            integers.append(int(short, 16) if short else int(whole))
    return Constants(_fewer(integers), tuple(doubles[:_MOST_CONSTANTS]))


def _fewer(values: list[int]) -> tuple[int, ...]:
    distinct = tuple(dict.fromkeys(values))
    return distinct[:: len(distinct) // _MOST_CONSTANTS + 1]
