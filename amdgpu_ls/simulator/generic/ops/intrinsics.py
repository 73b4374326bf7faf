"""Calls of intrinsics. Their tables say which of the `s32` and `s16` are floats."""

import re

from amdgpu_ls.isa.intrinsics import Intrinsic, intrinsic
from amdgpu_ls.machine.operands import OperandKind
from amdgpu_ls.simulator import types
from amdgpu_ls.simulator.errors import UnsupportedError
from amdgpu_ls.simulator.generic.builder import Builder, generic
from amdgpu_ls.simulator.generic.registers import I32, Typed, as_float, immediate
from amdgpu_ls.simulator.types import Type

_OVERLOAD = re.compile(r"\bT\d+\b")
_FLOAT = re.compile(r"float|half|double")
_FROM_DISPATCH = re.compile(
    r"llvm\.amdgcn\.(work(item|group)\.id|dispatch|kernarg|implicit|queue|lds\.kernel)"
)
_INTEGER = re.compile(r"i(\d+)")


def _as_stated(known: Intrinsic, stated: str, type_: Type) -> Type:
    if ":" not in stated and (overload := _OVERLOAD.search(stated)):
        everything = (*known.results, *known.parameters)
        stated = next((each for each in everything if each.startswith(f"{overload[0]}:")), stated)
    if "bfloat" in stated or (_FLOAT.search(stated) and ".bf16" in known.name and type_.scalar.bits == 16):
        return types.shaped_like(type_, types.floating("bfloat"))
    return as_float(type_) if _FLOAT.search(stated) else type_


def _intrinsic(b: Builder) -> Intrinsic:
    name = b.operand(OperandKind.INTRINSIC).name
    if not (known := intrinsic(name)):
        raise UnsupportedError(f"`{name}` has no semantics")
    if _FROM_DISPATCH.match(name) and not b.program.signature:
        raise UnsupportedError(f"it calls `{name}`, and has no IR to say which inputs it gets")
    return known


@generic("INTRINSIC(_CONVERGENT)?(_W_SIDE_EFFECTS)?")
def _call(b: Builder, *inputs: Typed) -> list[Typed]:
    known, operands = _intrinsic(b), []
    for stated, given in zip(known.parameters, inputs, strict=True):
        if given.number is not None:
            width = _INTEGER.fullmatch(stated)
            given = immediate(given.number, types.integer(int(width[1])) if width else I32)
        operands.append(given._replace(type=_as_stated(known, stated, given.type)))
    stated_results = known.results if len(known.results) == len(b.types) else [""] * len(b.types)
    results = tuple(_as_stated(known, *pair) for pair in zip(stated_results, b.types, strict=True))
    return b.several(known.name, results, *operands, flags=b.at.flags, symbol=known.name)


@generic("AMDGPU_INTRIN_IMAGE_(LOAD(_NORET)?|STORE)")
def _image(b: Builder, *inputs: Typed) -> list[Typed]:
    """The legalizer has packed the address, and the two values of an exchange, into vectors."""
    known, (*given, is_16_bit) = _intrinsic(b), inputs
    if is_16_bit.number or (given[-2].number or 0) & 3:
        raise UnsupportedError(f"`{b.at.name}` with 16-bit addresses or a status has no semantics")
    last = 5 if known.parameters[-3] == "i1" else 3
    first = 2 if "STORE" in b.name else int(".atomic." not in known.name)
    packed = given[first:-last]
    data = [packed.pop(0)] if not first else []
    if known.name.split(".")[4] == "cmpswap":
        data = [Typed(data[0].type.scalar, [each]) for each in data[0].value]
    count = len(known.parameters) - first - len(data) - last
    address = [Typed(I32, [word]) for each in packed for word in each.value][:count]
    return _call(b, *given[:first], *data, *address, *given[-last:])
