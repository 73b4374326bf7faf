"""The pseudos that `si-wqm` lowers."""

from dataclasses import replace

import numpy as np

from amdgpu_ls.isa import families
from amdgpu_ls.isa.semantics.bits import ALL_LANES, Bits, bit_xor, constant, mask_of, merged, select
from amdgpu_ls.isa.semantics.floats.formats import F32
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.simulator.lanes import helpers, votes
from amdgpu_ls.simulator.lanes.reads import uniform
from amdgpu_ls.simulator.machine.effects import copied, run_effect
from amdgpu_ls.simulator.machine.operands import immediate, named, word
from amdgpu_ls.simulator.machine.registry import handles
from amdgpu_ls.simulator.machine.waves import Waves

_IGNORES_NANS = 16


@handles(families.MODE_MARKER)
def _ask_for_lanes(waves: Waves, at: DecodedInstr) -> None:
    """It acts on what computes its operand."""
    waves.write(named(at, 0), copied(waves, named(at, 1), named(at, 0)))


@handles(families.SET_INACTIVE)
def _set_inactive(waves: Waves, at: DecodedInstr) -> None:
    """From LLVM 20 on, `si-wqm` gives it the saved exec. Before, it turns the other lanes on itself."""
    result, has_modifiers = named(at, 0), at.opcode.index_of("src0_modifiers") is not None
    places = ("src0", "src1") if has_modifiers else (1, 2)
    active, inactive = (waves.read(named(at, each), waves.size_of(result)) for each in places)
    if has_modifiers:
        active, inactive = (
            [_signed(at, name, words[0])] for name, words in (("src0", active), ("src1", inactive))
        )
    if waves.outer_exec is None and has_modifiers and (saved := _saved_exec(waves, at)):
        waves.write(result, [select(saved, active[0], inactive[0])])
    else:
        lanes = helpers.active_lanes(waves, waves.frame.widths)
        waves.write(result, merged(lanes, active, inactive), None if has_modifiers else ALL_LANES)


def _saved_exec(waves: Waves, at: DecodedInstr) -> Bits | None:
    """`si-wqm` leaves the operand's `undef` flag on."""
    operand = named(at, "src2")
    saved = waves.read_mask(replace(operand, is_undef=False)) if operand.registers else None
    return saved if saved and (waves.exec & ~saved.is_undefined).any() else None


def _signed(at: DecodedInstr, name: str, value: Bits) -> Bits:
    negates, is_absolute = (immediate(at, f"{name}_modifiers") >> bit & 1 for bit in (0, 1))
    size = Bits(value.value & 0x7FFFFFFF, value.undefined) if is_absolute else value
    return bit_xor(size, constant(negates << 31))


@handles("SI_KILL_I1_(PSEUDO|TERMINATOR)", families.DEMOTE)
def _kill(waves: Waves, at: DecodedInstr) -> None:
    """The lanes leave whose bit is the second operand."""
    condition, deadly = named(at, 0), immediate(at, 1)
    if condition.registers:
        stays = bit_xor(waves.read_mask(condition), constant(bool(deadly), np.uint8))
    else:
        stays = constant(bool(immediate(at, 0)) != bool(deadly))
    _drop_lanes(waves, at, stays)


@handles("SI_KILL_F32_COND_IMM_(PSEUDO|TERMINATOR)")
def _kill_by_compare(waves: Waves, at: DecodedInstr) -> None:
    predicate, value, bound = immediate(at, 2), word(waves, at, 0), word(waves, at, 1)
    if predicate & _IGNORES_NANS:
        waves.undefined_behaviour(F32.is_nan(value.value) & waves.exec, "it kills by a compare with a NaN")
    _drop_lanes(waves, at, votes.floats_compare(waves, predicate, F32, value, bound))


def _drop_lanes(waves: Waves, at: DecodedInstr, stays: Bits) -> None:
    helpers.kill(waves, stays, waves.frame.widths, is_demote=at.name in families.DEMOTE)


@handles(families.LIVE_MASK_QUERY)
def _live_mask(waves: Waves, at: DecodedInstr) -> None:
    """Where nothing turns helper lanes on, it may be exec, so only the lanes that are on are certain."""
    is_open = waves.live & ~waves.exec
    waves.write(named(at, 0), mask_of(Bits(waves.live, is_open if is_open.any() else None), ALL_LANES))


@handles(families.INIT_EXEC)
def _initialise_exec(waves: Waves, at: DecodedInstr) -> None:
    waves.set_exec(waves.exec & waves.live)
    if at.effect:
        run_effect(waves, at)
    else:
        waves.set_exec(helpers.first_lanes(waves, uniform(waves, word(waves, at, 0)), immediate(at, 1)))
    waves.set_exec(helpers.start_helpers(waves, waves.frame.widths))
