"""Respells what only other LLVMs read, so that the chosen one reads the same meaning. No line moves."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import takewhile

from amdgpu_ls.isa.immediates.inline_asm import encode_asm_flags, encode_asm_operand
from amdgpu_ls.isa.target import Target
from amdgpu_ls.isa.versions import (
    NEWEST_VERSION,
    TABLES_VERSION,
    NameKind,
    clamped,
    surely_has,
    varying_names,
    versions_with,
)
from amdgpu_ls.isa.waits import decode_wait, encode_wait
from amdgpu_ls.llvm.inputs.excerpt import Excerpt
from amdgpu_ls.llvm.inputs.float_literals import MAY_BE_NEW_FLOAT, NEW_FLOAT, with_old_floats
from amdgpu_ls.llvm.inputs.snapshot import Part
from amdgpu_ls.machine.operands import Operand, OperandKind
from amdgpu_ls.model.configuration import Configuration, target_for
from amdgpu_ls.model.llvm_version import TG_SPLIT_ATTRIBUTE, versions_reading
from amdgpu_ls.syntax.mir.keys import before_body, keys_in
from amdgpu_ls.syntax.mir.statement import Operation, parse_line
from amdgpu_ls.syntax.section import Kind

_NEW_TRIPLE = re.compile(r'(target\s+triple\s*=\s*")amdgpu[\d.a-f]*(?=[-"])')
_SYMBOLIC_WAIT = re.compile(r"(S_WAIT(?<!\wS_WAIT)\w+)\s+(\.\w+)")  # a leading `\b` makes a search slow
_DECIMAL_OR_NEW = re.compile(rf"\d\.|{MAY_BE_NEW_FLOAT.pattern}")
_LINES_TO_A_TYPE = 50
_TYPED_SCALAR = re.compile(r'"[^"]*"|`[^`]*`|(?:(?<=\()|(?<=\d x ))(?:i|f|bf)(\d+)(?=>?\))')
_MAY_BE_NEWER = re.compile(r"[if]\d+>?\)|CFI_INSTRUCTION llvm_|dialect|thread-private")
_SAME_TYPE_CAST = re.compile(r"(\([^()]*\))( *= *(?:[a-z-]+ )*)G_BITCAST(?= [^(]*\1)")
_POISON_POINTER = re.compile(r"(`[^`]*)\bpoison`")
_NEW_ACCESS_FLAG = '"amdgpu-thread-private" '
_NEW_FRAME_INFORMATION = re.compile(r"\s.*\bCFI_INSTRUCTION llvm_(?:vector|register)_")
_DENORMALS = re.compile(r"\bdenormal_fpenv\(([^()]*)\)")
_DENORMAL_MODES = {"preservesign": "preserve-sign", "positivezero": "positive-zero"}
_KNOWN_MODES = re.compile(r"(?:(?:^|,)(?:ieee|dynamic|preserve-sign|positive-zero)){1,2}")
_TG_SPLIT = re.compile(rf'"{TG_SPLIT_ATTRIBUTE}"(?:="[^"]*")?')
_FEATURES = '"target-features"="'
_ATTRIBUTE_GROUP = re.compile(r"\s*attributes\s+#")
_EMPTY_GROUP = re.compile(r"\{\s*\}\s*$")  # LLVM refuses one
_PLAIN_ATTRIBUTE = re.compile(r'"[^"]*"|\([^()]*\)|(?<=[\s{])([a-z_]+)(?=[\s}])')
_ENTRY_IN_BRACES = re.compile(r"[\w-]+:\s*(?:\[[^\]]*\]|'[^']*'|[^\s,}]*)\s*,?")


def has_newer_spellings(text: str) -> bool:
    """Whether it was written for an LLVM after 22."""
    return bool(
        ('"amdgpu' in text and _NEW_TRIPLE.search(text))
        or ("S_WAIT" in text and _SYMBOLIC_WAIT.search(text))
        or (any(mark in text for mark in ("f0x", "-inf", "+inf", "qnan", "nan(")) and NEW_FLOAT.search(text))
        or "denormal_fpenv(" in text
    )


def for_version(excerpt: Excerpt, version: int, configuration: Configuration) -> Excerpt:
    # Development builds of LLVM 23 began without the newer spellings, and all read the older.
    if version < NEWEST_VERSION:
        excerpt = _with_old_literals(excerpt, configuration)
    machine_functions = (part for name in excerpt.functions for part in excerpt.snapshot.functions[name])
    changed = dict(_attributes(excerpt, clamped(version)))
    for part in machine_functions:
        if part.section.kind is Kind.MIR_FUNCTION:
            changed.update(_keys(part, excerpt, version))
            changed.update(_instructions(part, excerpt, clamped(version)))
    return excerpt.with_lines(changed)


def _with_old_literals(excerpt: Excerpt, configuration: Configuration) -> Excerpt:
    """Floats, wait operands and the triple, as LLVM 16 to 22 read them."""
    is_newer = has_newer_spellings("\n".join(excerpt.lines.values()))
    excerpt = excerpt.with_lines(_old_floats(excerpt, is_newer or configuration.has_newer_triple))
    if not is_newer:
        return excerpt
    module = excerpt.snapshot.module

    @cache
    def target_of(name: str) -> Target:
        return target_for(configuration, module.function_attributes(name))

    changed = {}
    for number, line in excerpt.lines.items():
        if "triple" in line:
            changed[number] = _NEW_TRIPLE.sub(r"\1amdgcn", line)
        elif "S_WAIT" in line:
            changed[number] = _integer_wait(line, target_of(excerpt.snapshot.part_at(number).section.name))
        elif "denormal_fpenv" in line:
            changed[number] = _DENORMALS.sub(_denormal_strings, line)
    return excerpt.with_lines(changed)


def _old_floats(excerpt: Excerpt, is_newer: bool) -> dict[int, str]:
    changed = {}
    is_candidate = (_DECIMAL_OR_NEW if is_newer else MAY_BE_NEW_FLOAT).search
    for number, line in excerpt.lines.items():
        if is_candidate(line):
            respelled, type_name = with_old_floats(line, is_newer, "")
            if not type_name:  # a phi that goes on over several lines
                above = (excerpt.lines.get(row, "") for row in range(number - _LINES_TO_A_TYPE, number))
                type_name = with_old_floats(" ".join(above), is_newer, "")[1]
                respelled = with_old_floats(line, is_newer, type_name)[0]
            changed[number] = respelled
    return changed


def _integer_wait(line: str, target: Target) -> str:
    def respell(found: re.Match[str]) -> str:
        wait = decode_wait(found[1], found[2], target)
        # With no processor the layout is unknown, but 0 waits for everything on all of them.
        return found[0] if wait is None else f"{found[1]} {encode_wait(found[1], wait, target) or 0}"

    return _SYMBOLIC_WAIT.sub(respell, line)


def _denormal_strings(attribute: re.Match[str]) -> str:
    """`denormal_fpenv(ieee, float: preservesign|ieee)` was two string attributes."""
    strings = []
    for entry in attribute[1].split(","):
        type_name, _, modes = entry.rpartition(":")
        value = ",".join(_DENORMAL_MODES.get(mode.strip(), mode.strip()) for mode in modes.split("|"))
        if type_name.strip() not in ("", "float") or not _KNOWN_MODES.fullmatch(value):
            return attribute[0]
        strings.append(f'"denormal-fp-math{"-f32" if type_name else ""}"="{value}"')
    return " ".join(strings)


def _attributes(excerpt: Excerpt, version: int) -> Iterator[tuple[int, str]]:
    """A group loses the attributes that came later. They only permit or forbid optimisations."""

    def known(word: re.Match[str]) -> str:
        return "" if word[1] and _came_after("keyword", word[1], version) else word[0]

    for number, line in excerpt.lines.items():
        respelt = _PLAIN_ATTRIBUTE.sub(known, line) if "#" in line and _ATTRIBUTE_GROUP.match(line) else line
        if version < NEWEST_VERSION and TG_SPLIT_ATTRIBUTE in line:
            respelt = _TG_SPLIT.sub("" if _FEATURES in line else f'{_FEATURES}"', respelt)
            respelt = respelt.replace(_FEATURES, f"{_FEATURES}+tgsplit,").replace('+tgsplit,"', '+tgsplit"')
        if respelt != line:
            yield number, _EMPTY_GROUP.sub('{ "none" }', respelt)


def _came_after(kind: NameKind, name: str, version: int) -> bool:
    return version < min(versions_with(kind, name) or [version])


def _keys(part: Part, excerpt: Excerpt, version: int) -> Iterator[tuple[int, str]]:
    """Drops those that are another LLVM's."""
    lines = before_body(part.section.code.lines)
    shortened: dict[int, str] = {}
    for key in reversed([*keys_in(lines)]):  # so that no column moves before its turn
        readers = versions_reading(key, lines[key.line])
        if not readers or surely_has(version, readers):
            continue
        number = part.file_line(key.line)
        if key.is_in_braces:
            line = shortened.get(number, excerpt.lines[number])
            shortened[number] = line[: key.column] + _ENTRY_IN_BRACES.sub("", line[key.column :], count=1)
            yield number, shortened[number]
            continue
        yield number, ""
        for below, line in enumerate(lines[key.line + 1 :], key.line + 1):
            if not line.replace("-", " ", 1)[: key.column + 1].isspace():
                break
            yield part.file_line(below), ""


def _instructions(part: Part, excerpt: Excerpt, version: int) -> Iterator[tuple[int, str]]:
    later_flags, is_older = _flags_after(version), version <= TABLES_VERSION
    text = "\n".join(part.section.code.lines)
    # LLVM 16 and 19 print such a pointer in a memory operand, and cannot read it back.
    has_poison = version < TABLES_VERSION and "poison`" in text
    if not (has_poison or (is_older and _MAY_BE_NEWER.search(text)) or any(f in text for f in later_flags)):
        return
    flag = re.compile(rf'"[^"]*"|(?<=\s)({"|".join(later_flags) or "(?!)"}) (?=[a-z -]*[A-Z])')
    for number in part.code_by_line():
        line = excerpt.lines[number]
        respelt = flag.sub(lambda found: "" if found[1] else found[0], line)
        if is_older and _MAY_BE_NEWER.search(line):
            respelt = _TYPED_SCALAR.sub(lambda found: f"s{found[1]}" if found[1] else found[0], respelt)
            if not _SAME_TYPE_CAST.search(line):  # from i32 to f32 is now from s32 to s32
                respelt = _SAME_TYPE_CAST.sub(r"\1\2COPY", respelt)
            respelt = respelt.replace(_NEW_ACCESS_FLAG, "")
            respelt = "" if _NEW_FRAME_INFORMATION.match(line) else _with_flag_words(respelt, version)
        if has_poison:
            respelt = _POISON_POINTER.sub(r"\1undef` ", respelt)
        if respelt != line:
            yield number, respelt


def _with_flag_words(line: str, version: int) -> str:
    """Inline assembly's flags as numbers. Each but the first counts the operands up to the next."""
    statement = parse_line(line)[0] if "INLINEASM" in line else None
    if not isinstance(statement, Operation):
        return line
    operands = statement.operands
    places = [at for at, each in enumerate(operands) if each.kind is OperandKind.INLINE_ASM_FLAGS]
    end = len(operands)
    for at in reversed(places):
        words = operands[at].name
        if at == places[0]:
            value = encode_asm_flags(words)
        else:
            value = encode_asm_operand(
                words, _group_size(operands[at + 1 : end]), with_class=version == TABLES_VERSION
            )
        if value is not None:
            column = statement.columns[at]
            line = f"{line[:column]}{value}{line[column + len(operands[at].text) :]}"
        end = at
    return line


def _group_size(following: Sequence[Operand]) -> int:
    """The last group is followed by metadata, and by implicit operands that passes added."""
    own = takewhile(lambda each: not each.is_implicit and each.kind is not OperandKind.METADATA, following)
    return max(len(list(own)), 1)


@cache
def _flags_after(version: int) -> list[str]:
    return [flag for flag in varying_names("flag") if _came_after("flag", flag, version)]
