"""What a file's IR says outside function bodies, and which of it a function's results depend on.

A *symbol* is a name with its sigil and without quotes: `@f`, `%T`, `#0`, `!5`, `$c`. A function's *name* has
no sigil, as in `Section.name`.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from amdgpu_ls.memo import analysis, keyed_analysis
from amdgpu_ls.model.assembly_target import TargetSigns, pooled_signs
from amdgpu_ls.model.ir.outline import Entry, outline_of
from amdgpu_ls.model.ir.reader import read_ir_function
from amdgpu_ls.model.stage_evidence import Evidence, Requests, evidence_of, pooled, requests_of, traces_of
from amdgpu_ls.readers.assembly.data import Datum, read_data
from amdgpu_ls.syntax.asm.sections import AsmSection
from amdgpu_ls.syntax.ir.cutter import Cut, Cutter
from amdgpu_ls.syntax.ir.forms import Attributes, Definition, Header
from amdgpu_ls.syntax.ir.lexer import NAME
from amdgpu_ls.syntax.ir.statement import Statement
from amdgpu_ls.syntax.nearest import nearest
from amdgpu_ls.syntax.section import Kind, Section
from amdgpu_ls.text.span import Span

_GLOBAL = re.compile(rf"@{NAME}")
_LDS_VARIABLE = re.compile(r"addrspace\(3\)\s+(?:externally_initialized\s+)?(?:global|constant)\b")
_FLAG = re.compile(r'!\{\s*i32 \d+\s*,\s*!"([^"\n]*)"\s*,\s*i\d+ (\d{1,20})\s*\}')

Answer = TypeVar("Answer")
_MERGED = re.compile(r"#|!\D")  # attribute groups and named metadata may be given in several parts
Reads = dict[tuple[Callable[..., Any], tuple[Hashable, ...]], Any]


@dataclass(frozen=True)
class Signature:
    calling_convention: str
    result: str
    parameters: tuple[str, ...]
    parameter_attributes: tuple[Attributes, ...]
    is_variadic: bool
    has_body: bool
    result_attributes: Attributes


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


class Locals(NamedTuple):
    values: frozenset[str]
    blocks: frozenset[str]


_MADE_UP = Locals(frozenset(), frozenset({"entry"}))


class Module:
    """Free to build. Answers hold no positions, so an edit that only moves text leaves them equal."""

    def __init__(self, sections: Sequence[Section]) -> None:
        self._sections = sections

    def after(self, removed: Sequence[Section], added: Sequence[Section]) -> "Module":
        """The module once its list of sections has taken an edit. One within a body keeps the indexes."""
        if len(removed) != len(added) or not all(map(_differs_only_in_body, removed, added)):
            return Module(self._sections)
        for old, new in zip(removed, added, strict=True):
            if self._functions.get(old.name) is old:
                self._functions[old.name] = new
        for pooled_fact in ("_evidence", "_target_signs"):
            vars(self).pop(pooled_fact, None)
        return self

    @cached_property
    def has_ir(self) -> bool:
        return any(section.is_ir and section.code.lines for section in self._sections)

    @cached_property
    def triple(self) -> str:
        if self._sections and isinstance(first := self._sections[0], AsmSection):
            return f"amdgcn-{first.surroundings.file.system}".rstrip("-")
        triples = (outline_of(section).triple for section in reversed(self._between_functions))
        return next((triple for triple in triples if triple is not None), "")

    @cached_property
    def shared_target(self) -> tuple[str, str]:
        """The `"target-cpu"` that every function names, and the features that they all have; or blanks."""
        cpu, features = "", list[str]()
        for name in self._functions:
            attributes = self.function_attributes(name)
            own, listed = attributes.get("target-cpu"), attributes.get("target-features", "").split(",")
            if not own or own != (cpu or own):
                return "", ""
            cpu, features = own, [each for each in features if each in listed] if cpu else listed
        return cpu, ",".join(features)

    @cached_property
    def has_lds_variables(self) -> bool:
        return any(_LDS_VARIABLE.search(line) for each in self._between_functions for line in each.code.lines)

    def data(self, name: str) -> tuple[Datum, ...] | None:
        """What a variable of assembly holds."""
        frames = (each for each in self._sections if each.kind is Kind.FRAME)
        return read_data((line for each in frames for line in each.code.lines), name)

    def stage_evidence(self) -> Evidence:
        """Of all its machine functions together."""
        return self._evidence

    def target_signs(self) -> TargetSigns:
        """Of all its assembly together."""
        return self._target_signs

    def wait_requests(self, name: str) -> Requests:
        return requests_of(self._functions[name]) if name in self._functions else Requests()

    def flag(self, name: str) -> int | None:
        """The value of a module flag that is an integer."""
        return self._flags.get(name)

    def defines(self, symbol: str) -> bool:
        """With no IR at all, LLVM makes up an empty function for each machine function."""
        if self._section_of(symbol):
            return True
        return symbol[:1] == "@" and symbol[1:] in self._machine_functions and not self.has_ir

    def count_machine_functions(self, name: str) -> int:
        return self._machine_functions[name]

    def count_repeats(self, symbol: str) -> int:
        """How often it is defined, if more often than it may be, and otherwise 0."""
        return len(self._repeated.get(symbol, ()))

    def is_redefinition(self, symbol: str, text: str) -> bool:
        """Whether the statement `text` defines what an earlier one has. Of two equal ones, both do."""
        return _first_line(text) in self._repeated.get(symbol, [])[1:]

    def declaration(self, symbol: str) -> Declaration | None:
        section = self._section_of(symbol)
        return _declaration_in(section, symbol) if section else None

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

    def locals_of(self, name: str) -> Locals | None:
        """None if the IR lacks the function, or a part of it does not parse."""
        section = self._functions.get(name)
        return _locals(section) if section else None if self.has_ir else _MADE_UP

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
        if not _is_function_of(section, symbol):
            return Site(section, outline_of(section).entries[symbol][0].span)
        header = _header(section)
        name = _GLOBAL.search(header.text)
        return Site(section, header.span_of(*name.span()) if name else header.span)

    def still_answers(self, reads: Reads) -> bool:
        return all(query(self, *arguments) == answer for (query, arguments), answer in reads.items())

    def _section_of(self, symbol: str) -> Section | None:
        function = self._functions.get(symbol[1:]) if symbol[:1] == "@" else None
        return self._globals.get(symbol) or function or self._after_bodies.get(symbol)

    @cached_property
    def _between_functions(self) -> list[Section]:
        kind = Kind.IR_GLOBALS
        return [section for section in self._sections if section.kind is kind]

    @cached_property
    def _flags(self) -> dict[str, int]:
        return {name: value for each in self._between_functions for name, value in _flags_in(each).items()}

    @cached_property
    def _functions(self) -> dict[str, Section]:
        kind = Kind.IR_FUNCTION
        return {section.name: section for section in reversed(self._sections) if section.kind is kind}

    @cached_property
    def _machine_functions(self) -> Counter[str]:
        return Counter([section.name for section in self._sections if section.kind is Kind.MIR_FUNCTION])

    @cached_property
    def _evidence(self) -> Evidence:
        machine = (section for section in self._sections if section.kind is Kind.MIR_FUNCTION)
        return pooled(evidence_of(traces_of(each), self.wait_requests(each.name)) for each in machine)

    @cached_property
    def _target_signs(self) -> TargetSigns:
        return pooled_signs(self._sections)

    @cached_property
    def _globals(self) -> dict[str, Section]:
        return _index(self._between_functions)

    @cached_property
    def _after_bodies(self) -> dict[str, Section]:
        """What shares a line with a function's `}`. It takes every function's code, so it is asked last."""
        return _index(list(self._functions.values()))

    @cached_property
    def _repeated(self) -> dict[str, list[str]]:
        """The symbols that are defined more than once, each with the first lines of its definitions."""
        kind = Kind.IR_FUNCTION
        counts = Counter(["@" + section.name for section in self._sections if section.kind is kind])
        for section in self._between_functions:
            counts.update(outline_of(section).symbols)
        repeated = {symbol for symbol, count in counts.items() if count > 1 and not _MERGED.match(symbol)}
        repeated.discard("@")
        texts: dict[str, list[str]] = {symbol: [] for symbol in repeated}
        for section in self._sections if repeated else ():
            if section.kind is kind and "@" + section.name in repeated:
                texts["@" + section.name].append(_first_line(_header(section).text))
            elif section.kind is Kind.IR_GLOBALS:
                entries = outline_of(section).entries
                for symbol in entries.keys() & repeated:
                    texts[symbol] += [_first_line(_statement_at(section, at).text) for at in entries[symbol]]
        return texts


class ModuleView:
    """A module as one function sees it. Its results hold for any module that `still_answers(reads)`."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.reads: Reads = {}

    def ask(self, query: Callable[..., Answer], *arguments: Hashable) -> Answer:
        """`query` is a method of `Module`, or any function of a module that is defined once."""
        key = query, arguments
        if key not in self.reads:
            self.reads[key] = query(self.module, *arguments)
        answer: Answer = self.reads[key]
        return answer


def header_of(section: Section) -> object:
    """Changes when anything that other IR functions can see of this one does."""
    return _header(section).text


def _differs_only_in_body(old: Section, new: Section) -> bool:
    if not old.is_function or (old.kind, old.name) != (new.kind, new.name):
        return False
    if isinstance(old, AsmSection) and isinstance(new, AsmSection):
        return old.surroundings.file == new.surroundings.file
    return not old.is_ir or (
        header_of(old) == header_of(new) and not outline_of(old).symbols and not outline_of(new).symbols
    )


@analysis
def _header(section: Section) -> Cut:
    header = Cutter(section.code.lines).header()
    assert header, "a function's section starts with `define`"
    return header


@analysis
def _flags_in(section: Section) -> dict[str, int]:
    return {name: int(value) for name, value in _FLAG.findall("\n".join(section.code.lines))}


@analysis
def _locals(section: Section) -> Locals | None:
    function = read_ir_function(section.code.lines)
    return None if function.problems else Locals(frozenset(function.values), frozenset(function.labels))


def _index(sections: list[Section]) -> dict[str, Section]:
    return {symbol: section for section in reversed(sections) for symbol in outline_of(section).symbols}


def _first_line(text: str) -> str:
    return text.lstrip().partition("\n")[0]


def _is_function_of(section: Section, symbol: str) -> bool:
    return section.kind is Kind.IR_FUNCTION and symbol == "@" + section.name


def _statement_of(section: Section, symbol: str) -> Cut:
    if _is_function_of(section, symbol):
        return _header(section)
    return _statement_at(section, outline_of(section).entries[symbol][0])


def _statement_at(section: Section, entry: Entry) -> Cut:
    cut = Cutter(section.code.lines, entry.line, entry.column).entity()
    assert cut
    return cut


@keyed_analysis
def _declaration_in(section: Section, symbol: str) -> Declaration:
    cut = _statement_of(section, symbol)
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
        form.result_attributes,
    )
    return Declaration(text.removesuffix("{").rstrip(), form.name.type, form.attributes, signature)
