"""The intrinsics for the hardware's own integer and bit instructions, and those that change no value."""

from collections.abc import Callable
from functools import partial

import numpy as np

from amdgpu_ls.isa.semantics import bit_fields, integers
from amdgpu_ls.isa.semantics.bits import Array, Bits, computed_from
from amdgpu_ls.isa.semantics.integers import product_24
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.registry import elementwise, operation
from amdgpu_ls.simulator.lanes.reads import uniform
from amdgpu_ls.simulator.run import Run
from amdgpu_ls.simulator.values import Value, cut, repacked, to_words


def _signed(a: Array) -> Array:
    return a.view(f"i{a.itemsize}")


def _scalar(
    name: str, compute: Callable[..., Array], is_signed: bool = False, is_uniform: bool = False
) -> None:
    """Vector operands are seen as one integer, and so is the result."""

    @operation(f"llvm.amdgcn.{name}")
    def handler(run: Run, op: Operation, *operands: Value) -> Value:
        sources = [
            repacked(value, type_.widths, (sum(type_.widths),))[0]
            for value, type_ in zip(operands, op.operand_types, strict=True)
        ]
        sources = [uniform(run, each) for each in sources] if is_uniform else sources
        bits = sum(op.type.widths)
        result = compute(*(_signed(each.value) if is_signed else each.value for each in sources))
        return repacked([computed_from(cut(result, bits), sources)], (bits,), op.type.widths)


def _register_by_sign(letter: str, is_signed: bool) -> None:
    prefix = "s" if is_signed else "u"
    half, byte = (np.int16, np.int8) if is_signed else (np.uint16, np.uint8)
    _scalar(f"{prefix}bfe", bit_fields.extract_vector, is_signed)
    _scalar(f"mul.{letter}24", product_24, is_signed)
    _scalar(f"mulhi.{letter}24", lambda a, b: product_24(a, b) >> 32, is_signed)
    _scalar(f"cvt.pk.{letter}16", partial(integers.pack_saturated, dtype=half), is_signed)
    _scalar(f"ashr.pk.{letter}8.i32", partial(integers.shift_and_pack, dtype=byte), is_signed=True)
    for name, pick in (("min", np.minimum), ("max", np.maximum)):
        _scalar(f"add.{name}.{letter}32", partial(integers.add_and_pick, pick), is_signed)


for _letter in "ui":
    _register_by_sign(_letter, is_signed=_letter == "i")
_scalar("perm", bit_fields.permute_bytes)
_scalar("alignbyte", bit_fields.align_bytes)
_scalar("lerp", integers.average_bytes)
_scalar("sffbh", bit_fields.highest_change, is_signed=True)
_scalar("s.quadmask", bit_fields.quad_mask, is_uniform=True)
_scalar("s.bitreplicate", bit_fields.doubled_bits, is_uniform=True)
_scalar("sad.u8", lambda a, b, c: integers.absolute_differences(a, b, 8) + c)
_scalar("sad.hi.u8", lambda a, b, c: (integers.absolute_differences(a, b, 8) << 16) + c)
_scalar("sad.u16", lambda a, b, c: integers.absolute_differences(a, b, 16) + c)
_scalar("msad.u8", lambda a, b, c: integers.absolute_differences(a, b, 8, skips_zeros=True) + c)
_scalar("qsad.pk.u16.u8", partial(integers.packed_sliding_differences, skips_zeros=False))
_scalar("mqsad.pk.u16.u8", partial(integers.packed_sliding_differences, skips_zeros=True))


@operation("llvm.amdgcn.mqsad.u32.u8")
def _sliding_differences(_run: Run, _op: Operation, a: Value, b: Value, sums: Value) -> Value:
    return integers.added_sliding_differences(a[0], b[0], sums)


@operation(r"llvm\.amdgcn\.(s|u|su)dot[248]")
def _dot(_: Run, op: Operation, *operands: Value) -> Value:
    """In a `sudot`, each vector follows a flag that says whether it is signed."""
    kind, count = op.name.removeprefix("llvm.amdgcn.").split("dot")
    places = (1, 3, 4) if kind == "su" else (0, 1, 2)
    signs = (bool(op.immediate(0)), bool(op.immediate(2))) if kind == "su" else (kind == "s",) * 2
    a, b, c = (to_words(operands[place], op.operand_types[place])[0] for place in places)
    total, clamp = c.value if kind == "u" else _signed(c.value), bool(op.immediate(len(operands) - 1))
    result = integers.dot(a.value, b.value, total, 32 // int(count), signs, clamp)
    return [computed_from(cut(result, 32), (a, b, c))]


@elementwise("llvm.amdgcn.bitop3")
def _truth_table(_: Run, op: Operation, *operands: Bits) -> Bits:
    return bit_fields.truth_table(op.immediate(3), operands[:3])


@operation(
    r"llvm\.amdgcn\.s\.(nop|sleep|setprio|wait|monitor\.sleep|(inc|dec)perflevel|ttracedata)[\w.]*",
    r"llvm\.amdgcn\.(sched(\.group)?\.barrier|iglp\.opt)",
)
def _nothing(*_: object) -> None:
    """They only pace the wave, or guide the scheduler."""
