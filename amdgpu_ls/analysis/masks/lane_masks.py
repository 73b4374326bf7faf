"""What a lane mask holds for the lanes that are off.

Lattice: a set of cases, each with the bit of a lane that is off and of one that is on. Transfer: scalar
logic, bit by bit. Meet: union. The lane that is off is one that stays off throughout, so narrowing exec and
restoring it change no case.
"""

from collections.abc import Callable
from functools import cache
from itertools import product
from operator import and_, invert, or_, xor
from typing import NamedTuple

from amdgpu_ls.analysis.masks.interpreter import MaskInterpreter
from amdgpu_ls.analysis.scans import instructions_of
from amdgpu_ls.analysis.values.lasting import value_analysis
from amdgpu_ls.isa.families import VCC_BRANCH
from amdgpu_ls.machine.effects import Op
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import register_operand
from amdgpu_ls.model.context import MachineContext

_LOGIC: dict[Op, Callable[..., int]] = {Op.NOT: invert, Op.AND: and_, Op.OR: or_, Op.XOR: xor}
_MOST_CULPRITS = 4


class _Case(NamedTuple):
    """None is a bit that may be either."""

    off: int | None
    on: int | None

    @property
    def is_stray(self) -> bool:
        """Lanes that are off hold a 1 that the others may lack."""
        return self.off == 1 and self.on != 1


class _Bits(NamedTuple):
    cases: frozenset[_Case]
    may_fill_wave: bool = False
    """Put into exec, it may turn on the lanes that were off."""
    is_from_exec: bool = False
    """Nothing but exec and constants went into it."""
    culprits: tuple[MachineInstr, ...] = ()
    """What made stray bits out of inputs that had none."""

    @property
    def asks_about_exec(self) -> bool:
        """A branch on the negation of exec asks whether the wave is full."""
        return self.is_from_exec and self.cases == {_Case(1, 0)}


def _bits(off: int | None, on: int | None, may_fill_wave: bool = False) -> _Bits:
    return _Bits(frozenset({_Case(off, on)}), may_fill_wave, on is not None)


class _InactiveLanes:
    unknown, exec_on_entry = _bits(None, None), _bits(0, 1)

    def constant(self, word: int) -> _Bits:
        return _bits(0, 0) if word == 0 else _bits(1, 1, True) if word == 0xFFFFFFFF else self.unknown

    def apply(self, op: Op, inputs: list[_Bits]) -> _Bits:
        fills = [each.may_fill_wave for each in inputs]
        if op not in _LOGIC:
            is_clean = op in (Op.CONDITION, Op.LIVE_MASK) and not any(fills)
            return _bits(0 if is_clean else None, None, op is Op.WQM and any(fills))
        may_fill = not fills[0] if op is Op.NOT else all(fills) if op is Op.AND else any(fills)
        return _made_from(inputs, _apply(op, *(each.cases for each in inputs)), may_fill)

    def join(self, first: _Bits, second: _Bits) -> _Bits:
        return _made_from(
            [first, second], first.cases | second.cases, first.may_fill_wave or second.may_fill_wave
        )

    def define(self, instruction: MachineInstr, mask: _Bits) -> _Bits:
        is_culprit = not mask.culprits and any(case.is_stray for case in mask.cases)
        return mask._replace(culprits=(instruction,)) if is_culprit else mask

    def set_exec(self, write: MachineInstr, mask: _Bits, before: _Bits) -> _Bits:
        """With every lane on, a lane that is off later has a bit of its own."""
        return _bits(None, 1, True) if mask.may_fill_wave else self.exec_on_entry

    def skipping(self, exec_: _Bits) -> _Bits:
        return exec_


def _made_from(inputs: list[_Bits], cases: frozenset[_Case], may_fill_wave: bool) -> _Bits:
    is_stray = any(case.is_stray for case in cases)
    culprits = dict.fromkeys(culprit for each in inputs if is_stray for culprit in each.culprits)
    is_from_exec = all(each.is_from_exec for each in inputs)
    return _Bits(cases, may_fill_wave, is_from_exec, tuple(culprits)[:_MOST_CULPRITS])


@cache
def _apply(op: Op, *inputs: frozenset[_Case]) -> frozenset[_Case]:
    def bit(*known: int | None) -> int | None:
        choices = product(*((0, 1) if each is None else (each,) for each in known))
        results = {_LOGIC[op](*choice) & 1 for choice in choices}
        return results.pop() if len(results) == 1 else None

    return frozenset(_Case(*map(bit, *cases)) for cases in product(*inputs))


def unmasked_branches(context: MachineContext) -> dict[MachineInstr, list[MachineInstr]]:
    """The vcc branches that lanes which are off can decide, each with what sets those lanes' bits."""
    function = context.function
    return _unmasked(function) if VCC_BRANCH.is_among(function.opcodes) and not function.opaque_blocks else {}


@value_analysis()
def _unmasked(function: MachineFunction) -> dict[MachineInstr, list[MachineInstr]]:
    branches, found = instructions_of(function, VCC_BRANCH), {}
    masks = MaskInterpreter(function, _InactiveLanes())
    for branch in branches:
        if not any(each.is_undef for each in branch.uses):
            vcc = masks.mask_at(branch.block, branch.index, register_operand("$vcc"))
            if (
                vcc.culprits
                and not vcc.asks_about_exec
                and not masks.mask_at(branch.block, branch.index).may_fill_wave
            ):
                found[branch] = sorted(vcc.culprits, key=lambda culprit: culprit.line)
    return found
