"""Drops what nothing uses from a text that LLVM has printed.

One deletion can leave most of a function dead. With that gone, an attempt is quick, and many are alike.
"""

import re
from collections import Counter
from collections.abc import Collection

from amdgpu_ls.isa.intrinsics import intrinsic
from amdgpu_ls.isa.opcodes import opcode
from amdgpu_ls.syntax.section import Language

_NAME = re.compile(r"%[-\w$.]+")
_REGISTER = re.compile(r"%[-\w$]+")
# LLVM 16 takes no gap in the numbers of unnamed values.
_IR_RESULT = re.compile(r"  (%[-a-zA-Z$._][-\w$.]*) = (.*)")
_IR_EFFECT = re.compile(r"atomicrmw|cmpxchg|invoke|callbr|va_arg|load (?:atomic|volatile)")
_IR_CALL = re.compile(r"(?:\w*tail )?call [^@]*(?:@([\w.]+))?")
_MIR_RESULT = re.compile(r"    (%[-\w$]+)(?::\w+)?(?:\([^()]*\))? = (?:[a-z-]+ )*(\w+)(.*)")
_IR_ACTION = re.compile(r"  (?:store |fence |(?:\w*tail )?call void )")


def without_dead_code(text: str, language: Language) -> str:
    """It counts uses over the whole text, so a name that several functions have only keeps more alive."""
    names = _NAME if language is Language.IR else _REGISTER
    head, body, rest = text.partition("\nbody:") if language is Language.MIR else ("", "", text)
    uses, kept = Counter(names.findall(rest)), []
    for line in reversed(rest.split("\n")):
        found = (_IR_RESULT if language is Language.IR else _MIR_RESULT).match(line)
        if found and uses[found[1]] == 1 and _is_pure(found, language):
            uses.subtract(names.findall(line))
        else:
            kept.append(line)
    return head + body + "\n".join(reversed(kept))


def without_other_actions(text: str, lines: Collection[int]) -> str:
    """Of IR: with no store, fence or call of no result but on those lines."""
    return "\n".join(
        each for n, each in enumerate(text.split("\n")) if n in lines or not _IR_ACTION.match(each)
    )


def _is_pure(found: re.Match[str], language: Language) -> bool:
    if language is Language.MIR:
        known = opcode(found[2])
        acts = known is None or known.may_store or known.is_terminator or known.is_call
        return not acts and "volatile" not in found[3] and not re.search(r"implicit-def (?!dead)", found[3])
    if call := _IR_CALL.match(found[2]):
        callee = intrinsic(call[1]) if call[1] else None
        return callee is not None and not callee.has_side_effects and not callee.writes_memory
    return not _IR_EFFECT.match(found[2])
