"""The DS instructions that access LDS or GDS."""

import numpy as np

from amdgpu_ls.isa.address_spaces import LDS, REGION
from amdgpu_ls.isa.semantics.bits import Bits, computed_from
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.simulator.machine.operands import M0, needed
from amdgpu_ls.simulator.machine.registry import handles
from amdgpu_ls.simulator.machine.transfers import data_of, loaded, transfer_of, updated, write_loaded
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.memory.pointers import Pointer


def _pointer(waves: Waves, at: DecodedInstr) -> Pointer:
    """The limit that older processors take from m0 is not checked."""
    (address,) = waves.read(at.operand("addr") or M0, 1)
    if "_ADDTID" in at.name:
        address = computed_from((address.value & 0xFFFF) + waves.launch.lane * np.uint32(4), [address])
    return Pointer(REGION if at.immediate("gds") else LDS, address, (at.immediate("offset") or 0) & 0xFFFF)


@handles(lambda opcode: opcode.is_ds)
def _access(waves: Waves, at: DecodedInstr) -> None:
    transfer, pointer = transfer_of(at.name), _pointer(waves, at)
    data = [data_of(waves, each, transfer) for name in ("data0", "data1") if (each := at.operand(name))]
    if at.operand("offset0"):
        stride = transfer.size * (64 if "ST64" in at.name else 1)
        pointers = [
            pointer.plus(stride * ((at.immediate(name) or 0) & 0xFF)) for name in ("offset0", "offset1")
        ]
    else:
        # Before GFX11, the value to compare with comes first.
        pointers, data = [pointer], [sum(data[::-1] if "_CMPST_" in at.name else data, list[Bits]())]
    results: list[Bits] = []
    for index, each_pointer in enumerate(pointers):
        if transfer.is_load:
            results += loaded(waves, transfer, each_pointer, waves.exec)
        elif transfer.atomic:
            results += updated(waves, at, transfer, each_pointer, data[index], waves.exec)
        else:
            waves.memory.store(each_pointer, data[index], transfer.size, waves.exec)
    if at.opcode.def_count:
        write_loaded(waves, at, transfer.half, results)


@handles("DS_APPEND|DS_CONSUME")
def _append(waves: Waves, at: DecodedInstr) -> None:
    operation = "add" if at.name == "DS_APPEND" else "sub"
    waves.write(needed(at, "vdst"), [waves.memory.count_lanes(_pointer(waves, at), operation, waves.exec)])
