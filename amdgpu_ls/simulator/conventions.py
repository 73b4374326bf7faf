"""The calling conventions of shaders and callable functions: which registers carry which values."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from amdgpu_ls.isa.address_spaces import BUFFER_FAT_POINTER, BUFFER_STRIDED_POINTER
from amdgpu_ls.isa.registers import preserved_by
from amdgpu_ls.isa.semantics.bits import Bits, blend, constant
from amdgpu_ls.isa.target import Target
from amdgpu_ls.simulator.run import UnsupportedError
from amdgpu_ls.simulator.signature import Parameter, Signature
from amdgpu_ls.simulator.types import Kind, Type, aligned
from amdgpu_ls.simulator.values import Value, fitted, repacked

CALLABLE = frozenset({"ccc", "fastcc", "coldcc"})
GFX = "amdgpu_gfx"
CHAIN = frozenset({"amdgpu_cs_chain", "amdgpu_cs_chain_preserve"})
STACK_POINTER, FRAME_POINTER, RETURN_ADDRESS = "$sgpr32", "$sgpr33", ("$sgpr30", "$sgpr31")
ALLOCATABLE = re.compile(r"\$[sva]gpr\d+")

Location = str | int
"""A register of 32 bits, or an offset from the stack pointer at the call."""


class Group(NamedTuple):
    """Scalars that go into registers together: a pair of 16-bit elements, or else one."""

    scalars: tuple[Type, ...]
    is_float: bool
    """Whether LLVM takes its registers as floats."""

    @property
    def widths(self) -> tuple[int, ...]:
        return tuple(each.bits for each in self.scalars)

    @property
    def words(self) -> int:
        return -(-sum(self.widths) // 32)


class Passing(NamedTuple):
    arguments: list[list[Location]]
    """For each parameter, its words. For `byval`, where the copy starts. Empty for a skipped one."""
    results: list[str]
    result_pointer: Location | None
    """Where a result is too large for the registers, the private address at which it is stored."""

    @property
    def registers(self) -> set[str]:
        """Those of the arguments."""
        places = (self.result_pointer, *chain.from_iterable(self.arguments))
        return {each for each in places if isinstance(each, str)}


def groups_of(type_: Type, target: Target) -> list[Group]:
    groups = []
    for _, leaf in type_.leaves:
        scalar = leaf.scalar
        if scalar.bits == 16 and (target.generation or 9) < 8:
            raise UnsupportedError("16-bit arguments and results are not simulated before GFX8")
        if scalar.kind is Kind.POINTER and scalar.address_space == BUFFER_STRIDED_POINTER:
            raise UnsupportedError("a strided buffer pointer is passed")
        if scalar.text == "bfloat" and target.llvm_version < 18:
            raise UnsupportedError("`bfloat` arguments and results are not simulated before LLVM 18")
        if leaf.kind is Kind.VECTOR and scalar.bits > 32 and scalar.bits % 32:
            raise UnsupportedError(f"LLVM has no working convention for a vector of `{scalar.text}`")
        step = 2 if scalar.bits == 16 else 1
        is_bf16_pair = leaf.kind is Kind.VECTOR and scalar.text == "bfloat"
        is_float = scalar.kind is Kind.FLOAT and scalar.bits <= 32 and not is_bf16_pair
        groups += [Group((scalar,) * min(step, leaf.count - n), is_float) for n in range(0, leaf.count, step)]
    return groups


def to_registers(
    value: Value, type_: Type, attributes: Mapping[str, str], target: Target, junk: Bits
) -> list[Bits]:
    """`junk` is for the bits that the convention leaves open."""
    words, scalars = [], iter(value)
    for group in groups_of(type_, target):
        own = repacked([next(scalars) for _ in group.scalars], group.widths, (32,) * group.words)
        if used := sum(group.widths) % 32:
            own[-1] = extended(own[-1], used, attributes) or blend(
                constant((1 << used) - 1).value, own[-1], junk
            )
        words += [*own[1:], own[0]] if _is_fat_pointer(group) else own
    return words


def from_registers(words: Sequence[Bits], type_: Type, target: Target) -> list[Bits]:
    value, rest = [], iter(words)
    for group in groups_of(type_, target):
        own = [next(rest) for _ in range(group.words)]
        own = [own[-1], *own[:-1]] if _is_fat_pointer(group) else own
        value += repacked(own, (32,) * len(own), group.widths)
    return value


def is_extended(type_: Type, attributes: Mapping[str, str]) -> bool:
    """Whether it is a short integer whose whole register counts."""
    return (
        type_.kind is Kind.INTEGER
        and type_.bits < 32
        and ("signext" in attributes or "zeroext" in attributes)
    )


def extended(scalar: Bits, bits: int, attributes: Mapping[str, str]) -> Bits | None:
    """To 32 bits, if it is `signext` or `zeroext`."""
    if "signext" not in attributes and "zeroext" not in attributes:
        return None
    word, kind = fitted(scalar, 32), np.int32 if "signext" in attributes else np.uint32
    value = ((word.value << 32 - bits).view(kind) >> 32 - bits).view(np.uint32)
    return Bits(value, None if word.undefined is None else np.negative(word.is_undefined.astype(np.uint32)))


def _is_fat_pointer(group: Group) -> bool:
    """It is passed as its resource and then its offset, which is its low word."""
    return group.scalars[0].kind is Kind.POINTER and group.scalars[0].address_space == BUFFER_FAT_POINTER


def passing_of(
    signature: Signature,
    target: Target,
    taken: Collection[str] = (),
    skipped: Collection[int] = (),
    byval: Mapping[int, Type] | None = None,
) -> Passing:
    """`taken` are the registers of special inputs. `skipped` and `byval` go by a parameter's index."""
    convention = signature.calling_convention
    if signature.is_variadic:
        raise UnsupportedError("variadic functions are not simulated")
    if convention in CALLABLE:
        sgprs, vgprs, result_vgprs = range(30 if target.llvm_version > 17 else 0), range(31), 32
    elif convention == GFX:
        sgprs, vgprs, result_vgprs = range(4, 30), range(32), 136
    elif convention in CHAIN:
        sgprs, vgprs, result_vgprs = range(105), range(8, 255), 0
    elif signature.is_shader:
        sgprs, vgprs, result_vgprs = range(106), range(136), 136
    else:
        raise UnsupportedError(f"the calling convention `{convention}` is not simulated")
    free = _Free(sgprs, vgprs, taken, lends_vgprs=convention != GFX)
    results = list(_results(signature, target))
    pointer = None
    if len(results) > result_vgprs and not signature.is_shader:
        results, pointer = [], free.next(is_inreg=False)
    arguments = [
        [] if index in skipped else free.locations(parameter, (byval or {}).get(index), target)
        for index, parameter in enumerate(signature.parameters)
    ]
    return Passing(arguments, results, pointer)


@cache
def callee_saved(convention: str, target: Target) -> frozenset[str]:
    """Those that every LLVM keeps, in the lanes that are on."""
    mask = "csr_amdgpu_si_gfx" if convention == GFX else "csr_amdgpu"
    names = preserved_by(mask + "_gfx90ainsts" * target.has("gfx90a-insts")) or frozenset()
    return frozenset(filter(ALLOCATABLE.fullmatch, names)) | {STACK_POINTER, FRAME_POINTER}


def scalar_results(signature: Signature, target: Target) -> list[bool]:
    """For each scalar of the result, whether it is in SGPRs, as a shader's integers are."""
    groups = groups_of(signature.result, target)
    return [signature.is_shader and not group.is_float for group in groups for _ in group.scalars]


def _results(signature: Signature, target: Target) -> Iterator[str]:
    counts = {"s": 0, "v": 0}
    for group in groups_of(signature.result, target):
        bank = "s" if signature.is_shader and not group.is_float else "v"
        for _ in range(group.words):
            yield f"${bank}gpr{counts[bank]}"
            counts[bank] += 1


class _Free:
    """What does not fit its registers goes to the stack. Some conventions lend `inreg` values VGPRs first."""

    def __init__(self, sgprs: range, vgprs: range, taken: Collection[str], *, lends_vgprs: bool) -> None:
        self._lends_vgprs = lends_vgprs
        self._sgprs = (name for number in sgprs if (name := f"$sgpr{number}") not in taken)
        self._vgprs = (name for number in vgprs if (name := f"$vgpr{number}") not in taken)
        self.stack_bytes = 0

    def locations(self, parameter: Parameter, byval: Type | None, target: Target) -> list[Location]:
        if byval:
            alignment = int(parameter.attributes.get("align") or byval.alignment)
            return [self._stack(max(byval.size, 4), max(alignment, 4))]
        words = sum(group.words for group in groups_of(parameter.type, target))
        return [self.next(is_inreg="inreg" in parameter.attributes) for _ in range(words)]

    def next(self, *, is_inreg: bool) -> Location:
        if is_inreg and (register := next(self._sgprs, None)):
            return register
        return (next(self._vgprs, None) if self._lends_vgprs or not is_inreg else None) or self._stack(4, 4)

    def _stack(self, size: int, alignment: int) -> int:
        offset = aligned(self.stack_bytes, alignment)
        self.stack_bytes = offset + size
        return offset
