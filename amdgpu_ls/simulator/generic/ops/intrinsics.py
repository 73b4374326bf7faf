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
_INTEGER = re.compile(r"i(\d+)")


def _as_stated(known: Intrinsic, stated: str, type_: Type) -> Type:
    if ":" not in stated and (overload := _OVERLOAD.search(stated)):
        everything = (*known.results, *known.parameters)
        stated = next((each for each in everything if each.startswith(f"{overload[0]}:")), stated)
    if "bfloat" in stated or (_FLOAT.search(stated) and ".bf16" in known.name and type_.scalar.bits == 16):
        return types.shaped_like(type_, types.floating("bfloat"))
    return as_float(type_) if _FLOAT.search(stated) else type_


@generic("INTRINSIC(_CONVERGENT)?(_W_SIDE_EFFECTS)?")
def _call(b: Builder, *inputs: Typed) -> list[Typed]:
    name = b.operand(OperandKind.INTRINSIC).name
    if not (known := intrinsic(name)):
        raise UnsupportedError(f"`{name}` has no semantics")
    operands = []
    for stated, given in zip(known.parameters, inputs, strict=True):
        if given.number is not None:
            width = _INTEGER.fullmatch(stated)
            given = immediate(given.number, types.integer(int(width[1])) if width else I32)
        operands.append(given._replace(type=_as_stated(known, stated, given.type)))
    stated_results = known.results if len(known.results) == len(b.types) else [""] * len(b.types)
    results = tuple(_as_stated(known, *pair) for pair in zip(stated_results, b.types, strict=True))
    return b.several(known.name, results, *operands, flags=b.at.flags, symbol=name)
