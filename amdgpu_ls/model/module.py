"""What a file's IR says outside function bodies, and which of it a function's results depend on.

A *symbol* is a name with its sigil and without quotes: `@f`, `%T`, `#0`, `!5`, `$c`. A function's *name* has
no sigil, as in `Section.name`.
"""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from amdgpu_ls.memo import remembered
from amdgpu_ls.model.ir.function import read_ir_function
from amdgpu_ls.model.ir.mentions import name_from
from amdgpu_ls.syntax.ir.cutter import Cut, Cutter
from amdgpu_ls.syntax.ir.forms import Attributes, Definition, Header
from amdgpu_ls.syntax.ir.lexer import METADATA_NAME, NAME
from amdgpu_ls.syntax.ir.statement import Statement
from amdgpu_ls.syntax.nearest import nearest
from amdgpu_ls.syntax.section import Kind, Section
from amdgpu_ls.text.span import Span

_ENTITY = re.compile(
    rf"""(?P<assigned>[@$%!]{NAME}|!{METADATA_NAME})(?P<equals>\s*=)?
        | \battributes\s+(?P<group>\#[0-9]+)
        | \b(?:declare|define)\b(?:[^@"=\n]|"[^"\n]*"(?:="[^"\n]*")?|\n(?!\s*(?:declare|define)\b))*+
            (?P<function>@{NAME})(?!\s*=)
        | \btarget\s+triple\s*=\s*"(?P<triple>[^"\n]*)"
        | "[^"\n]*" """.replace('"[^"]*+"', r'"[^"\n]*+"'),
    re.VERBOSE,
)
_GLOBAL = re.compile(rf"@{NAME}")

Answer = TypeVar("Answer")
Reads = dict[tuple[Callable[..., Any], tuple[Hashable, ...]], Any]


@dataclass(frozen=True)
class Signature:
    calling_convention: str
    result: str
    parameters: tuple[str, ...]
    parameter_attributes: tuple[Attributes, ...]
    is_variadic: bool
    has_body: bool


@dataclass(frozen=True)
class Declaration:
    """One that does not parse has only its text."""

    text: str
    type: str = ""
    """A global's own pointer type, or what a named type stands for."""
    attributes: Attributes = field(default_factory=dict)
    """As written, so a group is a key such as `#0`."""
    signature: Signature | None = None


class Site(NamedTuple):
    section: Section
    span: Span
    """The name, in the section's code lines."""


class _Entry(NamedTuple):
    line: int
    column: int
    """Where its statement starts."""
    span: Span


class Outline(NamedTuple):
    """What a section defines, found without parsing."""

    entries: dict[str, list[_Entry]]
    triple: str | None


class Module:
    """Free to build. Answers hold no positions, so an edit that only moves text leaves them equal."""

    def __init__(self, sections: Sequence[Section]) -> None:
        self._sections = sections

    @cached_property
    def has_ir(self) -> bool:
        return any(section.is_ir and section.code.lines for section in self._sections)

    @cached_property
    def triple(self) -> str:
        triples = (outline_of(section).triple for section in reversed(self._between_functions))
        return next((triple for triple in triples if triple is not None), "")

    def defines(self, symbol: str) -> bool:
        return self._section_of(symbol) is not None

    def declaration(self, symbol: str) -> Declaration | None:
        section = self._section_of(symbol)
        if section is None:
            return None
        known = _declarations(section)
        if symbol not in known:
            known[symbol] = _declaration(_statement_of(section, symbol))
        return known[symbol]

    def function_attributes(self, name: str) -> Attributes:
        """With its groups resolved. Empty for a function that is not there."""
        declaration = self.declaration("@" + name)
        return self.resolved(declaration.attributes) if declaration else {}

    def resolved(self, attributes: Attributes) -> Attributes:
        """Each group replaced by what it holds, which LLVM lets win over the others."""
        merged = {key: value for key, value in attributes.items() if not key.startswith("#")}
        for key in attributes:
            if key.startswith("#") and (group := self.declaration(key)):
                merged.update(group.attributes)
        return merged

    def calling_convention(self, name: str) -> str:
        """`ccc` is the default, and "" means that there is no such function or that it does not parse."""
        declaration = self.declaration("@" + name)
        return declaration.signature.calling_convention if declaration and declaration.signature else ""

    def locals_of(self, name: str) -> "Locals | None":
        """None unless the function is defined and all of it parses."""
        section = self._functions.get(name)
        return _locals(section) if section else None

    def nearest(self, symbol: str) -> str | None:
        """The symbol of the same kind that is spelt most like this one."""
        sigil = symbol[0]
        names = {known[1:] for known in self._globals if known[0] == sigil}
        found = nearest(symbol[1:], names.union(self._functions) if sigil == "@" else names)
        return found and sigil + found

    def symbols(self) -> list[str]:
        return [*("@" + name for name in self._functions if name), *self._globals]

    def site(self, symbol: str) -> Site | None:
        """Where it is first defined. This holds a position, so it is not for `ModuleView.ask`."""
        section = self._section_of(symbol)
        if section is None:
            return None
        if section.kind is Kind.IR_GLOBALS:
            return Site(section, outline_of(section).entries[symbol][0].span)
        header = _header(section)
        name = _GLOBAL.search(header.text)
        return Site(section, header.span_of(*name.span()) if name else header.span)

    def still_answers(self, reads: Mapping[tuple[Callable[..., Any], tuple[Hashable, ...]], Any]) -> bool:
        return all(query(self, *arguments) == answer for (query, arguments), answer in reads.items())

    def _section_of(self, symbol: str) -> Section | None:
        return self._globals.get(symbol) or (self._functions.get(symbol[1:]) if symbol[:1] == "@" else None)

    @cached_property
    def _between_functions(self) -> list[Section]:
        kind = Kind.IR_GLOBALS
        return [section for section in self._sections if section.kind is kind]

    @cached_property
    def _functions(self) -> dict[str, Section]:
        kind = Kind.IR_FUNCTION
        return {section.name: section for section in reversed(self._sections) if section.kind is kind}

    @cached_property
    def _globals(self) -> dict[str, Section]:
        sections: dict[str, Section] = {}
        for section in reversed(self._between_functions):
            sections.update(dict.fromkeys(outline_of(section).entries, section))
        return sections


class Locals(NamedTuple):
    values: frozenset[str]
    blocks: frozenset[str]


class ModuleView:
    """A module as one function sees it. Its results hold for any module that `still_answers(reads)`."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self.reads: Reads = {}

    def ask(self, query: Callable[..., Answer], *arguments: Hashable) -> Answer:
        """`query` is a method of `Module`, or any function of a module that is defined once."""
        key = query, arguments
        if key not in self.reads:
            self.reads[key] = query(self._module, *arguments)
        answer: Answer = self.reads[key]
        return answer


def header_of(section: Section) -> object:
    """Changes when anything that other IR functions can see of this one does."""
    return _header(section).text


@remembered
def outline_of(section: Section) -> Outline:
    text = "\n".join(section.code.lines)
    entries: dict[str, list[_Entry]] = {}
    triple, line, position = None, 0, 0
    for found in _ENTITY.finditer(text):
        group = "assigned" if found["equals"] else found.lastgroup
        if group == "triple":
            triple = found[group]
        elif group and (found["equals"] or group != "assigned"):
            line += text.count("\n", position, found.start())
            position, (start, end) = found.start(), found.span(group)
            column = start - text.rfind("\n", 0, start) - 1
            span = Span.on_line(line + text.count("\n", position, start), column, column + end - start)
            entry = _Entry(line, position - text.rfind("\n", 0, position) - 1, span)
            entries.setdefault(text[start] + name_from(found[group][1:]), []).append(entry)
    return Outline(entries, triple)


@remembered
def _header(section: Section) -> Cut:
    header = Cutter(section.code.lines).header()
    assert header, "a function's section starts with `define`"
    return header


@remembered
def _declarations(section: Section) -> dict[str, Declaration]:
    return {}


@remembered
def _locals(section: Section) -> Locals | None:
    function = read_ir_function(section.code.lines)
    return None if function.problems else Locals(frozenset(function.values), frozenset(function.labels))


def _statement_of(section: Section, symbol: str) -> Cut:
    if section.kind is Kind.IR_FUNCTION:
        return _header(section)
    entry = outline_of(section).entries[symbol][0]
    cut = Cutter(section.code.lines, entry.line, entry.column).entity()
    assert cut
    return cut


def _declaration(cut: Cut) -> Declaration:
    text = cut.text.strip()
    form = cut.reading.template.form if isinstance(cut.reading, Statement) else None
    if isinstance(form, Definition):
        return Declaration(text, form.type, form.attributes)
    if not isinstance(form, Header):
        return Declaration(text)
    signature = Signature(
        form.calling_convention,
        form.result,
        tuple(parameter.type for parameter in form.parameters),
        tuple(parameter.attributes for parameter in form.parameters),
        form.is_variadic,
        form.has_body,
    )
    return Declaration(text.removesuffix("{").rstrip(), form.name.type, form.attributes, signature)
