"""Changes to an excerpt's lines that let an LLVM read what was meant. No line moves."""

import re

from amdgpu_ls.isa.opcodes import opcode
from amdgpu_ls.llvm.inputs.excerpt import Excerpt
from amdgpu_ls.model.configuration import Overrides, without_overruled
from amdgpu_ls.syntax.section import Language

_OPCODE = re.compile(r"\b[A-Z][A-Za-z0-9]*_\w+")
_IMPLICIT_VCC_LO = re.compile(r"\b(implicit(?:-def)?)((?: ++[a-z-]++){0,8} ++)\$vcc_lo\b")
_METADATA_ADDRESS = re.compile(r", ![\w.]+ <0x[0-9a-f]+>")
_RELAXATION = re.compile(r",? mmra (?:!\d+|<0x[0-9a-f]+>|!\{[^{}]*\})")
_SCAVENGING_SLOT = re.compile(r"\s+scavengeFI:\s*'%stack\.(\d+)'")
_STACK = re.compile(r"^( *)stack:.*(?:\n\1 .*)*", re.MULTILINE)
_TARGET_CPU = re.compile(r'("target-cpu"\s*=\s*")[^"]*')
_TARGET_FEATURES = re.compile(r'("target-features"\s*=\s*")([^"]*)')


def with_printing_undone(excerpt: Excerpt) -> Excerpt:
    """LLVM prints some things that llc and opt refuse to read.

    Of a module summary's entries, which they skip, they know only some. In wave32 llc writes an opcode's own
    `implicit $vcc` as `$vcc_lo`. It writes some metadata of memory operands as an address, and the scavenging
    slot under a stale number. It cannot read an instruction's `mmra`.
    """
    changed = {}
    for number, line in excerpt.lines.items():
        if excerpt.language is Language.IR:
            if line.startswith("^") and line.count("(") == line.count(")"):
                changed[number] = ""
        elif "$vcc_lo" in line or "<0x" in line or " mmra " in line:
            changed[number] = _METADATA_ADDRESS.sub("", _RELAXATION.sub("", _whole_vcc(line)))
        elif _names_a_missing_slot(excerpt, number):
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
