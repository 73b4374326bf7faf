"""Inputs as JSON: hexadecimal strings, and for what differs by lane a list that repeats across the wave."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from amdgpu_ls.isa.address_spaces import GLOBAL, LDS, REGION
from amdgpu_ls.isa.semantics.bits import Array, Flags
from amdgpu_ls.simulator.inputs.slots import Slot
from amdgpu_ls.simulator.inputs.trials import Trials

EXEC, WORKGROUP_SIZE, WORKGROUP_ID = "exec", "workgroup_size", "workgroup_id"
MEMORIES = {GLOBAL: "memory", LDS: "lds", REGION: "gds"}
_NUMBERED = re.compile(r"\$([sva])gpr(\d+)")


def register_name(name: str) -> str:
    """As assembly spells it: `v4` for `$vgpr4`."""
    return _NUMBERED.sub(r"\1\2", name).removeprefix("$")


def mir_name(name: str) -> str:
    """The reverse, which leaves MIR's own spelling as it is."""
    return "$" + re.sub(r"^([sva])(?=\d)", r"\1gpr", name.removeprefix("$"))


def key_of(slot: Slot) -> str:
    return register_name(slot.name) + ("" if slot.element is None else f"[{slot.element}]")


def mask_number(lanes: Flags) -> int:
    return int.from_bytes(np.packbits(lanes, bitorder="little").tobytes(), "little")


def repeating(values: Sequence[Any]) -> list[Any]:
    """The shortest start of them that, repeated, gives them all."""
    values = list(values)
    while len(values) % 2 == 0 and values[: len(values) // 2] == values[len(values) // 2 :] and values:
        values = values[: len(values) // 2]
    return values


def written(inputs: Trials, words: Mapping[tuple[int, int], int]) -> dict[str, Any]:
    """Of one trial. `words` are by address space and address."""
    frame = inputs.frame
    found = {
        key_of(slot): _values(slot, each, inputs.lanes_with_inputs)
        for slot, each in zip(inputs.slots, inputs.values, strict=True)
    }
    if inputs.is_kernel:
        axes = {WORKGROUP_SIZE: frame.workgroup_size, WORKGROUP_ID: frame.workgroup_id}
        found |= {name: [int(each[0, 0]) for each in values] for name, values in axes.items()}
    else:
        found[EXEC] = hex(mask_number(frame.lanes[0]))
    for (space, address), word in words.items():
        found.setdefault(MEMORIES.get(space, MEMORIES[GLOBAL]), {})[hex(address)] = hex(word)
    return found


def _values(slot: Slot, values: Array, lanes: Flags) -> Any:
    """Lanes that are off are shown with the first one's, so that the list is short."""
    if slot.is_uniform:
        return hex(int(values[0, 0]))
    row = np.broadcast_to(values, lanes.shape)[0]
    shown = row if slot.name.startswith("$") else np.where(lanes[0], row, row[lanes[0].argmax()])
    return repeating([hex(each) for each in shown.tolist()])
