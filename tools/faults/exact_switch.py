"""Drops a switch to exact mode. It was needed if a simulation then shows a store in helper lanes."""

import random
import re
from collections.abc import Iterator

from amdgpu_ls.isa.target import make_target
from amdgpu_ls.readers.mir.function import MirFunction
from amdgpu_ls.readers.mir.reader import read_mir_function
from amdgpu_ls.workspace.documents.document import Document
from tools.faults import Fault, Kind, machine_functions, with_line
from tools.lane_modes.simulator import LIVE_LANES, trace

_AND = re.compile(r"\s*(\$exec(?:_lo)?) = S_AND_B\d\d (?:killed )?\1, ")
_AND_SAVEEXEC = re.compile(r"(.* = )S_AND_SAVEEXEC_B(\d\d) ")
_RUNS = 12

_ANY_TARGET = make_target("amdgcn", None)


def inject(document: Document, rng: random.Random) -> Iterator[Fault]:
    places = [
        (section, number, dropped)
        for section in machine_functions(document)
        if any("S_WQM_" in line for line in section.code.lines)
        for number, line in enumerate(section.code.lines)
        if (dropped := _without_switch(line)) is not None
    ]
    rng.shuffle(places)
    for section, number, dropped in places:
        lines = section.code.lines
        faulty = (*lines[:number], *([dropped] if dropped else []), *lines[number + 1 :])
        if _writes_in_helper_lanes(read_mir_function(faulty, _ANY_TARGET)) and not _writes_in_helper_lanes(
            read_mir_function(lines, _ANY_TARGET)
        ):
            row = section.file_line(number)
            yield Fault(
                section.name, with_line(document, row, dropped), f"line {row + 1}: {lines[number].strip()}"
            )


def _without_switch(line: str) -> str | None:
    if found := _AND_SAVEEXEC.match(line):
        return f"{found[1]}S_MOV_B{found[2]} {'$exec' if found[2] == '64' else '$exec_lo'}"
    return "" if _AND.match(line) else None


def _writes_in_helper_lanes(function: MirFunction) -> bool:
    return any(
        lanes & ~LIVE_LANES and instruction.opcode.disables_wqm
        for seed in range(_RUNS)
        for instruction, lanes in trace(function, random.Random(seed))
    )


KINDS = [Kind("drop-exact-switch", ("helper-lane-store",), inject)]
