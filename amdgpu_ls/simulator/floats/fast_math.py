"""Runs a float operation as an IR instruction, with the latitude that its flags and its function give."""

import math
import re
from collections.abc import Sequence
from functools import cache

from amdgpu_ls.isa.float_mode import FLOAT_BITS
from amdgpu_ls.isa.semantics.bits import Bits, Flags, all_ones
from amdgpu_ls.isa.semantics.floats.formats import BF16, FORMATS, Format, Integer
from amdgpu_ls.isa.semantics.floats.latitude import Latitude, excluded, picked
from amdgpu_ls.isa.semantics.floats.operation import Formula, Kind, denormal_mode
from amdgpu_ls.memo import analysis
from amdgpu_ls.simulator.floats.attributes import denormal_modes, function_flags
from amdgpu_ls.simulator.floats.evaluation import evaluate
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.run import Run, UnsupportedError
from amdgpu_ls.simulator.types import Kind as TypeKind
from amdgpu_ls.simulator.types import Type
from amdgpu_ls.simulator.values import fitted

CONSTRAINED = "llvm.experimental.constrained."
_FAST = frozenset({"nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"})
_WIDEST_INTEGER = 512


def format_of(type_: Type) -> Format:
    if (found := type_.float_format) is None:
        raise UnsupportedError(f"arithmetic on `{type_.scalar.text}` has no semantics")
    return found


@cache
def kind_of(type_: Type, is_signed: bool = True) -> Kind:
    if type_.scalar.kind is not TypeKind.INTEGER or type_.scalar.bits > _WIDEST_INTEGER:
        return format_of(type_)
    return Integer(type_.scalar.bits, is_signed)


@analysis
def flags_of(op: Operation) -> frozenset[str]:
    return _FAST if "fast" in op.flags else function_flags(op.program) | _FAST.intersection(op.flags)


def named_in(op: Operation, pattern: str) -> str:
    """The string of a metadata operand, such as a rounding mode."""
    if not op.instruction:
        return next((flag for flag in op.flags if re.fullmatch(pattern, flag)), "")
    found = re.search(rf'metadata !"({pattern})"', op.instruction.text)
    return found[1] if found else ""


@analysis
def allowed_ulps(op: Operation) -> int:
    """By `!fpmath`, from the nearest float."""
    found = re.search(r"float ([\d.]+(?:e[-+]?\d+)?)(?![x\d])|float \w", op.metadata("fpmath") or "")
    return math.ceil(min(float(found[1] or 8), 1e4)) + 1 if found else 0


@analysis
def _own_latitude(op: Operation) -> Latitude:
    flags, modes = flags_of(op), denormal_modes(op.program)
    return Latitude(
        "nnan" in flags,
        "ninf" in flags,
        "nsz" in flags,
        may_flush=tuple(kind for kind, mode in modes.items() if mode != ("ieee", "ieee")),
        may_pass_nan=not op.name.startswith(CONSTRAINED),
    )


def latitude_of(run: Run, op: Operation, *, rounds: bool = False) -> Latitude:
    """With `rounds`, it is arithmetic that `contract` and `reassoc` apply to."""
    own, mode = _own_latitude(op), run.mode.first
    if mode.denorm_32 & mode.denorm_16_64 != 3:
        flushed = (
            each for each in FORMATS.values() if each in own.may_flush or denormal_mode(mode, each) != 3
        )
        own = own._replace(may_flush=tuple(flushed))
    if not rounds:
        return own
    flags = flags_of(op)
    if op.name.startswith(CONSTRAINED) and named_in(op, r"round\.(?!dynamic|tonearest\b)\w+"):
        return own._replace(contract=True, nsz=True)  # it only claims that the mode is so
    return own._replace(contract="contract" in flags, reassoc="reassoc" in flags)


def surely_flushing(op: Operation, kind: Format, latitude: Latitude) -> Latitude:
    """For what must see a denormal as zero where its function says so."""
    if kind is BF16 or denormal_modes(op.program)[kind] != ("preserve-sign", "preserve-sign"):
        return latitude
    return latitude._replace(may_flush=())


def computed(
    run: Run,
    op: Operation,
    formula: Formula,
    kinds: Sequence[Kind],
    operands: Sequence[Bits],
    latitude: Latitude,
) -> Bits:
    """`kinds` are the result's, and then the operands'."""
    if formula.flushes:
        latitude = latitude._replace(may_flush=latitude.may_flush + formula.flushes)
    result = evaluate(run, formula.at(*kinds), operands, latitude)
    if run.mode.was_set and not op.name.startswith(CONSTRAINED):
        has_changed = run.mode.word & FLOAT_BITS != run.mode.first.word
        result = left_open(run, result, has_changed, "it is not constrained, and the float mode has changed")
    return fitted(result, kinds[0].bits) if isinstance(kinds[0], Integer) else result


def left_open(run: Run, result: Bits, lanes: Flags, reason: str) -> Bits:
    if not run.has_latitude or not lanes.any():
        return result
    run.leave_open(reason)
    return Bits(result.value, result.undefined_bits | all_ones(lanes, result.value.dtype))


def passed_on(run: Run, op: Operation, value: Bits) -> Bits:
    """A float that an instruction only moves, under that instruction's flags."""
    if not run.has_latitude or (kind := op.type.float_format) is None:
        return value
    if op.name == "fneg" and (is_signalling := kind.is_signalling(value.value)).any():
        # A packed one becomes an addition, and one NaN is as good as another.
        value = Bits(value.value, value.undefined_bits | all_ones(is_signalling, kind.dtype) & kind.quiet_bit)
    latitude = latitude_of(run, op)
    return excluded(kind, picked(kind, value, latitude) if op.name == "select" else value, latitude)
