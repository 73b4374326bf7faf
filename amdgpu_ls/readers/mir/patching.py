"""Compares a block that has been read again with what it was."""

from collections.abc import Iterable
from itertools import takewhile
from operator import attrgetter

from amdgpu_ls.machine.function import MachineBlock, operands_in
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.readers.mir.function import MirFunction

_NAME = attrgetter("name")


def keep_unchanged(old: MachineBlock, new: MachineBlock) -> tuple[list[MachineInstr], list[MachineInstr]]:
    """Above and below the edit, `new` gets the instructions of `old`. Gives those that went and that came."""
    before, after = old.instructions, new.instructions
    above = _alike(before, after)
    below = _alike(reversed(before[len(above) :]), reversed(after[len(above) :]))
    twins = above | below
    for fresh in after:
        kept = twins.get(fresh, fresh)
        kept.line, kept.bundle = fresh.line, fresh.bundle and twins.get(fresh.bundle, fresh.bundle)
    new.instructions = [twins.get(each, each) for each in after]
    return before[len(above) : len(before) - len(below)], after[len(above) : len(after) - len(below)]


def _alike(before: Iterable[MachineInstr], after: Iterable[MachineInstr]) -> dict[MachineInstr, MachineInstr]:
    """Each new one with its old one, up to the first difference. Equal lines share their syntax."""

    def are_alike(pair: tuple[MachineInstr, MachineInstr]) -> bool:
        new, old = pair
        return new.source is old.source and (new.bundle is None) == (old.bundle is None)

    return dict(takewhile(are_alike, zip(after, before, strict=False)))


def is_above_terminators(block: MachineBlock, edited: list[MachineInstr]) -> bool:
    """Whether no terminator is among the edited ones or above them."""
    above = block.instructions[: edited[-1].index + 1] if edited else ()
    return not any(each.opcode.is_terminator for each in above)


def declarations(function: MirFunction, code: list[MachineInstr]) -> set[tuple[str, str | None, str | None]]:
    """The virtual registers that the code names, each with its class and type in that function."""
    names = {operand.name for each in code for operand in each.operands if operand.is_virtual}
    return {(name, function.register_classes.get(name), function.register_types.get(name)) for name in names}


def is_named_by_others(function: MirFunction, names: set[str], edited: list[MachineInstr]) -> bool:
    own = set(edited)
    blocks = (each for each in function.blocks if not names.isdisjoint(map(_NAME, operands_in(each))))
    others = (each for block in blocks for each in block.instructions if each not in own)
    return bool(names) and any(operand.name in names for each in others for operand in each.operands)
