"""Deleted hazard remedies. One was needed if llc's own hazard passes put something back."""

import random
import re
from collections.abc import Iterator
from functools import partial

from amdgpu_ls.workspace.document import Document
from tools.corpus import run, target_flags
from tools.faults import Fault, Kind, machine_functions, with_line

_PASSES = "-run-pass=post-RA-hazard-rec,amdgpu-wait-sgpr-hazards"
_REMEDY = re.compile(r"^ +(?:S_NOP|S_WAITCNT_DEPCTR) \d+", re.MULTILINE)
_MOST_TRIES = 8


def _remedies_after_llc(document: Document, text: str) -> list[str] | None:
    flags = target_flags(document.configurations[0])
    status, output, _ = run(["llc-22", "-x=mir", *flags, _PASSES, "-o=-"], text)
    return None if status else _REMEDY.findall(output)


def _delete(opcode: str, document: Document, rng: random.Random) -> Iterator[Fault]:
    lines = document.buffer.lines
    places = [
        (section.name, line)
        for section in machine_functions(document)
        for line in range(section.span.line, section.stop)
        if lines[line].lstrip().startswith(f"{opcode} ")
    ]
    text = "\n".join(lines)
    # Where llc would add to its own output, what it puts back proves nothing.
    if not places or _remedies_after_llc(document, text) != _REMEDY.findall(text):
        return
    for function, line in rng.sample(places, min(len(places), _MOST_TRIES)):
        faulty = with_line(document, line, "")
        if _remedies_after_llc(document, faulty) not in (None, _REMEDY.findall(faulty)):
            yield Fault(function, faulty, f"deleted `{lines[line].strip()}` on line {line + 1}")


KINDS = [
    Kind("delete-nop", ("hazard",), partial(_delete, "S_NOP")),
    Kind("delete-depctr", ("hazard",), partial(_delete, "S_WAITCNT_DEPCTR")),
]
