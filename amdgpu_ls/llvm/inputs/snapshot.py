"""A file at one moment, which another thread can read while the editor goes on typing."""

import re
from bisect import bisect_right
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import NamedTuple

from amdgpu_ls.memo import analysis
from amdgpu_ls.model.module import Module
from amdgpu_ls.syntax.filecheck import runs_filecheck
from amdgpu_ls.syntax.names import GLOBAL_NAME, IR_NAME, unquoted
from amdgpu_ls.syntax.run_lines import read_script
from amdgpu_ls.syntax.section import Kind, Language, Section
from amdgpu_ls.syntax.source import Source

# These name a place inside another function, so that function's body has to stay.
_REACHES_INSIDE = re.compile(rf"(?:blockaddress\s*\(|localrecover\(ptr)\s*@({IR_NAME})")
DISCARDABLE = re.compile(r"\s*define\s+(internal|private|linkonce_odr|linkonce)\b")
_LDS_VARIABLE = re.compile(
    rf"^\s*@({IR_NAME})\s*=[^\n=]*?addrspace\(3\)\s+(?:\w+\s+)?(?:global|constant)\b", re.M
)
_RELOCATED = re.compile(r"(?<![\w.$])([\w.$]+)@(?:rel|gotpcrel|abs)")
_BRACKET = re.compile(r'"[^"]*"|[(){}]')


class Part(NamedTuple):
    """A section and the line that it started on. A section's text never changes, but its `start` does."""

    section: Section
    start: int

    def file_line(self, code_line: int) -> int:
        rows = self.section.code.rows
        return self.start + (rows[code_line] if rows else 0)

    def code_by_line(self) -> dict[int, str]:
        """By the line of the file."""
        code = self.section.code
        return {self.start + row: line for row, line in zip(code.rows, code.lines, strict=True)}


class Mentions(NamedTuple):
    names: frozenset[str]
    """The globals that some code names."""
    bodies: frozenset[str]
    """The functions among them whose blocks it refers to."""


class Snapshot:
    """Taking one is cheap. A *function* here is all sections of one name: in MIR, the IR and the document."""

    def __init__(self, source: Source) -> None:
        self.language: Language = source.language
        self._sections = tuple(source.sections)
        self._starts = [section.start for section in self._sections]

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        return tuple(map(Part, self._sections, self._starts))

    @cached_property
    def functions(self) -> dict[str, list[Part]]:
        """In the order in which LLVM finishes reading them."""
        found: dict[str, list[Part]] = {}
        for part in self.parts:
            if part.section.is_function:
                found[part.section.name] = [*found.pop(part.section.name, ()), part]
        return found

    @property
    def last_sections(self) -> dict[str, Section]:
        """Of each function: its machine code, where it has some."""
        return {name: parts[-1].section for name, parts in self.functions.items()}

    @cached_property
    def module_parts(self) -> list[Part]:
        """The code outside functions."""
        return [part for part in self.parts if not part.section.is_function and part.section.code.lines]

    @cached_property
    def module(self) -> Module:
        return Module(self._sections)

    @cached_property
    def is_filecheck_test(self) -> bool:
        return runs_filecheck(read_script(self._sections))

    @property
    def line_count(self) -> int:
        return self._starts[-1] + len(self._sections[-1].lines)

    def part_at(self, line: int) -> Part:
        index = max(bisect_right(self._starts, line) - 1, 0)
        return Part(self._sections[index], self._starts[index])

    def callees(self, name: str) -> set[str]:
        """The other functions of this file that a function names."""
        named = (other for part in self.functions[name] for other in mentions(part.section).names)
        return {other for other in named if other in self.functions and other != name}

    @cached_property
    def module_key(self) -> Hashable:
        """Equal as long as all that LLVM sees outside functions is the same, comments and positions aside."""
        named = {name for part in self.module_parts for name in mentions(part.section).names}
        code = tuple(_fingerprint(part.section) for part in self.module_parts)
        return hash((self.language, code, self._outlines(named & self.functions.keys())))

    def key(self, name: str, whole: set[str]) -> Hashable:
        """The same for a function, in an excerpt that has the bodies of `whole`."""
        bodies = {other for part in self.functions[name] for other in mentions(part.section).bodies}
        whole = whole | bodies & self.functions.keys()
        code = frozenset((each, *(_fingerprint(p.section) for p in self.functions[each])) for each in whole)
        return name, self.module_key, code, self._outlines(self.callees(name))

    def reachable(self, names: set[str]) -> set[str]:
        """The functions, and all that they call, however indirectly."""
        return _closure(names, self.callees)

    def compiled_with(self, names: set[str]) -> set[str]:
        """The functions, and all that shape their code.

        Those are their callees; the callers of one that is private to the module, since LLVM then knows them
        all; and the kernels that reach a user of LDS, since they decide where its variables lie.
        """
        private = {name for name in names if self.is_discardable(name)}
        shaped = private.union(filter(self._uses_lds, self.reachable(names)))
        return self.reachable(self.reaching(shaped) | names)

    def reaching(self, names: set[str]) -> set[str]:
        """The functions, and all that call them, however indirectly."""
        return _closure(names, lambda name: self._callers.get(name, set()))

    def is_discardable(self, name: str) -> bool:
        """llc makes no code for it unless something uses it."""
        return any(DISCARDABLE.match(header(part.section)) for part in self.functions[name])

    def _uses_lds(self, name: str) -> bool:
        sections = (part.section for part in self.functions[name])
        return any(not self._lds_variables.isdisjoint(mentions(section).names) for section in sections)

    @cached_property
    def _callers(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for name in self.functions:
            for callee in self.callees(name):
                found.setdefault(callee, set()).add(name)
        return found

    @cached_property
    def _lds_variables(self) -> frozenset[str]:
        return frozenset(name for part in self.module_parts for name in _lds_variables_in(part.section))

    def _outlines(self, names: set[str]) -> Hashable:
        sections = (part.section for name in names for part in self.functions[name])
        return frozenset((section.name, header(section)) for section in sections)


def _closure(names: set[str], neighbours: Callable[[str], set[str]]) -> set[str]:
    found, pending = set(names), list(names)
    while pending:
        new = neighbours(pending.pop()) - found
        found |= new
        pending += new
    return found


@analysis
def _lds_variables_in(section: Section) -> list[str]:
    return [unquoted(name) for name in _LDS_VARIABLE.findall("\n".join(section.code.lines))]


@analysis
def mentions(section: Section) -> Mentions:
    code = "\n".join(section.code.lines)
    if section.kind is Kind.ASM_FUNCTION:
        return Mentions(frozenset(_RELOCATED.findall(code)), frozenset())
    return mentions_in(code)


def mentions_in(code: str) -> Mentions:
    names = frozenset(map(unquoted, set(GLOBAL_NAME.findall(code))))
    reaches_inside = "blockaddress" in code or "localrecover" in code
    return Mentions(names, frozenset(map(unquoted, _REACHES_INSIDE.findall(code) if reaches_inside else ())))


@analysis
def header(section: Section) -> str:
    """An IR function's code up to the brace that opens its body. Empty for a machine function."""
    lines = section.code.lines
    if section.kind is not Kind.IR_FUNCTION or not lines:
        return ""
    if lines[0].endswith("{"):
        return lines[0][:-1]
    code = "\n".join(lines)
    end, depth = len(lines[0]), 0
    for mark in _BRACKET.finditer(code):  # types have braces too, but the body's come last
        if mark[0] == "{" and depth == 0:
            end = mark.start()
        depth += (mark[0] in "({") - (mark[0] in ")}")
    return code[:end]


@analysis
def _fingerprint(section: Section) -> int:
    return hash(section.meaning)
