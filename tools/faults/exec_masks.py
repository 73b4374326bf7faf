"""Drops exec from the arithmetic behind a vcc branch, where a concrete run shows that it matters."""

import random
import re
from collections.abc import Iterator

from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.model.context import is_mir
from amdgpu_ls.readers.mir.function import MirFunction
from amdgpu_ls.workspace.documents.document import Document
from tools.faults import Fault, Kind, machine_functions, with_line
from tools.faults.scalar_model import Wave

_MASKING = re.compile(r"S_(AND|ANDN2|XOR)_B(32|64)")
_RUNS = 40


def drop_mask(document: Document, rng: random.Random) -> Iterator[Fault]:
    sections = [each for each in machine_functions(document) if "CBRANCH_VCC" in "".join(each.lines)]
    for section in rng.sample(sections, len(sections)):
        context = document.context(section)
        assert is_mir(context)
        masks = list(filter(_masks_with_exec, context.function.instructions))
        for mask in rng.sample(masks, len(masks)):
            if any(_decides_a_branch(context.function, mask, seed) for seed in range(_RUNS)):
                line = section.file_line(mask.line)
                text = re.sub(r"\$exec(_lo)?\b", "-1", document.buffer.lines[line], count=1)
                yield Fault(section.name, with_line(document, line, text), f"line {line + 1}: {text.strip()}")


def _masks_with_exec(instruction: MachineInstr) -> bool:
    is_exec = [operand.name in ("$exec", "$exec_lo") for operand in instruction.explicit]
    return bool(_MASKING.fullmatch(instruction.name)) and any(is_exec) and not is_exec[0]


def _decides_a_branch(function: MirFunction, mask: MachineInstr, seed: int) -> bool:
    """Whether two runs, one without the mask, part at a vcc branch over lanes that are off."""
    right, wrong = Wave(random.Random(seed)), Wave(random.Random(seed), unmasked=mask)
    for instruction, twin in zip(right.run(function), wrong.run(function), strict=False):
        on = right.words["$exec_lo"]
        if instruction is not twin or on != wrong.words["$exec_lo"]:
            break
        if instruction.name.startswith("S_CBRANCH_VCC") and on and right.words.get("$vcc_lo") == 0:
            stray = wrong.words.get("$vcc_lo")
            if stray and not stray & on:
                return True
    return False


KINDS = [Kind("drop-exec-mask", ("missing-exec-mask",), drop_mask)]
