"""Counter waits that are deleted or weakened. One was needed if `si-insert-waitcnts` puts it back."""

import random
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from amdgpu_ls.isa.target import Target
from amdgpu_ls.isa.waits import Wait, encode_wait
from amdgpu_ls.llvm.invoke import target_flags
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.waits import wait_of
from amdgpu_ls.model.context import is_mir
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.workspace.documents.document import Document
from tools.corpus import opened, run
from tools.faults import Fault, Kind, machine_functions, with_line

_LEFT_OUT = ("S_WAITCNT_DEPCTR",)  # it belongs to the `hazard` rule
_ROUNDS, _FUNCTIONS_PER_ROUND = 4, 8

Spoil = Callable[[str, MachineInstr, Wait, Target, random.Random], str]


class _Change(NamedTuple):
    function: str
    line: int
    text: str


def _deleted(line: str, instruction: MachineInstr, wait: Wait, target: Target, chance: random.Random) -> str:
    return ""


def _weakened(line: str, instruction: MachineInstr, wait: Wait, target: Target, chance: random.Random) -> str:
    """By the least that is possible: one more operation on one counter."""
    counter = chance.choice(list(wait))
    operand = encode_wait(instruction.name, {**wait, counter: wait[counter] + 1}, target)
    return re.sub(r"(?<= )-?\d+\b", str(operand), line, count=1)


def _inject(spoil: Spoil, document: Document, chance: random.Random) -> Iterator[Fault]:
    """Functions do not affect each other, so one run of llc judges a change in each of several."""
    sections = machine_functions(document)
    tried: set[_Change] = set()
    for _ in range(_ROUNDS):
        chosen = chance.sample(sections, min(len(sections), _FUNCTIONS_PER_ROUND))
        picked = (_change(spoil, document, section, chance) for section in chosen)
        changes = [change for change in picked if change and change not in tried]
        tried.update(changes)
        if not changes or not (expected := _with_waits_inserted(document, [])):
            continue
        restored = _with_waits_inserted(document, changes)
        for function, line, text in changes:
            if restored.get(function) == expected[function]:
                old = document.buffer.lines[line].strip()
                description = f"line {line + 1}: `{old}` became `{text.strip()}`"
                yield Fault(function, with_line(document, line, text), description)


def _change(spoil: Spoil, document: Document, section: Section, chance: random.Random) -> _Change | None:
    context = document.context(section)
    if not is_mir(context):
        return None
    waits = [
        (instruction, wait)
        for instruction in context.function.instructions
        if instruction.name not in _LEFT_OUT and (wait := wait_of(instruction, context.target))
    ]
    if not waits or context.target.generation is None:
        return None
    instruction, wait = chance.choice(waits)
    line = section.file_line(instruction.line)
    return _Change(
        section.name, line, spoil(document.buffer.lines[line], instruction, wait, context.target, chance)
    )


def _with_waits_inserted(document: Document, changes: list[_Change]) -> dict[str, tuple[str, ...]]:
    """Each function's code after the changes and the pass. Empty if llc cannot read its own output."""
    lines = list(document.buffer.lines)
    for change in changes:
        lines[change.line] = change.text
    flags = target_flags(document.configuration)
    outcome = run(["llc-22", "-x=mir", *flags, "-run-pass=si-insert-waitcnts", "-o=-"], "\n".join(lines))
    sections = [] if outcome.status else machine_functions(opened(outcome.output, "after.mir"))
    return {section.name: tuple(map(_bare, section.code.lines)) for section in sections}


def _bare(line: str) -> str:
    return line.partition(", debug-location")[0].strip()


KINDS = [
    Kind("delete-wait", ("missing-wait",), partial(_inject, _deleted)),
    Kind("weaken-wait", ("missing-wait",), partial(_inject, _weakened)),
]
