"""What llvm-objdump prints, which is assembly with addresses and a little prose."""

import re
from collections.abc import Sequence

from amdgpu_ls.syntax.asm.expressions import signed

HEADING = "Disassembly of section .text:"
HEADING_LINES = 20
_HEADING = re.compile(r"^(?:Disassembly of section |.*:\s++file format elf64-amdgpu)", re.MULTILINE)
_SYMBOL = re.compile(r"([\da-f]{8,16} )?<(.+)>:\s*")
_ADDRESS = re.compile(r"// ([\dA-F]{12,16}):")
_SECTION = re.compile(
    r"Disassembly of section (?P<data>\.(?:rodata|data|bss|note|dyn|gnu|hash|rel|comment|debug|\w+tab))?"
)
_PROSE = re.compile(r".*:\s++file format |\s*+\.\.\.\s*$|\s*+[\da-f]++:\s++R_AMDGPU_")


def is_listing(lines: Sequence[str]) -> bool:
    """An excerpt has no heading, but still has its addresses."""
    top = "\n".join(line[:1000] for line in lines[:HEADING_LINES])
    return bool(_HEADING.search(top) or _ADDRESS.search(top))


def address_on(line: str) -> int | None:
    found = _ADDRESS.search(line)
    return int(found[1], 16) if found else None


def branch_address(address: int, simm16: int) -> int:
    """Where the branch at `address` leads. It counts words from its own end."""
    return address + 4 + 4 * signed(simm16, 16)


def with_address(line: str, address: int) -> str:
    return f"{line} // {address:012X}:"


def as_assembly(line: str) -> str:
    """In the same columns."""
    if "//" in line:
        return line
    if symbol := _SYMBOL.fullmatch(line):
        return "" if symbol[2].endswith(".kd") else f'{" " * len(symbol[1] or "")}"{symbol[2]}":'
    if section := _SECTION.match(line):
        return ".data" if section["data"] else ".text"
    return "" if _PROSE.match(line) else line
