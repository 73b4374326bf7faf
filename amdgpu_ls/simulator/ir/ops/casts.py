"""Casts between integers and pointers, and those that keep all bits."""

from amdgpu_ls.isa.semantics.bits import Array, Bits
from amdgpu_ls.simulator.ir.arithmetic import is_negative, poisoned, result_of, signed
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.registry import elementwise, operation
from amdgpu_ls.simulator.layout import escaped
from amdgpu_ls.simulator.run import Run, UnsupportedError
from amdgpu_ls.simulator.values import Value, cut, literal, repacked


@elementwise("zext", "sext", "trunc", "ptrtoint", "inttoptr")
def _resize(run: Run, op: Operation, a: Bits) -> Bits:
    old, new = op.operand_types[0].scalar.bits, op.type.scalar.bits
    (a,) = escaped(run, [a], op.operand_types[0].scalar)

    def resized(array: Array) -> Array:
        return signed(array, old) if op.name == "sext" else array

    result = result_of(op, resized(a.value), (a,), lambda: resized(a.undefined_bits))
    if "nneg" in op.flags:
        result = poisoned(result, is_negative(a.value, old), new)
    for flag in {"nsw", "nuw"}.intersection(op.flags):
        back = cut(signed(result.value, new) if flag == "nsw" else result.value, old)
        result = poisoned(result, back != a.value, new)
    return result


@operation("bitcast")
def _bitcast(run: Run, op: Operation, value: Value) -> Value:
    source, bits = op.operand_types[0], op.type.scalar.bits
    if source.bits != op.type.bits:
        raise UnsupportedError(f"`{source.text}` and `{op.type.text}` differ in size")
    scalars = repacked(value, source.widths, op.type.widths)
    if not op.program.is_ir or source.scalar.bits % bits == 0:
        return scalars
    return [poisoned(each, each.is_undefined, bits) for each in scalars]


@elementwise("llvm.ptrmask")
def _mask_pointer(run: Run, op: Operation, pointer: Bits, mask: Bits) -> Bits:
    """The mask covers the offset, which in a fat pointer is not all of it."""
    bits = op.type.scalar.bits
    upper = literal(-1 << op.operand_types[1].scalar.bits, bits).value
    return result_of(op, pointer.value & (cut(mask.value, bits) | upper), (pointer, mask))
