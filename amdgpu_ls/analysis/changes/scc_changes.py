"""Writes of SCC that a pass has put between a producer and its reader."""

from collections.abc import Iterator

from amdgpu_ls.analysis.changes.matching import Change
from amdgpu_ls.analysis.register_flow import register_flow
from amdgpu_ls.analysis.scc_flow import MOST_WRITERS_BETWEEN, Clobber
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.registers import SCC
from amdgpu_ls.model.context import MachineContext

_PUTS_IT_BACK = ("COPY", "S_CMP", "S_BITCMP")


def new_clobbers(change: Change) -> Iterator[Clobber]:
    """The producer and the reader are from before the pass, and the writer from after it."""
    if change.has_parse_error:
        return
    for reader in change.before.function.instructions:
        if any(each.name == "$scc" and not each.is_undef for each in reader.uses):
            yield from _clobbers_of(change, reader)


def _clobbers_of(change: Change, reader: MachineInstr) -> Iterator[Clobber]:
    matching, now = change.matching, change.matching.sure_later(reader)
    producers = [matching.sure_later(each) for each in _writers(change.before, reader)]
    if not now or not all(producers):
        return
    for writer in _writers(change.after, now):
        if writer and writer not in producers and not _may_restore(change, writer):
            for lost in _overwritten_by(change.after, writer):
                if lost in producers and lost.name != writer.name:
                    yield Clobber(matching.earlier[lost], writer, reader)
                    return


def _may_restore(change: Change, writer: MachineInstr) -> bool:
    """Passes keep SCC in a register, and then copy or compare it back."""
    return writer.name.startswith(_PUTS_IT_BACK) and not change.matching.sure_earlier(writer)


def _overwritten_by(context: MachineContext, writer: MachineInstr) -> list[MachineInstr]:
    chain = [writer]
    for later in chain:
        if len(chain) <= MOST_WRITERS_BETWEEN:
            chain += [each for each in _writers(context, later) if each and each not in chain]
    return chain[1:]


def _writers(context: MachineContext, below: MachineInstr) -> list[MachineInstr | None]:
    return register_flow(context).writers_at(below.block, below.index, SCC)
