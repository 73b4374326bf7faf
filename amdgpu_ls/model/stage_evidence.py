"""What machine code shows of llc's last passes, where no RUN line or banner says how far it has come.

MIR does not record its stage. But before `si-insert-waitcnts`, the only counter waits are soft ones and those
that the program asked for, so any other shows that the pass has run. One run of llc stops all its functions
at the same pass, so one that shows nothing is as far as the others.

This reads text, so that a file's other functions need not be parsed.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import compress, count, takewhile
from sys import intern
from typing import NamedTuple

from amdgpu_ls.isa.families import Family
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.stage import Stage, last_likely_stage
from amdgpu_ls.syntax.mir.keys import before_body
from amdgpu_ls.syntax.section import Section

_INSTRUCTION = re.compile(r"[ \t]++(?:[^=\"]*+= ++)?(?:[a-z][-\w]*+ ++)*+(?!DBG_|CFI_)([A-Z]\w++)")
_VIRTUAL_DEF = re.compile(r"[ \t]++(?:[a-z-]++ ++)*+%")
_VIRTUAL = "%"
_ANY_WAIT = Family(r"S_WAIT\w*")
_COUNTER_WAIT = re.compile(r"S_WAITCNT(?:_[A-Z]+CNT)?|S_WAIT_\w+CNT")
_ALWAYS_WAITS = re.compile(r"S_SETPC_B64_return|S_LOAD_")
_ONLY_AFTER_WAITS = frozenset({"S_CLAUSE", "S_DELAY_ALU"})
_PADDING = frozenset({"S_NOP", "V_NOP_e32", "S_WAITCNT_DEPCTR", "S_DELAY_ALU"})
# Before LLVM 18 the memory legalizer's waits were not soft. No field came with 18, but this one did with 20.
_HAS_SOFT_WAITS = "noPhis:"
_PART_OF_FENCE = re.compile(r"BUFFER_(?:WB|INV|GL\d)\w*|S_BARRIER")
_ORDERED_ACCESS = re.compile(r"::.*\b(?:volatile|acquire|release|acq_rel|seq_cst)\b")
_FENCE = re.compile(r"^\s*fence\b", re.MULTILINE)
_WAIT_INTRINSIC = re.compile(r"@llvm\.amdgcn\.s\.wait(?:cnt|\.\w+cnt)\b")
_COPIES_OF_A_REQUEST = 2
"""Tail duplication may copy a wait, and a fence that both releases and acquires has two."""


class Traces(NamedTuple):
    """Of one machine function."""

    is_early: bool = False
    """It has something that is gone by the time of the wait pass."""
    waits: int = 0
    """The places with a wait that no neighbouring instruction accounts for."""
    is_late: bool = False
    """It has something that only comes after the wait pass."""
    is_padded: bool = False
    has_soft_waits: bool = False
    """Its LLVM is known to make the waits of fences and ordered accesses soft."""
    lacks_waits: bool = False
    """It has none, though it is called or has a scalar load."""


class Requests(NamedTuple):
    """What a function's IR has that becomes a wait before the wait pass."""

    waits: int = 0
    fences: int = 0


class Evidence(NamedTuple):
    is_early: bool = False
    has_waits: bool = False
    is_padded: bool = False
    """It has what the hazard pass, or a later one, adds. Alone that shows nothing: people write it too."""
    lacks_waits: bool = False

    @property
    def is_past_waits(self) -> bool:
        return self.has_waits and not self.is_early


def evidence_of(traces: Traces, requests: Requests) -> Evidence:
    requested = requests.waits + (0 if traces.has_soft_waits else requests.fences)
    has_waits = traces.is_late or traces.waits > requested * _COPIES_OF_A_REQUEST
    return Evidence(traces.is_early, has_waits, traces.is_padded, traces.lacks_waits)


def pooled(functions: Iterable[Evidence]) -> Evidence:
    """One function without its waits may have lost them, but not several where no other has any."""
    listed = list(functions)
    whole = Evidence(*map(any, zip(*listed, strict=True)))
    are_to_come = not whole.has_waits and sum(each.lacks_waits for each in listed) > 1
    return whole._replace(is_early=True) if are_to_come else whole


@analysis
def requests_of(ir: Section) -> Requests:
    text = "\n".join(ir.code.lines)
    return Requests(len(_WAIT_INTRINSIC.findall(text)), len(_FENCE.findall(text)))


@analysis
def traces_of(section: Section) -> Traces:
    return traces_in(section.code.lines)


@lru_cache(maxsize=2)
def traces_in(lines: tuple[str, ...]) -> Traces:
    fields = before_body(lines)
    body = lines[len(fields) + 1 :]
    names = [*takewhile(_VIRTUAL.__ne__, map(_opcode_on, body))]
    opcodes = set(names)
    if len(names) < len(body) or any(last_likely_stage(name) < Stage.WAITS_INSERTED for name in opcodes):
        return Traces(is_early=True)
    is_soft = any(line.startswith(_HAS_SOFT_WAITS) for line in fields)
    waits = sum(
        not _opcode_on(above).startswith("DS_GWS_")
        and (is_soft or not (_orders_memory(above) or _orders_memory(below)))
        for above, below in _around_waits([*compress(body, names)], [*filter(None, names)])
    )
    is_late, is_padded = (not opcodes.isdisjoint(kind) for kind in (_ONLY_AFTER_WAITS, _PADDING))
    lacks_waits = not _ANY_WAIT.is_among(opcodes) and any(map(_ALWAYS_WAITS.match, opcodes))
    return Traces(False, waits, is_late, is_padded, is_soft, lacks_waits)


@lru_cache(maxsize=1 << 16)
def _opcode_on(line: str) -> str:
    """`_VIRTUAL` if it defines a virtual register, and "" if it is no instruction, or only for debuggers."""
    if _VIRTUAL_DEF.match(line):
        return _VIRTUAL
    return intern(found[1]) if (found := _INSTRUCTION.match(line)) else ""


def _around_waits(lines: list[str], names: list[str]) -> Iterator[tuple[str, str]]:
    """The instructions above and below each run of waits. Selection puts one after every GWS operation."""
    kinds = set(filter(_COUNTER_WAIT.fullmatch, set(names)))
    waits = set(compress(count(), map(kinds.__contains__, names)))
    starts, stops = (
        sorted(at for at in waits if at - 1 not in waits),
        sorted(at + 1 for at in waits if at + 1 not in waits),
    )
    for start, stop in zip(starts, stops, strict=True):
        yield lines[start - 1] if start else "", lines[stop] if stop < len(lines) else ""


def _orders_memory(line: str) -> bool:
    return bool(_PART_OF_FENCE.match(_opcode_on(line)) or ("::" in line and _ORDERED_ACCESS.search(line)))
