"""Cuts a file down to some of its functions, with every line where it was."""

import json
import re
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, replace

from amdgpu_ls.llvm.inputs.snapshot import DISCARDABLE, Part, Snapshot, header, mentions, mentions_in
from amdgpu_ls.syntax.section import Kind, Language
from amdgpu_ls.syntax.source import Source

_NODE_NUMBER = re.compile(r"!(\d+)\s*=")


@dataclass(frozen=True)
class Excerpt:
    """Line N is the file's line N without its comment, or blank, so LLVM's positions are the file's."""

    snapshot: Snapshot
    lines: Mapping[int, str]
    """Those that are not blank."""
    functions: frozenset[str]
    """Those with their bodies. Others that they name are there as stubs, and the rest are gone."""

    @property
    def language(self) -> Language:
        return self.snapshot.language

    @property
    def text(self) -> str:
        lines = [""] * (max(self.lines, default=0) + 2)
        for number, line in self.lines.items():
            lines[number] = line
        return "\n".join(lines)

    def with_lines(self, changed: Mapping[int, str]) -> "Excerpt":
        return replace(self, lines={**self.lines, **changed})

    def with_appended(self, lines: Iterable[str]) -> "Excerpt":
        """Below the file's last line."""
        end = max(self.snapshot.line_count, max(self.lines, default=0) + 1)
        return self.with_lines(dict(enumerate(lines, end)))

    @property
    def first_free_node(self) -> int:
        """Of metadata."""
        return max(map(int, _NODE_NUMBER.findall("\n".join(self.lines.values()))), default=0) + 1


def cut(snapshot: Snapshot, names: Iterable[str] | None = None) -> Excerpt:
    """The named functions, or all, for LLVM to read. See `cut_to_compile`."""
    whole = set(snapshot.functions if names is None else names)
    whole, stubs = _needed(snapshot, whole)
    lines: dict[int, str] = {}
    for part in (*snapshot.module_parts, *(part for name in whole for part in snapshot.functions[name])):
        lines |= part.code_by_line()
    for name in stubs:
        for part in snapshot.functions[name]:
            lines.update(_stub(part))
    if len(whole) < len(snapshot.functions):
        _drop_use_list_orders(lines)
    return Excerpt(snapshot, lines, frozenset(whole))


def cut_to_compile(
    snapshot: Snapshot, names: Iterable[str] | None, without: Set[str] = frozenset()
) -> Excerpt:
    """With the functions that shape their code, but for those in `without`. A stub would never return.

    A named function that llc would throw away, as unused or inlined, loses the linkage that allows that.
    """
    if names is None:
        return cut(snapshot)
    names = set(names)
    excerpt = cut(snapshot, snapshot.compiled_with(names) - without)
    exposed = {}
    for name in filter(snapshot.is_discardable, names & excerpt.functions):
        row = snapshot.functions[name][0].file_line(0)
        if (linkage := DISCARDABLE.match(line := excerpt.lines[row])) and not _is_kept(excerpt, name):
            exposed[row] = line[: linkage.start(1)].ljust(linkage.end(1)) + line[linkage.end(1) :]
    return excerpt.with_lines(exposed)


def _is_kept(excerpt: Excerpt, name: str) -> bool:
    snapshot = excerpt.snapshot
    callers = snapshot.reaching({name})
    is_used = callers <= excerpt.functions and not all(map(snapshot.is_discardable, callers))
    return is_used and "alwaysinline" not in snapshot.module.function_attributes(name)


def excerpt_of(text: str, language: Language) -> Excerpt:
    """All of a text that is in no document, such as LLVM's own output."""
    return cut(Snapshot(Source(text, language)))


def _needed(snapshot: Snapshot, chosen: set[str]) -> tuple[set[str], set[str]]:
    """The functions whose bodies LLVM needs, and those that it only needs to know of."""
    functions = snapshot.functions
    whole, stubs = set(chosen), set[str]()
    if len(whole) == len(functions):
        return whole, stubs
    parts = [*snapshot.module_parts, *(part for name in whole for part in functions[name])]
    pending = [mentions(part.section) for part in parts]
    # Unnamed functions are numbered in order, so none can be left out.
    pending.append(mentions_in(" ".join(f"@{name}" for name in functions if name.isdecimal())))
    while pending:
        names, bodies = pending.pop()
        for name in (bodies & functions.keys()) - whole:
            whole.add(name)
            pending += [mentions(part.section) for part in functions[name]]
        for name in [name for name in names if name in functions and name not in whole and name not in stubs]:
            stubs.add(name)
            pending += [mentions_in(header(part.section)) for part in functions[name]]
    return whole, stubs - whole


def _stub(part: Part) -> dict[int, str]:
    section = part.section
    if section.kind is Kind.MIR_FUNCTION:  # passes crash on a definition that has no document
        name = json.dumps(section.name, ensure_ascii=False)
        return {part.file_line(0): f'--- {{ name: {name}, body: "bb.0:" }}'}
    lines = (header(section) + " { unreachable }").split("\n")
    return {part.file_line(index): line for index, line in enumerate(lines)}


def _drop_use_list_orders(lines: dict[int, str]) -> None:
    """They count every use in the module."""
    for number in [number for number, line in lines.items() if "uselistorder" in line]:
        if lines[number].lstrip().startswith("uselistorder") and lines[number].endswith("}"):
            del lines[number]
