"""Marks each instruction with its line, in a form that LLVM's verifiers print back.

Tags change what passes do, so they serve diagnostics only.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from amdgpu_ls.llvm.inputs.excerpt import Excerpt
from amdgpu_ls.model.ir.reader import read_ir_function
from amdgpu_ls.syntax.section import Kind

TAG = re.compile(r"(?:, !|,? pre-instr-symbol <mcsymbol )amdgpu_ls_line(\d+)(?: !\d+|>)")

_BODY = re.compile(r"body\s*:")
_MACHINE_INSTRUCTION = re.compile(r"\s+(?!bb\.|successors\s*:|liveins\s*:|\}|.*CFI_INSTRUCTION)")
_OWN_SYMBOL = re.compile(r"pre-instr-symbol\s*<mcsymbol [^>]*>")
# What may follow the tag's place. Strings and comments are matched only to be skipped.
_AFTER_OPERANDS = re.compile(
    r""""[^"]*" | /\*.*?\*/ | !\{[^}]*\}
        | (?P<after> (?:,|(?<!\s))\s*+(?: :: | [{}] | $ | (?<![-\w.%$@&])(?:post-instr-symbol
        | heap-alloc-marker | pcsections | mmra | cfi-type | debug-instr-number | debug-location)\s ) )""",
    re.VERBOSE,
)
_ENDS_WITH_OPCODE = re.compile(r"(?:[^=]*=)?\s*(?:[a-z-]+\s+)*[A-Za-z_]\w*")


def tagged(excerpt: Excerpt, names: Iterable[str]) -> Excerpt:
    changed: dict[int, str] = {}
    for name in names:
        for part in excerpt.snapshot.functions[name]:
            numbers = list(part.code_by_line())
            lines = [excerpt.lines.get(number, "") for number in numbers]
            tag = _tag_ir if part.section.kind is Kind.IR_FUNCTION else _tag_mir
            changed.update(tag(lines, numbers))
    return excerpt.with_lines(changed)


def _tag_ir(lines: list[str], numbers: Sequence[int]) -> Iterator[tuple[int, str]]:
    """The metadata's *kind* holds the line: LLVM renumbers nodes, but prints kinds as they are."""
    for instruction in reversed(read_ir_function(tuple(lines)).instructions):
        first, _, last, end = instruction.span
        lines[last] = f"{lines[last][:end]}, !amdgpu_ls_line{numbers[first]} !{{}}{lines[last][end:]}"
        yield numbers[last], lines[last]


def _tag_mir(lines: list[str], numbers: Sequence[int]) -> Iterator[tuple[int, str]]:
    in_body = False
    for number, line in zip(numbers, lines, strict=True):
        if not line[:1].isspace():
            in_body = bool(_BODY.match(line))
        elif in_body and _MACHINE_INSTRUCTION.match(" " + line.lstrip()):
            yield number, _with_symbol(line, f"pre-instr-symbol <mcsymbol amdgpu_ls_line{number}>")


def _with_symbol(line: str, symbol: str) -> str:
    if _OWN_SYMBOL.search(line):
        return _OWN_SYMBOL.sub(symbol, line, 1)
    start = next(found.start() for found in _AFTER_OPERANDS.finditer(line) if found["after"] is not None)
    operands, rest = line[:start], line[start:].lstrip(", \t")
    before = " " if _ENDS_WITH_OPCODE.fullmatch(operands) else ", "
    after = ", " if rest[:1].isalpha() else " "
    return f"{operands}{before}{symbol}{after}{rest}"
