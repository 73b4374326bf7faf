"""Votes, lane reads and permutations."""

from dataclasses import replace

import numpy as np

from amdgpu_ls.isa.semantics import routes
from amdgpu_ls.isa.semantics.bits import (
    ALL_LANES,
    Bits,
    computed_from,
    constant,
    mask_of,
    merged,
    spoilt,
    whole_quads,
)
from amdgpu_ls.isa.semantics.floats.formats import BF16
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.registry import handler_of, operation
from amdgpu_ls.simulator.lanes import reads, votes
from amdgpu_ls.simulator.lanes.reads import Dpp, only_if_on, uniform
from amdgpu_ls.simulator.run import Run, UnsupportedError
from amdgpu_ls.simulator.values import Value, from_words, poison, to_words

_FIRST_INTEGER_PREDICATE = 32
_INTEGER_PREDICATES = ("eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle")


def _as_mask(run: Run, op: Operation, flag: Bits) -> Value:
    return from_words(mask_of(flag, run.exec), op.type)


@operation("llvm.amdgcn.ballot")
def _ballot(run: Run, op: Operation, flag: Value) -> Value:
    return _as_mask(run, op, flag[0])


@operation("llvm.amdgcn.icmp")
def _compare_integers(run: Run, op: Operation, first: Value, second: Value, _: Value) -> Value:
    if not 0 <= (index := op.immediate(2) - _FIRST_INTEGER_PREDICATE) < len(_INTEGER_PREDICATES):
        return poison(op.type)
    compare = replace(op, name="icmp", type=op.program.image.type("i1"), flags=(_INTEGER_PREDICATES[index],))
    (flag,) = handler_of("icmp")(run, compare, first, second) or ()
    return _as_mask(run, op, flag)


@operation("llvm.amdgcn.fcmp")
def _compare_floats(run: Run, op: Operation, first: Value, second: Value, _: Value) -> Value:
    kind = op.operand_types[0].float_format
    if kind is None or kind is BF16 or len(first) > 1 or op.immediate(2) > 15:
        return poison(op.type)
    return _as_mask(run, op, votes.floats_compare(run, op.immediate(2), kind, first[0], second[0]))


@operation("llvm.amdgcn.inverse.ballot")
def _own_bit(run: Run, op: Operation, mask: Value) -> Value:
    value, doubt = (
        None if each is None else (each.astype(np.uint64) >> run.launch.lane & 1).astype(np.uint8)
        for each in uniform(run, mask[0])
    )
    assert value is not None
    return [Bits(value, doubt)]


@operation("llvm.amdgcn.wqm.vote")
def _quad_vote(run: Run, op: Operation, flag: Value) -> Value:
    return [votes.quad_vote(run, flag[0])]


@operation("llvm.amdgcn.s.wqm")
def _whole_quads(run: Run, op: Operation, mask: Value) -> Value:
    words = to_words([uniform(run, mask[0])], op.type)
    return from_words([computed_from(whole_quads(word.value), [word]) for word in words], op.type)


@operation("llvm.amdgcn.mbcnt.lo", "llvm.amdgcn.mbcnt.hi")
def _count_lanes(run: Run, op: Operation, mask: Value, base: Value) -> Value:
    return [votes.lanes_below(run, mask[0], base[0], is_high=op.name.endswith("hi"))]


@operation(r"llvm\.amdgcn\.wave\.reduce\.\w+")
def _reduce(run: Run, op: Operation, value: Value, _: Value) -> Value:
    if op.type.bits not in (32, 64) or len(value) != 1:
        raise UnsupportedError(f"a wave reduction of `{op.type.text}` has no semantics")
    return [votes.reduced(run, op.name.rpartition(".")[2], value[0])]


@operation("llvm.amdgcn.readfirstlane")
def _read_first_lane(run: Run, op: Operation, value: Value) -> Value:
    return reads.from_first_lane(run, value)


@operation("llvm.amdgcn.readlane")
def _read_lane(run: Run, op: Operation, value: Value, lane: Value) -> Value:
    words = to_words(value, op.type)
    return from_words(reads.from_lane(run, only_if_on(run, words), uniform(run, lane[0])), op.type)


@operation("llvm.amdgcn.writelane")
def _write_lane(run: Run, op: Operation, value: Value, lane: Value, old: Value) -> Value:
    number, words = uniform(run, lane[0]), [uniform(run, word) for word in to_words(value, op.type)]
    is_chosen = run.launch.lane == number.value % run.launch.wave_size
    written = merged(is_chosen, words, to_words(old, op.type))
    return from_words([spoilt(word, number.is_undefined) for word in written], op.type)


@operation("llvm.amdgcn.update.dpp")
def _update_dpp(run: Run, op: Operation, old: Value, value: Value, *_: Value) -> Value:
    control, rows, banks, bound = map(op.immediate, range(len(op.constants) - 4, len(op.constants)))
    moved = Dpp.of(control, rows, banks, bound, run.launch.wave_size).apply(run, to_words(value, op.type))
    return from_words(moved.or_else(to_words(old, op.type)), op.type)


@operation("llvm.amdgcn.mov.dpp")
def _move_dpp(run: Run, op: Operation, value: Value, *_: Value) -> Value | None:
    """llc leaves a lane that gets nothing its own value, which the intrinsic does not promise."""
    return _update_dpp(run, op, [spoilt(each, ALL_LANES) for each in value], value)


@operation("llvm.amdgcn.mov.dpp8")
def _move_dpp8(run: Run, op: Operation, value: Value, _: Value) -> Value:
    route = routes.dpp8(op.immediate(1), run.launch.wave_size)
    return from_words(Dpp(route).apply(run, to_words(value, op.type)).words, op.type)


@operation(r"llvm\.amdgcn\.permlanex?16(\.var)?")
def _permute_rows(run: Run, op: Operation, old: Value, value: Value, *rest: Value) -> Value:
    size, selects = run.launch.wave_size, [each[0] for each in rest[:-2]]
    if len(selects) == 2:
        selects = [routes.nibbles(uniform(run, selects[0]), uniform(run, selects[1]), size)]
    fetches_inactive, fills_zero = (bool(op.immediate(len(rest) + index)) for index in (0, 1))
    permute = Dpp(routes.in_row(selects[0], "x16" in op.name, size), ALL_LANES, fills_zero, fetches_inactive)
    words = to_words(value, op.type)
    moved = permute.apply(run, only_if_on(run, words) if fetches_inactive else words)
    return from_words(moved.or_else(to_words(old, op.type)), op.type)


@operation("llvm.amdgcn.permlane64")
def _swap_halves(run: Run, op: Operation, value: Value) -> Value:
    if run.launch.wave_size == 32:
        run.leave_open("`permlane64` does nothing in wave32")
        return poison(op.type)
    return from_words(reads.from_other_half(run, only_if_on(run, to_words(value, op.type))), op.type)


@operation(r"llvm\.amdgcn\.permlane(16|32)\.swap")
def _swap_rows(run: Run, op: Operation, first: Value, second: Value, *_: Value) -> Value:
    fetches_inactive, fills_zero = bool(op.immediate(2)), bool(op.immediate(3))
    words = only_if_on(run, [*first, *second]) if fetches_inactive else [*first, *second]
    size = 16 if "16" in op.name else 32
    return reads.swapped(
        run, words[0], words[1], size, fetches_inactive=fetches_inactive, fills_zero=fills_zero
    )


@operation("llvm.amdgcn.ds.swizzle")
def _swizzle(run: Run, op: Operation, value: Value, _: Value) -> Value:
    return reads.swizzled(run, value, op.immediate(1))


@operation("llvm.amdgcn.ds.bpermute", "llvm.amdgcn.ds.bpermute.fi.b32")
def _permute_backward(run: Run, op: Operation, address: Value, value: Value) -> Value:
    ignores_exec = ".fi" in op.name
    (word,) = only_if_on(run, value) if ignores_exec else value
    taken = reads.permuted_backward(
        run, address[0], word, op.program.context.target, ignores_exec=ignores_exec
    )
    # The hardware gives 0 for a lane that is off, but LLVM folds a uniform value or address regardless.
    return [spoilt(taken.words[0], ~taken.got & run.has_latitude)]


@operation("llvm.amdgcn.ds.permute")
def _permute_forward(run: Run, op: Operation, address: Value, value: Value) -> Value:
    return [reads.permuted_forward(run, address[0], value[0], op.program.context.target)]


@operation("llvm.amdgcn.wave.shuffle")
def _shuffle(run: Run, op: Operation, value: Value, lane: Value) -> Value:
    number = spoilt(lane[0], lane[0].value >= constant(run.launch.wave_size).value)
    return from_words(reads.from_lane(run, only_if_on(run, to_words(value, op.type)), number), op.type)
