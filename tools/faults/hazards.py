"""Deleted hazard remedies. One was needed if llc's own hazard passes put it back in the same place."""

import random
from collections import Counter
from collections.abc import Iterator
from functools import partial

from amdgpu_ls.isa.target import make_target
from amdgpu_ls.llvm.invoke import target_flags
from amdgpu_ls.readers.mir.reader import read_mir_function
from amdgpu_ls.workspace.documents.document import Document
from tools.corpus import opened, run
from tools.faults import Fault, Kind, machine_functions, with_line

_PASSES = "-run-pass=post-RA-hazard-rec,amdgpu-wait-sgpr-hazards"
_REMEDIES = ("S_NOP", "S_WAITCNT_DEPCTR")
_MOST_TRIES = 8


def _remedies(text: str, function: str, opcode: str) -> Counter[int]:
    """How many there are after each number of other instructions."""
    section = next(each for each in machine_functions(opened(text)) if each.name == function)
    found: Counter[int] = Counter()
    others = 0
    for instruction in read_mir_function(section.code.lines, make_target("amdgcn", None)).instructions:
        found[others] += instruction.name == opcode
        others += instruction.name not in _REMEDIES
    return found


def _delete(opcode: str, document: Document, rng: random.Random) -> Iterator[Fault]:
    configuration, lines = document.configurations[0], document.buffer.lines
    # With no processor named, llc pads for a default one that the code may never run on.
    if configuration.target.processor is None:
        return
    places = [
        (section.name, line)
        for section in machine_functions(document)
        for line in range(section.span.line, section.stop)
        if lines[line].lstrip().startswith(f"{opcode} ")
    ]
    for function, line in rng.sample(places, min(len(places), _MOST_TRIES)):
        faulty = with_line(document, line, "")
        status, output, _ = run(["llc-22", "-x=mir", *target_flags(configuration), _PASSES, "-o=-"], faulty)
        if status:
            continue
        before, left, after = (
            _remedies(text, function, opcode) for text in ("\n".join(lines), faulty, output)
        )
        if (before - left) & (after - left):
            yield Fault(function, faulty, f"deleted `{lines[line].strip()}` on line {line + 1}")


KINDS = [
    Kind("delete-nop", ("hazard",), partial(_delete, "S_NOP")),
    Kind("delete-depctr", ("hazard",), partial(_delete, "S_WAITCNT_DEPCTR")),
]
