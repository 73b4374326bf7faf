"""Asks the other LLVMs on the machine about what the chosen one refuses, where the file may be for them."""

from collections.abc import Callable
from contextlib import suppress

from amdgpu_ls.isa.versions import TABLES_VERSION, clamped
from amdgpu_ls.llvm.programs.discovery import embedded_llvm, installed_llvms, is_usable
from amdgpu_ls.llvm.programs.failures import TroubleError
from amdgpu_ls.llvm.programs.toolchain import Llvm
from amdgpu_ls.llvm.verification.ruling import Ruling, Verification
from amdgpu_ls.llvm.verification.version_skew import Skew
from amdgpu_ls.syntax.section import Language

_MOST_WITNESSES = 3


def with_second_opinion(
    first: Verification, skew: Skew, ask: Callable[[Llvm, list[str]], Verification]
) -> Verification:
    """What another accepts is no fault. What it refuses too is one, and its words are the better ones."""
    rulings = (first.module, *first.functions.values())
    if not any(ruling.objections or ruling.status for ruling in rulings):
        return first
    for witness in witnesses(skew):
        names = [name for name, ruling in first.functions.items() if _is_open(ruling)]
        if not names and not _is_open(first.module):
            break
        with suppress(TroubleError):
            second = ask(witness, names)
            first.module = _weighed(first.module, second.module, skew)
            first.functions |= {
                name: _weighed(first.functions[name], second.functions[name], skew) for name in names
            }
    return first


def witnesses(skew: Skew) -> list[Llvm]:
    """One of each version, the nearest to the tables first."""
    if not skew.rivals or (skew.llvm.major == TABLES_VERSION and not skew.is_certain):
        return []
    embedded = embedded_llvm() if skew.snapshot.language is Language.IR else None
    found = [*filter(None, [embedded]), *reversed(installed_llvms())]
    by_version = {
        each.major: each for each in found if is_usable(each) and clamped(each.major) in skew.rivals
    }
    return sorted(by_version.values(), key=lambda each: abs(each.major - TABLES_VERSION))[:_MOST_WITNESSES]


def _is_open(ruling: Ruling) -> bool:
    return not ruling.accepted and not ruling.accepted_by_another


def _weighed(first: Ruling, second: Ruling, skew: Skew) -> Ruling:
    if not _is_open(first):
        return first
    if second.accepted:
        status = skew.status(first.objections[0].message) if first.objections else first.status
        return Ruling(status=status, accepted_by_another=True)
    if not second.objections:
        return first
    lines = {objection.span.line for objection in second.objections}
    return Ruling(tuple(each for each in first.objections if each.span.line in lines) or second.objections)
