"""What a memory instruction does with its data, whichever way it forms its address."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from amdgpu_ls.isa.semantics.bits import Bits, Flags, blend, constant, halves, joined, shifted
from amdgpu_ls.isa.target import Target
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.simulator.machine.operands import needed
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.memory.atomics import Atomic, atomic_named
from amdgpu_ls.simulator.memory.pointers import Place
from amdgpu_ls.simulator.memory.transposes import transposed
from amdgpu_ls.simulator.run import UnsupportedError

_ADDRESSING = (
    r"(?:_(?:OFFSET|OFFEN|IDXEN|BOTHEN|ADDR64|VBUFFER|exact|SADDR|SVS|ST|IMM|SGPR|ADDTID|gfx9|agpr|ec|ci))"
)
_PLAIN = re.compile(
    r"(?:LOAD|STORE|READ|WRITE)(?:2(?:ST64)?)?(?:_LDS|_ASYNC_(?:TO|FROM)_LDS)?"
    r"_(?:(?P<sign>[SU]?)(?P<word>BYTE|SHORT|DWORD)(?:X(?P<times>\d+))?|(?P<kind>[BIU])(?P<bits>\d+))"
    r"(?P<half>_D16(?:_HI)?)?(?:_t16|_LDS|_TFE)?"
)
_TRANSPOSING = re.compile(r"READ_B(64|96)_TR_B(\d+)|LOAD_TR(?:16)?_B128(?:_w32)?")
_ATOMIC = re.compile(r"(?:ATOMIC_)?(?:PK_)?([A-Z_]+?)(?:2|2ST64)?(?:_(X2|[BIUF]32|[BIUF]64|B?F16))?")
_BYTES = {"BYTE": 1, "SHORT": 2, "DWORD": 4}
_FLOATS = {"F16": "half", "BF16": "bfloat", "F32": "float", "F64": "double"}
_ATOMIC_NAMES = {
    **{name.upper(): name for name in ("add", "sub", "rsub", "and", "or", "xor", "mskor", "wrap")},
    **{name.upper(): name for name in ("smin", "smax", "umin", "umax")},
    **dict.fromkeys(("SWAP", "WRXCHG"), "xchg"),
    **dict.fromkeys(("CMPSWAP", "CMPST", "CMPSTORE"), "cmpxchg"),
    **dict.fromkeys(("CSUB", "SUB_CLAMP"), "usub_sat"),
    "COND_SUB": "usub_cond",
    "INC": "uinc_wrap",
    "DEC": "udec_wrap",
}


class Transfer(NamedTuple):
    size: int
    """In bytes."""
    is_load: bool = False
    atomic: Atomic | None = None
    is_signed: bool = False
    half: int | None = None
    """The first bit of the half of its register that a d16 instruction uses."""
    transpose: tuple[int, int] | None = None
    """The bits of an element, and the lanes of a group."""

    @property
    def words(self) -> int:
        return -(-self.size // 4)


def stem_of(name: str) -> str:
    """Without its encoding and its way of addressing: `LOAD_DWORDX2`, `ADD_U32`."""
    return re.sub(rf"^(S_)?(T?BUFFER|GLOBAL|FLAT|SCRATCH|DS|S)_|({_ADDRESSING}|_RTN)(?=_|$)", "", name)


@cache
def transfer_of(name: str) -> Transfer:
    stem = stem_of(name)
    if found := _PLAIN.fullmatch(stem):
        size = int(found["bits"]) // 8 if found["bits"] else _BYTES[found["word"]] * int(found["times"] or 1)
        half = {"_D16": 0, "_D16_HI": 16}.get(found["half"])
        is_signed = found["sign"] == "S" or found["kind"] == "I"
        return Transfer(size, stem.startswith(("LOAD", "READ")), None, is_signed, half)
    if found := _TRANSPOSING.fullmatch(stem):
        return Transfer(
            int(found[1] or 128) // 8, True, transpose=(int(found[2]), 16) if found[2] else (16, 8)
        )
    if found := _ATOMIC.fullmatch(stem):
        operation, type_ = found.groups("")
        size = 8 if type_ == "X2" or type_.endswith("64") else 4
        if operation in ("FMIN", "FMAX"):
            operation, type_ = operation[1:], f"F{8 * size}"
        if type_ in _FLOATS and operation in ("ADD", "MIN", "MAX"):
            return Transfer(size, atomic=atomic_named(f"f{operation.lower()}", _FLOATS[type_]))
        if operation in ("MIN", "MAX"):
            operation = ("S" if type_[0] == "I" else "U") + operation
        if operation in _ATOMIC_NAMES and type_ not in _FLOATS:
            return Transfer(size, atomic=atomic_named(_ATOMIC_NAMES[operation]))
    raise UnsupportedError(f"`{name}` has no semantics")


def loaded(waves: Waves, transfer: Transfer, place: Place, lanes: Flags) -> list[Bits]:
    words = waves.memory.load(place, transfer.size, lanes)
    if transfer.is_signed:
        unused = 32 - 8 * transfer.size
        value, undefined = (
            None if each is None else ((each << unused).view(np.int32) >> unused).view(np.uint32)
            for each in words[0]
        )
        assert value is not None
        return [Bits(value, undefined)]
    return transposed(words, *transfer.transpose, lanes) if transfer.transpose else words


def write_loaded(waves: Waves, at: DecodedInstr, half: int | None, words: list[Bits]) -> None:
    result = needed(at, "vdst", "vdata", "sdst")
    if half is not None and not at.name.endswith("_t16"):
        kept = at.operand("vdst_in") or at.operand("vdata_in") or result
        other = waves.read(kept, 1)[0]
        if _clears_other_half(at.target):
            other = Bits(constant(0).value, constant(-1).value)
        words = [blend(constant(0xFFFF << half).value, shifted(words[0], half), other)]
    waves.write(result, words + [constant(0)] * ("_TFE" in at.name))


def _clears_other_half(target: Target) -> bool:
    """With ECC a d16 load writes its whole register, and code must suit that unless it turns ECC off."""
    return target.has("sramecc-support") and "-sramecc" not in target.mattr


def data_of(waves: Waves, operand: Operand, transfer: Transfer) -> list[Bits]:
    words = waves.read(operand, transfer.words)
    return [shifted(words[0], -16)] if transfer.half else words


def updated(
    waves: Waves, at: DecodedInstr, transfer: Transfer, place: Place, data: Sequence[Bits], lanes: Flags
) -> list[Bits]:
    """An atomic's operands come as one list of words, and what it finds goes as another."""
    assert transfer.atomic
    operands = list(data) if transfer.size == 4 else [*map(joined, data[::2], data[1::2])]
    old = waves.memory.update(place, transfer.atomic, operands, lanes, is_used=at.opcode.def_count > 0)
    return [old] if transfer.size == 4 else halves(old)


def run_transfer(waves: Waves, at: DecodedInstr, place: Place, lanes: Flags) -> None:
    """For all but DS instructions, which have their data in two operands."""
    transfer = transfer_of(at.name)
    if transfer.is_load:
        write_loaded(waves, at, transfer.half, loaded(waves, transfer, place, lanes))
        return
    given = needed(at, "vdata_in", "vdata", "sdata")
    if not transfer.atomic:
        waves.memory.store(place, data_of(waves, given, transfer), transfer.size, lanes)
        return
    data = waves.read(given, transfer.words * (1 + (transfer.atomic.name == "cmpxchg")))
    old = updated(waves, at, transfer, place, data, lanes)
    if at.opcode.def_count:
        waves.write(at.explicit[0], old if at.opcode.is_flat else old + data[len(old) :])
