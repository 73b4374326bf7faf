"""Changes to an excerpt's lines that let an LLVM read what was meant. No line moves."""

import re
from functools import cache

from amdgpu_ls.isa.opcodes import opcode
from amdgpu_ls.isa.target import Target
from amdgpu_ls.isa.waits import decode_wait, encode_wait
from amdgpu_ls.llvm.inputs.excerpt import Excerpt
from amdgpu_ls.llvm.inputs.float_literals import MAY_BE_NEW_FLOAT, NEW_FLOAT, with_old_floats
from amdgpu_ls.model.configuration import Configuration, Overrides, target_for, without_overruled
from amdgpu_ls.syntax.section import Language

_NEW_TRIPLE = re.compile(r'(target\s+triple\s*=\s*")amdgpu[\d.a-f]*(?=[-"])')
_SYMBOLIC_WAIT = re.compile(r"\b(S_WAIT\w+)\s+(\.\w+)")
_DECIMAL_OR_NEW = re.compile(rf"\d\.|{MAY_BE_NEW_FLOAT.pattern}")
_LINES_TO_A_TYPE = 50
_OPCODE = re.compile(r"\b[A-Z][A-Za-z0-9]*_\w+")
_IMPLICIT_VCC_LO = re.compile(r"\b(implicit(?:-def)?)((?: ++[a-z-]++){0,8} ++)\$vcc_lo\b")
_NO_SAVE_POINT = re.compile(r"\s+(?:save|restore)Point:\s*(?:''|\[\s*\])")
_METADATA_ADDRESS = re.compile(r", ![\w.]+ <0x[0-9a-f]+>")
_RELAXATION = re.compile(r",? mmra (?:!\d+|<0x[0-9a-f]+>|!\{[^{}]*\})")
_SCAVENGING_SLOT = re.compile(r"\s+scavengeFI:\s*'%stack\.(\d+)'")
_STACK = re.compile(r"^( *)stack:.*(?:\n\1 .*)*", re.MULTILINE)
_TARGET_CPU = re.compile(r'("target-cpu"\s*=\s*")[^"]*')
_TARGET_FEATURES = re.compile(r'("target-features"\s*=\s*")([^"]*)')


def has_newer_spellings(excerpt: Excerpt) -> bool:
    """Whether it was written for an LLVM after 22."""
    text = "\n".join(excerpt.lines.values())
    return bool(
        ('"amdgpu' in text and _NEW_TRIPLE.search(text))
        or ("S_WAIT" in text and _SYMBOLIC_WAIT.search(text))
        or (any(mark in text for mark in ("f0x", "-inf", "+inf", "qnan", "nan(")) and NEW_FLOAT.search(text))
    )


def with_old_spellings(excerpt: Excerpt, configuration: Configuration) -> Excerpt:
    """Floats, wait operands and the triple, as LLVM 16 to 22 read them."""
    is_newer = has_newer_spellings(excerpt)
    excerpt = excerpt.with_lines(_old_floats(excerpt, is_newer))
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
    return excerpt.with_lines(changed)


def with_printing_undone(excerpt: Excerpt) -> Excerpt:
    """LLVM prints some things that llc and opt refuse to read.

    Of a module summary's entries, which they skip, they know only some. In wave32 llc writes an opcode's own
    `implicit $vcc` as `$vcc_lo`. It writes some metadata of memory operands as an address, and the scavenging
    slot under a stale number. It cannot read an instruction's `mmra`.
    And LLVM 22 changed the form of an absent save point.
    """
    changed = {}
    for number, line in excerpt.lines.items():
        if excerpt.language is Language.IR:
            if line.startswith("^") and line.count("(") == line.count(")"):
                changed[number] = ""
        elif "$vcc_lo" in line or "<0x" in line or " mmra " in line:
            changed[number] = _METADATA_ADDRESS.sub("", _RELAXATION.sub("", _whole_vcc(line)))
        elif ("Point:" in line and _NO_SAVE_POINT.fullmatch(line)) or _names_a_missing_slot(excerpt, number):
            changed[number] = ""
    return excerpt.with_lines(changed)


def with_overrides(excerpt: Excerpt, overrides: Overrides) -> Excerpt:
    """A function's attributes beat llc's flags, so the user's options have to go into the attributes."""
    changed = {}
    for number, line in excerpt.lines.items() if overrides.mcpu or overrides.mattr else ():
        if '"target-' in line:
            line = _TARGET_CPU.sub(lambda m: m[1] + overrides.mcpu if overrides.mcpu else m[0], line)
            changed[number] = _TARGET_FEATURES.sub(lambda m: m[1] + without_overruled(m[2], overrides), line)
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


def _names_a_missing_slot(excerpt: Excerpt, number: int) -> bool:
    slot = _SCAVENGING_SLOT.fullmatch(excerpt.lines[number])
    if slot is None:
        return False
    stack = _STACK.search("\n".join(excerpt.snapshot.part_at(number).section.code.lines))
    # llc takes the number for a place in the list, and not for an id.
    return int(slot[1]) >= (stack[0].count(" id:") if stack else 0)


def _whole_vcc(line: str) -> str:
    name = _OPCODE.search(line)
    known = opcode(name[0]) if name else None
    if known is None:
        return line
    own = {"implicit": known.implicit_uses, "implicit-def": known.implicit_defs}

    def respell(found: re.Match[str]) -> str:
        is_own = any(register.lstrip("$") == "vcc" for register in own.pop(found[1], ()))
        has_whole = re.search(rf"{found[1]}(?: +[a-z-]+)* +\$vcc\b", line)
        return f"{found[1]}{found[2]}$vcc" if is_own and not has_whole else found[0]

    return _IMPLICIT_VCC_LO.sub(respell, line)
