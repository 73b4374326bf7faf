"""What a stray word in a MIR body was meant to be: a name with no sigil, a keyword, or a blank to fill in."""

import re
from itertools import islice, takewhile

from amdgpu_ls.isa.registers import register, subregister
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.readers.mir.function import MirFunction
from amdgpu_ls.rules.finding import Finding
from amdgpu_ls.rules.respelling import respelling
from amdgpu_ls.syntax.mir.statement import INSTRUCTION_FLAGS
from amdgpu_ls.syntax.nearest import MOST_SEARCHES, one_edit_away
from amdgpu_ls.text.span import Span
from amdgpu_ls.text.wording import did_you_mean

_OTHER_KEYWORDS = """implicit implicit-def def dead killed undef internal early-clobber debug-use renamable
    tied-def target-flags debug-location intrinsic intpred floatpred successors liveins load store from into
    volatile non-temporal dereferenceable invariant syncscope align basealign addrspace"""
_KEYWORDS = frozenset((*INSTRUCTION_FLAGS, *_OTHER_KEYWORDS.split()))
_WORD = re.compile(r"""(?<![-\w$.%@&!:])[A-Za-z_][-\w.]*|"[^"]*"|/\*.*?\*/|\([sp][0-9]+\)|<[^<>]*>""")
_NUMBERED = re.compile(r"(?:bb|stack|fixed-stack|const|jump-table)\.[0-9].*|(?:ir|ir-block|subreg)\..+")
_IN_ASSEMBLY = re.compile(r"([vsa])([0-9]+)")
_UNNAMED_SLOT = re.compile(r"op[0-9]+")
_KEYWORD_LENGTHS = range(4, 17)
_MOST_WORDS = 8


def slip_up_to(function: MirFunction, stumble: Span) -> Finding | None:
    """For a line that does not parse. Any word passes for a name, so the parser stumbles after it."""
    if stumble.line not in function.unread_lines[:MOST_SEARCHES]:
        return None
    text = function.lines[stumble.line]
    words = _WORD.finditer(text, text.rfind(",", 0, stumble.column) + 1)
    for word in islice(takewhile(lambda each: each.start() <= stumble.column, words), _MOST_WORDS):
        if word[0].startswith("bb.") and not text[: word.start()].strip():
            continue  # a label
        span = Span.on_line(stumble.line, *word.span())
        if word[0] not in _KEYWORDS and (found := _respelt(function, word[0], span)):
            return found
    return None


def stray_word(function: MirFunction, instruction: MachineInstr, word: str, span: Span) -> Finding | None:
    """For an operand that LLVM would take for a register mask. None if it may be meant as one."""
    if _UNNAMED_SLOT.fullmatch(word) or instruction.opcode.index_of(word) is not None:
        return Finding(span, f"`{word}` only names an operand of `{instruction.name}`; write its value here")
    if found := _respelt(function, word, span):
        return found
    if instruction.opcode.is_call or word.lower().startswith(("csr_", "amdgpu_")):
        return None
    return Finding(span, f"`{word}` is no operand: a register starts with `$` or `%`, and a global with `@`")


def _respelt(function: MirFunction, word: str, span: Span) -> Finding | None:
    if meant := _with_sigil(function, word):
        why = "lacks its sigil" if meant[1:] == word else "is not how MIR writes this"
    elif len(word) in _KEYWORD_LENGTHS and (meant := one_edit_away(word, _KEYWORDS)):
        why = "is no keyword"
    else:
        return None
    return Finding(span, f"`{word}` {why}{did_you_mean(meant)}", fix=respelling(span, meant))


def _with_sigil(function: MirFunction, word: str) -> str | None:
    if _NUMBERED.fullmatch(word) or f"%{word.partition('.')[0]}" in function.virtual_registers:
        return f"%{word}"
    if subregister(word):
        return f"%subreg.{word}"
    short = _IN_ASSEMBLY.fullmatch(word)
    name = f"{short[1]}gpr{short[2]}" if short else word.lower()
    return f"${name}" if name == "noreg" or register(name) else None
