"""Seeded faults in llc's final MIR, to measure how many the rules catch.

Each other module here has `KINDS`, a list of `Kind`.
"""

import random
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from amdgpu_ls.discovery import collect
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.workspace.documents.document import Document
from tools.corpus import BEFORE_WAITS, final_mir, opened, printed, without_run_line


class Fault(NamedTuple):
    function: str
    text: str
    """The whole file, with this one fault in it."""
    description: str


class Kind(NamedTuple):
    name: str
    codes: tuple[str, ...]
    """An alarm with any of these in the function counts as a catch."""
    inject: Callable[[Document, random.Random], Iterator[Fault]]
    """Faults in a random order, each shown to be one by some other means than the rules."""


class Trial(NamedTuple):
    kind: str
    origin: Path
    fault: Fault
    caught: bool
    is_undecidable: bool = False
    """With no RUN line, the faulty file is what llc prints before its wait pass, which is right."""


def all_kinds() -> dict[str, Kind]:
    return {kind.name: kind for kinds in collect(__name__, "KINDS") for kind in kinds}


def with_line(document: Document, line: int, text: str) -> str:
    """The file with one line replaced. An empty `text` keeps the numbers of the others."""
    lines = document.buffer.lines
    return "\n".join([*lines[:line], text, *lines[line + 1 :]])


def machine_functions(document: Document) -> list[Section]:
    return [section for section in document.source.sections if section.is_function and not section.is_ir]


def trials(path: Path, kinds: list[str], per_file: int, seed: int = 0, *, bare: bool = False) -> list[Trial]:
    """With `bare`, the rules get no RUN line to tell them the processor and the stage."""
    text = final_mir(path)
    if text is None:
        return []
    shown = without_run_line if bare else str
    original, found = opened(text), []
    clean = opened(shown(text)) if bare else original
    for kind in (all_kinds()[name] for name in kinds):
        faults = kind.inject(original, random.Random(f"{seed} {kind.name} {path.name}"))
        for fault in islice(faults, per_file):
            caught = _alarms(opened(shown(fault.text)), fault, kind) > _alarms(clean, fault, kind)
            is_same = (
                bare and not caught and fault.text.split() == (final_mir(path, BEFORE_WAITS) or "").split()
            )
            kept = fault._replace(text="" if caught else fault.text)
            found.append(Trial(kind.name, path, kept, caught, is_same))
    return found


def assembly_trials(path: Path, kinds: list[str], per_file: int, seed: int = 0) -> list[Trial]:
    """The same faults, in the assembly that llc prints for the faulty MIR."""
    text = final_mir(path)
    if text is None or (assembly := printed(text)) is None:
        return []
    original, clean, found = opened(text), opened(assembly, "final.s"), []
    names = {section.name for section in clean.source.functions()}
    for kind in (all_kinds()[name] for name in kinds):
        faults = kind.inject(original, random.Random(f"{seed} {kind.name} {path.name}"))
        for fault in islice(faults, per_file):
            if fault.function in names and (faulty := printed(fault.text)):
                caught = _alarms(opened(faulty, "final.s"), fault, kind) > _alarms(clean, fault, kind)
                found.append(Trial(kind.name, path, fault._replace(text="" if caught else faulty), caught))
    return found


def _alarms(document: Document, fault: Fault, kind: Kind) -> int:
    section = next(each for each in machine_functions(document) if each.name == fault.function)
    return sum(
        found.code in kind.codes and found.severity.is_alarm
        for found in document.diagnostics_on(section.span)
    )
