"""Where the functions of an assembly file start and end. Hand-written code seldom declares them."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from amdgpu_ls.isa.mnemonics import forms_anywhere
from amdgpu_ls.syntax.asm.lines import Statement
from amdgpu_ls.syntax.asm.listing import branch_address
from amdgpu_ls.syntax.asm.scanner import Scanner

FILLERS = ("s_nop", "s_code_end")


class Boundary(NamedTuple):
    line: int
    name: str | None
    """Of the function that starts there. None where one ends."""


def branch_destination(text: str) -> str | None:
    """As a branch writes it."""
    return text.split()[-1] if "branch" in text[:9].lower() and text[:2].lower() == "s_" else None


@lru_cache(maxsize=4096)
def ends_flow(mnemonic: str) -> bool:
    return mnemonic[:2] == "s_" and any(form.opcode.is_barrier for form in forms_anywhere(mnemonic))


def boundaries(
    statements: Sequence[Statement], declared: Collection[str], addresses: Mapping[int, int], scanner: Scanner
) -> Iterator[Boundary]:
    """A label starts a function if it is declared to, or if no code around it leads past it.

    The scanner follows the statements, to their end.
    """
    crossings = _Crossings(statements, addresses)
    name: str | None = None
    has_code = has_ended = False
    for statement in statements:
        for label in statement.labels if scanner.is_in_code else ():
            is_local = label.name.startswith(".L") or label.name.isdigit()
            if label.name in declared:
                starts = has_code or name not in declared  # else it is another name for the same one
            elif name is None:
                starts = not is_local or crossings.leads_to(label.name)
            else:
                is_apart = has_ended and name not in declared and not crossings.pass_over(statement.line)
                starts = is_apart and not is_local
            if starts:
                name, has_code, has_ended = label.name, False, False
                yield Boundary(statement.line, name)
                break
        text = statement.text
        if text[:1] == "." or ("=" in text and statement.directive):
            scanner.follow(statement)
            if text[:5] == ".size" and text[5:].partition(",")[0].strip().strip('"') == name:
                name = None
                yield Boundary(statement.line + 1, None)
        elif text and scanner.is_in_code:
            mnemonic = text.split(None, 1)[0].lower()
            if name is None and mnemonic != "s_code_end":
                name, has_ended = "", False
                yield Boundary(statement.line, name)
            has_code, has_ended = True, ends_flow(mnemonic) or (has_ended and mnemonic in FILLERS)


class _Crossings:
    """The stretches of lines between each branch and its destination."""

    def __init__(self, statements: Sequence[Statement], addresses: Mapping[int, int]) -> None:
        lines = {label.name: each.line for each in statements for label in each.labels}
        at_address = {address: line for line, address in addresses.items()}
        self._names: set[str] = set()
        stretches = []
        for each in statements:
            if not (name := branch_destination(each.text)):
                continue
            self._names.add(name)
            end = lines.get(name.strip('"'))
            if name.isdigit() and len(name) < 6 and each.line in addresses:
                end = at_address.get(branch_address(addresses[each.line], int(name)))
            if end is not None:
                stretches.append((min(each.line, end), max(each.line, end)))
        stretches.sort()
        self._starts = [start for start, _ in stretches]
        self._furthest = list(accumulate((end for _, end in stretches), max))

    def leads_to(self, label: str) -> bool:
        return label in self._names or f"{label}b" in self._names

    def pass_over(self, line: int) -> bool:
        above = bisect_left(self._starts, line)
        return above > 0 and self._furthest[above - 1] >= line
