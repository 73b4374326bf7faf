"""The operands of wait instructions, as integers, as symbolic text and as what they wait for.

A `Wait` maps each counter to the number of operations that may stay pending. Counters that it does
not wait for are left out, so an empty one waits for nothing.
"""

import re
from collections.abc import Mapping, Sequence
from enum import Enum
from functools import cache, lru_cache
from types import MappingProxyType
from typing import NamedTuple, TypeAlias

from amdgpu_ls.isa.target import Target


class Counter(Enum):
    # Up to gfx11; expcnt is on all generations.
    VM = "vmcnt"
    EXP = "expcnt"
    LGKM = "lgkmcnt"
    VS = "vscnt"
    # From gfx12.
    LOAD = "loadcnt"
    STORE = "storecnt"
    SAMPLE = "samplecnt"
    BVH = "bvhcnt"
    DS = "dscnt"
    KM = "kmcnt"
    X = "xcnt"
    ASYNC = "asynccnt"
    TENSOR = "tensorcnt"
    # The fields of S_WAITCNT_DEPCTR.
    HOLD_CNT = "hold_cnt"
    SA_SDST = "sa_sdst"
    VA_VDST = "va_vdst"
    VA_SDST = "va_sdst"
    VA_SSRC = "va_ssrc"
    VA_VCC = "va_vcc"
    VM_VSRC = "vm_vsrc"

    # Members are singletons, and Enum's own hash runs in Python, which dataflow over counters would feel.
    __hash__ = object.__hash__

    @property
    def symbol(self) -> str:
        """Its name in a symbolic operand: `Vmcnt`, `SaSdst`."""
        return self.value.title().replace("_", "")


Wait: TypeAlias = Mapping[Counter, int]

_BEFORE_GFX12 = {
    Counter.LOAD: Counter.VM,
    Counter.SAMPLE: Counter.VM,
    Counter.BVH: Counter.VM,
    Counter.STORE: Counter.VS,
    Counter.DS: Counter.LGKM,
    Counter.KM: Counter.LGKM,
}


class _Field(NamedTuple):
    counter: Counter
    bits: Sequence[int]  # positions in the operand, least significant first

    @property
    def limit(self) -> int:
        return (1 << len(self.bits)) - 1

    def read(self, operand: int) -> int:
        return sum((operand >> position & 1) << index for index, position in enumerate(self.bits))

    def write(self, count: int) -> int:
        return sum((count >> index & 1) << position for index, position in enumerate(self.bits))


def _fields(**bits: Sequence[int]) -> tuple[_Field, ...]:
    return tuple(_Field(Counter[name], positions) for name, positions in bits.items())


# S_WAITCNT's layout, by the first generation that has it.
_WAITCNT = {
    11: _fields(VM=range(10, 16), EXP=range(3), LGKM=range(4, 10)),
    10: _fields(VM=(0, 1, 2, 3, 14, 15), EXP=range(4, 7), LGKM=range(8, 14)),
    9: _fields(VM=(0, 1, 2, 3, 14, 15), EXP=range(4, 7), LGKM=range(8, 12)),
    0: _fields(VM=range(4), EXP=range(4, 7), LGKM=range(8, 12)),
}
_LAYOUTS = {
    "S_WAITCNT": _WAITCNT[11],
    "S_WAITCNT_VSCNT": _fields(VS=range(6)),
    "S_WAITCNT_VMCNT": _fields(VM=range(6)),
    "S_WAITCNT_EXPCNT": _fields(EXP=range(3)),
    "S_WAITCNT_LGKMCNT": _fields(LGKM=range(6)),
    "S_WAIT_LOADCNT_DSCNT": _fields(LOAD=range(8, 14), DS=range(6)),
    "S_WAIT_STORECNT_DSCNT": _fields(STORE=range(8, 14), DS=range(6)),
    "S_WAIT_LOADCNT": _fields(LOAD=range(6)),
    "S_WAIT_STORECNT": _fields(STORE=range(6)),
    "S_WAIT_SAMPLECNT": _fields(SAMPLE=range(6)),
    "S_WAIT_BVHCNT": _fields(BVH=range(3)),
    "S_WAIT_EXPCNT": _fields(EXP=range(3)),
    "S_WAIT_DSCNT": _fields(DS=range(6)),
    "S_WAIT_KMCNT": _fields(KM=range(5)),
    "S_WAIT_XCNT": _fields(X=range(6)),
    "S_WAIT_ASYNCCNT": _fields(ASYNC=range(6)),
    "S_WAIT_TENSORCNT": _fields(TENSOR=range(6)),
    "S_WAITCNT_DEPCTR": _fields(
        VA_VDST=range(12, 16),
        VA_SDST=range(9, 12),
        VA_SSRC=[8],
        HOLD_CNT=[7],
        VM_VSRC=range(2, 5),
        VA_VCC=[1],
        SA_SDST=[0],
    ),
    # These have no operand.
    "S_WAITCNT_lds_direct": (),
    "S_WAIT_IDLE": (),
}
_SUFFIX = re.compile(r"(_soft|_vi|(_gfx\d+)+)$")
_SYMBOLIC = re.compile(r"\.[A-Za-z]+_\d{1,3}(_[A-Za-z]+_\d{1,3})*")
_ALL_OFF = ".AllOff"


@cache
def hard_wait_name(opcode_name: str) -> str:
    """`S_WAITCNT` for `S_WAITCNT_soft`, and for encodings such as `S_WAITCNT_vi`."""
    return _SUFFIX.sub("", opcode_name)


def is_wait(opcode_name: str) -> bool:
    return opcode_name.startswith("S_WAIT") and hard_wait_name(opcode_name) in _LAYOUTS


def is_soft_wait(opcode_name: str) -> bool:
    return opcode_name.endswith("_soft") and is_wait(opcode_name)


def is_idle_wait(opcode_name: str, target: Target) -> bool:
    """gfx12 has no use for `S_WAITCNT`'s fields, and waits for everything."""
    return opcode_name == "S_WAIT_IDLE" or (opcode_name == "S_WAITCNT" and (target.generation or 0) >= 12)


def counter_on(target: Target, counter: Counter) -> Counter:
    """The target's counter for what gfx12 counts on this one."""
    generation = target.generation or 0
    if generation >= 12:
        return counter
    older = _BEFORE_GFX12.get(counter, counter)
    return Counter.VM if older is Counter.VS and generation < 10 else older


def wait_limits(opcode_name: str, target: Target) -> Wait:
    """The counters that the opcode can wait for, each with the count that means no wait."""
    return {field.counter: field.limit for field in _layout(opcode_name, target)}


@cache
def counter_limit(counter: Counter, target: Target) -> int:
    """The count that means no wait. A wait must ask for less."""
    return next(limits[counter] for name in _LAYOUTS if counter in (limits := wait_limits(name, target)))


@lru_cache(maxsize=4096)
def decode_wait(opcode_name: str, operand: int | str, target: Target) -> Wait | None:
    """Reads a wait's last explicit operand: an integer, or text such as `.Vmcnt_0_Lgkmcnt_1`.

    None if it is malformed, or if its meaning depends on a processor that is not known.
    """
    fields = _layout(opcode_name, target)
    if not fields:
        return None
    if isinstance(operand, str):
        return _decode_symbolic(operand, fields)
    if operand != 0 and _needs_generation(opcode_name, target):
        return None
    # LLVM takes a lone counter's operand whole, so a count past its width waits for nothing.
    counts = [operand & 0xFFFF] if len(fields) == 1 else [field.read(operand) for field in fields]
    return MappingProxyType({f.counter: n for f, n in zip(fields, counts, strict=True) if n < f.limit})


def encode_wait(opcode_name: str, wait: Wait, target: Target) -> int | None:
    """The integer operand, as llc writes it. None if the opcode or an unknown processor rules one out."""
    fields = _layout(opcode_name, target)
    if not _can_hold(fields, wait):
        return None
    operand = sum(field.write(min(wait.get(field.counter, field.limit), field.limit)) for field in fields)
    return None if operand != 0 and _needs_generation(opcode_name, target) else operand


def symbolic_wait(opcode_name: str, wait: Wait, target: Target) -> str | None:
    """The operand as LLVMs after 22 write it. None for opcodes with one counter, which stay integers."""
    fields = _layout(opcode_name, target)
    if len(fields) < 2 or not _can_hold(fields, wait):
        return None
    counts = [
        f"{f.counter.symbol}_{wait[f.counter]}" for f in fields if wait.get(f.counter, f.limit) < f.limit
    ]
    return "." + "_".join(counts) if counts else _ALL_OFF


def merge_waits(*waits: Wait) -> Wait:
    """The weakest wait that implies them all."""
    merged: dict[Counter, int] = {}
    for wait in waits:
        for counter, count in wait.items():
            merged[counter] = min(count, merged.get(counter, count))
    return merged


def wait_text(wait: Wait) -> str:
    """Such as `vmcnt(1) lgkmcnt(0)`."""
    return (
        " ".join(f"{counter.value}({wait[counter]})" for counter in Counter if counter in wait) or "no wait"
    )


def wait_encodings(wait: Wait, target: Target) -> list[tuple[str, int]]:
    """The opcodes that llc would use for the wait, each with its counts, on a known processor."""
    has_split_counters = (target.generation or 0) >= 12
    left = dict(wait)
    instructions = []
    for name in _LAYOUTS:
        if name != "S_WAITCNT_DEPCTR" and name.startswith("S_WAIT_") != has_split_counters:
            continue
        limits = wait_limits(name, target)
        taken = {counter: left[counter] for counter in limits if counter in left}
        if taken and (len(taken) == 2 or not name.endswith("CNT_DSCNT")):
            instructions.append((name, encode_wait(name, taken, target) or 0))
            left = {counter: count for counter, count in left.items() if counter not in taken}
    return instructions


@cache
def _layout(opcode_name: str, target: Target) -> tuple[_Field, ...]:
    name = hard_wait_name(opcode_name)
    fields = _LAYOUTS.get(name, ())
    if target.generation is None:
        return fields
    if name == "S_WAITCNT":
        return next(layout for first, layout in _WAITCNT.items() if target.generation >= first)
    has_hold_count = target.has("gfx10_b-encoding")
    return tuple(field for field in fields if has_hold_count or field.counter is not Counter.HOLD_CNT)


def _needs_generation(opcode_name: str, target: Target) -> bool:
    return target.generation is None and hard_wait_name(opcode_name) == "S_WAITCNT"


def _can_hold(fields: Sequence[_Field], wait: Wait) -> bool:
    return bool(fields) and wait.keys() <= {field.counter for field in fields}


def _decode_symbolic(text: str, fields: Sequence[_Field]) -> Wait | None:
    if text != _ALL_OFF and not _SYMBOLIC.fullmatch(text):
        return None
    by_symbol = {field.counter.symbol: field for field in fields}
    wait = {}
    for symbol, count in re.findall(r"([A-Za-z]+)_(\d+)", text):
        field = by_symbol.get(symbol)
        if field is None or int(count) >= field.limit:
            return None
        wait[field.counter] = int(count)
    return MappingProxyType(wait)
