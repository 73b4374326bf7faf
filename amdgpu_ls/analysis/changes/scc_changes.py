"""Readers of SCC that a pass has parted from their producer."""

from collections.abc import Iterator

from amdgpu_ls.analysis.changes.matching import Change, family
from amdgpu_ls.analysis.scc_flow import MOST_WRITERS_BETWEEN, Clobber, scc_readers
from amdgpu_ls.analysis.values.copy_tracing import Read, origins
from amdgpu_ls.analysis.values.graph import Def, value_graph
from amdgpu_ls.isa import families
from amdgpu_ls.machine.effects import Op
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.registers import SCC
from amdgpu_ls.model.context import MachineContext

_PUTS_IT_BACK = families.Family(families.COPY, families.SCALAR_COMPARE)


def new_clobbers(change: Change) -> Iterator[Clobber]:
    """The producer and the reader are from before the pass, and the writer from after it."""
    for reader in () if change.has_parse_error else scc_readers(change.before.function):
        if now := change.matching.sure_later(reader):
            found = _overwritten(change, reader, now) or _deleted(change, reader, now)
            yield from [found] if found else ()


def _overwritten(change: Change, reader: MachineInstr, now: MachineInstr) -> Clobber | None:
    matching = change.matching
    producers = [matching.sure_later(each) for each in _writers(change.before, reader)]
    for writer in _writers(change.after, now) if all(producers) else ():
        if writer and writer not in producers and not _may_restore(change, writer):
            for lost in _overwritten_by(change.after, writer):
                if lost in producers and lost.name != writer.name:
                    return Clobber(matching.earlier[lost], writer, reader)
    return None


def _deleted(change: Change, reader: MachineInstr, now: MachineInstr) -> Clobber | None:
    """A pass may delete a producer only for an earlier instruction whose SCC says the same."""
    match _writers(change.before, reader), _writers(change.after, now):
        case [MachineInstr() as producer], [MachineInstr() as writer] if (
            producer not in change.matching.later
        ):
            heir = change.matching.sure_earlier(writer)
            if heir and family(heir) != family(producer) and heir not in _tested_by(change.before, producer):
                return Clobber(producer, writer, reader, is_deleted=True)
    return None


def _tested_by(context: MachineContext, producer: MachineInstr) -> set[Def]:
    """What makes its operands, also where they only carry an earlier SCC or are halves of one result."""
    graph, work, found = value_graph(context.function), [producer], set[Def]()
    for test in work:
        reads = (Read.by(test, use, word) for use in test.uses if not use.is_implicit for word in (0, 1))
        for _, value in (origin for read in reads for origin in origins(graph, read)):
            if value and value.instruction not in found:
                found.add(value.instruction)
                if value.is_made_by(Op.SELECT):
                    found.update(_writers(context, value.instruction))
                elif value.is_made_by(Op.AND) or value.is_made_by(Op.OR):
                    work.append(value.instruction)
    return found


def _may_restore(change: Change, writer: MachineInstr) -> bool:
    """Passes keep SCC in a register, and then copy or compare it back."""
    return writer.name in _PUTS_IT_BACK and not change.matching.sure_earlier(writer)


def _overwritten_by(context: MachineContext, writer: MachineInstr) -> list[MachineInstr]:
    chain = [writer]
    for later in chain:
        if len(chain) <= MOST_WRITERS_BETWEEN:
            chain += [each for each in _writers(context, later) if each and each not in chain]
    return chain[1:]


def _writers(context: MachineContext, below: MachineInstr) -> list[Def]:
    return value_graph(context.function).defs_at(below.block, below.index, SCC)
