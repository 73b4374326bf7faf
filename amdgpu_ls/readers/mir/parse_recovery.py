"""What a line of MIR that does not parse may do, so that the code around it can still be checked."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import chain

from amdgpu_ls.isa.registers import Bank, register
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.memo import analysis
from amdgpu_ls.readers.mir.function import MirFunction

# It starts with its results, and its opcode is plain arithmetic or not yet there.
_ARITHMETIC = re.compile(
    r"""\s*(?P<results>(?:(?:undef|dead|renamable|early-clobber)\ )*[$%][^=]*)
        (?:=\s*(?:$|V_(?!CMPX|INTERP)|COPY|G_|S_(?:MOV|ADD|SUB|MUL|N?AND|X?N?OR|NOT|[AL]SH|BF|CSEL)).*|$)""",
    re.VERBOSE,
)
_WAITS_FOR_NOTHING = re.compile(r"\s*S_(?:NOP|SLEEP)\b")
_RISKY = re.compile(r"EXEC|_term|[{}]|%bb|implicit-def[a-z -]*\$(?!scc)")
_REGISTER = re.compile(r"[$%][-\w]+")


def opaque_blocks(function: MirFunction) -> frozenset[MachineBlock]:
    """The damaged blocks, less those whose lost lines leave masks, exec, waits and branches as they are."""
    damaged = {block for block in function.blocks if block.has_parse_error}
    if not damaged:
        return frozenset()
    lost = list(_lost_lines(function))
    written = set(chain.from_iterable(map(_written_in, function.blocks)))
    harmless = {block for block, _ in lost if block.name}
    return frozenset(damaged - harmless | {block for block, text in lost if _may_matter(text, written)})


@analysis
def _written_in(block: MachineBlock) -> tuple[str, ...]:
    return tuple({key for each in block.instructions for result in each.defs for key, _ in result.registers})


def _lost_lines(function: MirFunction) -> Iterator[tuple[MachineBlock, str]]:
    starts = [block.span.line for block in function.blocks]
    for line in function.unread_lines:
        yield function.blocks[max(bisect_right(starts, line) - 1, 0)], function.lines[line]


def _may_matter(text: str, written: set[str]) -> bool:
    if _RISKY.search(text):
        return True
    if found := _ARITHMETIC.fullmatch(text):
        return any(_may_replace_mask(name, written) for name in _REGISTER.findall(found["results"]))
    return not _WAITS_FOR_NOTHING.match(text)


def _may_replace_mask(name: str, written: set[str]) -> bool:
    """A register that nothing else writes is simply unknown without the line."""
    if name[0] == "%":
        return name in written
    known = register(name[1:])
    if known and known.bank in (Bank.VGPR, Bank.AGPR):
        return False
    halves = [f"${part}{half}" for part in name[1:].split("_") for half in ("", "_lo", "_hi")]
    return name.startswith("$exec") or not written.isdisjoint(halves)
