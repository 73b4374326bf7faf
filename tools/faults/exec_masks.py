"""Drops the AND with exec from a vcc branch's condition, where a concrete run shows that it matters."""

import random
import re
from collections.abc import Iterator

from amdgpu_ls.model.mir.function import MirFunction
from amdgpu_ls.model.mir.instruction import MirInstruction
from amdgpu_ls.model.subject import is_mir
from amdgpu_ls.workspace.document import Document
from tools.faults import Fault, Kind, machine_functions, with_line
from tools.faults.scalar_model import Wave

_MASKING = re.compile(r"(S_AND|S_ANDN2)_B(32|64)")
_RUNS = 60


def drop_mask(document: Document, rng: random.Random) -> Iterator[Fault]:
    sections = [each for each in machine_functions(document) if "CBRANCH_VCC" in "".join(each.lines)]
    for section in rng.sample(sections, len(sections)):
        subject = document.subject(section)
        assert is_mir(subject)
        needed = _needed_masks(subject.function, rng)
        for mask in rng.sample(needed, len(needed)):
            result, *sources = mask.explicit
            source = next(each for each in sources if not each.name.startswith("$exec"))
            bits = mask.name[-2:]
            plain = f"S_NOT_B{bits} {source.text}, implicit-def dead $scc"
            text = f"{result.text} = {plain if 'N2' in mask.name else f'S_MOV_B{bits} {source.text}'}"
            line = section.file_line(mask.line)
            yield Fault(section.name, with_line(document, line, f"    {text}"), f"line {line + 1}: {text}")


def _needed_masks(function: MirFunction, rng: random.Random) -> list[MirInstruction]:
    """Those without which some run takes a branch the other way."""
    needed: dict[MirInstruction, None] = {}
    for _ in range(_RUNS):
        wave, decisive = Wave(rng), None
        for instruction in wave.run(function):
            if instruction.name.startswith("S_CBRANCH_VCC") and decisive:
                needed[decisive] = None
            if any(result.name.startswith("$vcc") for result in instruction.defs):
                decisive = instruction if _is_decisive(wave, instruction) else None
    return list(needed)


def _is_decisive(wave: Wave, instruction: MirInstruction) -> bool:
    if not (found := _MASKING.fullmatch(instruction.name)):
        return False
    first, second = instruction.explicit[1:]
    if found[1] == "S_AND" and second.name.startswith("$exec"):
        first, second = second, first
    on, mask = wave.read(first), wave.read(second)
    if not first.name.startswith("$exec") or not on or mask is None:
        return False
    unmasked = mask if found[1] == "S_AND" else ~mask & 0xFFFFFFFF
    return bool(unmasked) and not unmasked & on


KINDS = [Kind("drop-exec-mask", ("missing-exec-mask",), drop_mask)]
