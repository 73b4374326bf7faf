"""Finds directives that FileCheck reads, and whose outcome the compiler cannot change."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from amdgpu_ls.isa.mnemonics import mnemonic_names
from amdgpu_ls.isa.opcodes import opcode_names
from amdgpu_ls.syntax.filecheck import checks_of_the_file, options_of, prefixes_of
from amdgpu_ls.syntax.nearest import nearest, one_edit_away
from amdgpu_ls.syntax.run_lines import RunLine, Script
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.text.span import Span

_REGULAR_EXPRESSION = re.compile(r"\{\{.*?\}\}+")
_USE = re.compile(r"\[\[#?(?P<name>\$?[A-Za-z_]\w*)(?: *[-+] *\d+)?\]\]")
_END = r"(?:\{\{\$\}\})?\s*$"
_MIR_LABEL = re.compile(rf"\s*name: +(?P<name>[A-Za-z_]\w*){_END}")
_OTHER_LABEL = re.compile(
    rf"\s*(?:(?:\{{\{{\^\}}\}})?(?P<name>[A-Za-z]\w*):{_END}"
    rf"|(?:define [^@]*)?@(?P<symbol>[A-Za-z]\w*)(?:\(|{_END}))"
)
_FAMILIES = "s|v|ds|buffer|tbuffer|flat|global|scratch|image"
_OPCODE = re.compile(rf"(?<![^\s=])(?P<name>(?:{_FAMILIES}|{_FAMILIES.upper()}|SI|G)_\w+)(?=\s|$|\{{\{{\$)")
_ENCODINGS = ("_e32", "_e64", "_dpp", "_sdwa", "_e64_dpp")
_PLAIN_TOOLS = ("llc", "opt", "FileCheck")


class Impossible(NamedTuple):
    span: Span
    """The name, in the section's own lines."""
    why: str
    meant: str | None


class _Checker(NamedTuple):
    """What a script's FileCheck commands are given."""

    directive: re.Pattern[str]
    label_or_not: re.Pattern[str]
    """Most directives are neither, and then cost no Python code."""
    variables: frozenset[str]
    keeps_names: bool
    """Nothing but LLVM's passes comes between the file and FileCheck."""


def impossible_checks(section: Section, script: Script) -> Iterator[Impossible]:
    checker = _checker(script.runs)
    if checker is None:
        return
    text = "\n".join(["", *section.lines])
    are_defined = all(_is_defined(name, script, checker) for name in {*_USE.findall(text)})
    row, position = -1, 0
    for line in (checker.label_or_not if are_defined else checker.directive).finditer(text):
        row += text.count("\n", position, line.start() + 1)
        position = line.start() + 1
        for (start, end), why, meant in _faults(line["suffix"], line["pattern"], section, script, checker):
            column = line.start("pattern") - position
            yield Impossible(Span.on_line(row, column + start, column + end), why, meant)


_Fault = tuple[tuple[int, int], str, str | None]


def _faults(
    suffix: str | None, pattern: str, section: Section, script: Script, checker: _Checker
) -> Iterator[_Fault]:
    for use in _USE.finditer(_REGULAR_EXPRESSION.sub(lambda found: " " * len(found[0]), pattern)):
        if not _is_defined(name := use["name"], script, checker):
            why = f"can never pass: no line defines the variable `{name}`"
            yield use.span("name"), why, one_edit_away(name, script.names.variables)
    if suffix == "-LABEL" and checker.keeps_names:
        yield from _label_faults(pattern, section, script.names.symbols)
    if suffix == "-NOT":
        for word in _OPCODE.finditer(pattern):
            if (meant := _meant_opcode(word["name"])) and not _is_in_file(word["name"], section, script):
                yield word.span(), f"can never fail: there is no instruction `{word['name']}`", meant


def _label_faults(pattern: str, section: Section, symbols: frozenset[str]) -> Iterator[_Fault]:
    """Outside MIR a label may be a block's or a directive's, so it takes a function that is spelt alike."""
    label = (in_mir := _MIR_LABEL.match(pattern)) or _OTHER_LABEL.match(pattern)
    if not label or (name := label[group := label.lastgroup or "name"]) in symbols:
        return
    # FileCheck matches within a word, too.
    if any(name in symbol for symbol in symbols) or any(name in line for line in section.code.lines):
        return
    meant = nearest(name, symbols) if in_mir else one_edit_away(name, symbols)
    if meant or (in_mir and not section.is_ir):
        yield label.span(group), f"can never pass: the file has no function `{name}`", meant


def _is_defined(name: str, script: Script, checker: _Checker) -> bool:
    return name in script.names.variables or name in checker.variables


def _is_in_file(word: str, section: Section, script: Script) -> bool:
    return any(word in each for each in (*section.code.lines, *script.names.symbols))


@lru_cache(maxsize=1024)
def _meant_opcode(word: str) -> str | None:
    """For one that is no part of any. Another number is another instruction, which a newer LLVM may have."""
    names, joined = _spellings(word[0].isupper())
    meant = None if word in joined else one_edit_away(word, names)
    if not meant or (re.sub(r"\d", "", meant) == re.sub(r"\d", "", word) and sorted(meant) != sorted(word)):
        return None
    return meant


@cache
def _spellings(is_mir: bool) -> tuple[frozenset[str], str]:
    names = list(opcode_names() if is_mir else mnemonic_names())
    if not is_mir:
        names += [name + encoding for name in names if name.startswith("v_") for encoding in _ENCODINGS]
    return frozenset(names), "\n".join(names)


@lru_cache(maxsize=16)
def _checker(runs: tuple[RunLine, ...]) -> _Checker | None:
    commands = [command for run in runs for command in run.commands]
    checks = [each for each in commands if checks_of_the_file(each) and not each.expects_failure]
    options = [option for command in checks for option in options_of(command)]
    if not checks or any(not name and value != "%s" for name, value in options):
        return None
    prefixes = "|".join(re.escape(name) for command in checks for name in prefixes_of(command))
    directive = rf"\n[ \t]*+[;#]++[ \t]*+(?:{prefixes})(?P<suffix>-(?:LABEL|NOT|NEXT|SAME|DAG|COUNT-\d+))?:"
    given = (re.findall(r"(\$?\w+)\s*=", value or "") for name, value in options if name == "D")
    return _Checker(
        re.compile(directive + "(?P<pattern>.*)"),
        re.compile(directive + "(?:(?<=-LABEL:)|(?<=-NOT:))(?P<pattern>.*)"),
        frozenset(names[0] for names in given if names),
        all(each.program in _PLAIN_TOOLS for each in commands),
    )
