"""Attributes and metadata that promise something of a value. One that breaks its promise is poison."""

import re
from collections.abc import Mapping
from functools import reduce

import numpy as np

from amdgpu_ls.isa.semantics.bits import ALL_LANES, NO_LANES, Bits, Flags
from amdgpu_ls.simulator.ir.arithmetic import poisoned
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.registry import Handler, handler_of
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.run import Run
from amdgpu_ls.simulator.types import Kind, Type, integer
from amdgpu_ls.simulator.values import Value, cut, literal

Promises = Mapping[str, str]
"""Spelt as attributes are."""

_NAMES = ("range", "nonnull", "align", "nofpclass", "noundef")
_NUMBER = re.compile(r"(?<![\w-])-?\d{1,1300}|true|false")
_CLASS_BITS = ("snan", "qnan", "ninf", "nnorm", "nsub", "nzero", "pzero", "psub", "pnorm", "pinf")
_CLASSES = {name: 1 << bit for bit, name in enumerate(_CLASS_BITS)}
_CLASSES |= {"nan": 0x3, "inf": 0x204, "norm": 0x108, "sub": 0x90, "zero": 0x60, "all": 0x3FF}
_EXCLUDED_BY_FLAG = {"nnan": "nan", "ninf": "inf", "nsz": "zero"}


def promises_in(attributes: Mapping[str, str]) -> Promises:
    return {name: attributes[name] for name in _NAMES if name in attributes}


def held_to(run: Run, program: Program, promises: Promises, type_: Type, value: Value) -> Value:
    if not promises:
        return value
    checked = []
    for scalar, each in zip(type_.scalars, value, strict=True):
        for name, text in promises.items():
            each = poisoned(each, _breaks(run, program, name, text, scalar, each), scalar.bits)
        if "noundef" in promises and each.undefined is not None and not run.left_open:
            run.undefined_behaviour(each.is_undefined & run.exec, "a `noundef` value is undefined")
        checked.append(each)
    return checked


def with_promises(handler: Handler, op: Operation) -> Handler:
    """Those that an instruction makes of its result and its arguments."""
    at = op.instruction
    assert at
    if not (at.callee or at.form.attachments or (at.flags and at.opcode == "select")):
        return handler
    result = {name: node for name in _NAMES if (node := op.metadata(name)) is not None}
    if at.opcode == "select":
        result |= excluded_by(at.flags)
    stated = [each.attributes for each in at.arguments]
    arguments = [promises_in(each) for each in stated] if any(stated) else []
    if at.callee:
        declaration = op.program.image.module.declaration("@" + op.symbol)
        declared = declaration.signature.result_attributes if declaration and declaration.signature else {}
        result |= promises_in({**declared, **at.attributes})
    if not result and not any(arguments):
        return handler

    def checked(run: Run, op: Operation, *operands: Value) -> Value:
        given = zip(arguments, op.operand_types, operands, strict=False)
        held = [held_to(run, op.program, *each) for each in given]
        return held_to(
            run, op.program, result, op.type, handler(run, op, *held, *operands[len(held) :]) or ()
        )

    return checked


def excluded_by(flags: tuple[str, ...]) -> Promises:
    """The fast-math flags of a `select` or a `phi`. A zero with no certain sign is as unfit to compare."""
    classes = [name for flag, name in _EXCLUDED_BY_FLAG.items() if flag in flags or "fast" in flags]
    return {"nofpclass": " ".join(classes)} if classes else {}


def _breaks(run: Run, program: Program, name: str, text: str, type_: Type, scalar: Bits) -> Flags:
    value, bits = scalar.value, type_.bits
    numbers = [
        int({"true": "1", "false": "0"}.get(each, each)) % (1 << bits) for each in _NUMBER.findall(text)
    ]
    match name, type_.kind:
        case "range", Kind.INTEGER if numbers:
            pairs = zip(numbers[::2], numbers[1::2], strict=False)
            outside = [cut(value - low, bits) >= (high - low) % (1 << bits) for low, high in pairs]
            return reduce(np.logical_and, outside, ALL_LANES)
        case "nonnull", Kind.POINTER:
            return np.asarray(value == 0)
        case "align", Kind.POINTER if numbers and numbers[0]:
            return np.asarray(value % numbers[0] != 0)
        case "nofpclass", Kind.FLOAT:
            mask = reduce(int.__or__, [*numbers, *(_CLASSES.get(word, 0) for word in text.split())], 0)
            test = Operation("llvm.is.fpclass", integer(1), (type_, integer(32)), program, (), (None, mask))
            (is_in,) = handler_of(test.name)(run, test, [scalar], [literal(mask, 32)]) or ()
            return is_in.value.astype(bool)
    return NO_LANES
