"""Readers of SCC that get it from an instruction which was not meant to give it.

One function shows no "before", so the evidence is a producer whose SCC goes to waste, or a writer that sets
SCC only in passing. It reads reaching definitions off the value graph, and has no lattice of its own.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.analysis.values.lasting import value_analysis
from amdgpu_ls.isa import families
from amdgpu_ls.machine.effects import Op
from amdgpu_ls.machine.exec_mask import computes, constant_exec, sets_exec_by
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.inline_asm import AsmStatement, InlineAssembly
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.patch import Patch
from amdgpu_ls.machine.registers import SCC
from amdgpu_ls.model.context import MachineContext, is_assembly, is_hand_written
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.model.stage import Stage

MOST_WRITERS_BETWEEN = 16
_SETS_SCC = ("icmp", "fcmp", "switch", "select")


class Clobber(NamedTuple):
    producer: MachineInstr
    writer: MachineInstr
    reader: MachineInstr
    is_deleted: bool = False
    """The producer is gone, so the reader gets what the writer above it left."""


def undeclared_scc_write(assembly: InlineAssembly | None) -> AsmStatement | None:
    """The first write of SCC, unless the constraints say so or the text puts SCC back."""
    if assembly is None or assembly.declares_write(SCC):
        return None
    code = [each for each in assembly.statements if each.is_certain]
    if not (writers := [each for each in code if "scc" in each.opcode.implicit_defs]):
        return None
    saves = (each for each in code[: code.index(writers[0])] if each.opcode.name.startswith("S_CSELECT_"))
    last = writers[-1]
    is_compare = last.opcode.name in families.SCALAR_COMPARE
    is_restored = is_compare and any(_may_read_result(last, each) for each in saves)
    return None if is_restored else writers[0]


def _may_read_result(reader: AsmStatement, writer: AsmStatement) -> bool:
    is_read = reader.decoded.is_known and writer.decoded.is_known
    return not is_read or reader.decoded.reads.overlaps(writer.decoded.writes)


def scc_readers(function: MachineFunction) -> list[MachineInstr]:
    return value_graph(function).all_uses("$scc")


class _Origin(NamedTuple):
    """Who wrote the code. People leave `dead` and `killed` out, and llc has them right in late code."""

    is_assembly: bool
    is_hand_written: bool
    marks_all_dead: bool
    marks_all_killed: bool


def clobbers(context: MachineContext) -> list[Clobber]:
    is_from_llc, stage = context.function.is_from_llc, context.stage
    origin = _Origin(
        is_assembly(context),
        is_hand_written(context),
        is_from_llc and stage >= Stage.ALLOCATED,
        is_from_llc and stage >= Stage.MEMORY_LEGALIZED,
    )
    return _clobbers(context.function, origin)


def _minds(_: object, patch: Patch) -> bool:
    """`_ends_dead_wave` looks for a write of exec."""
    return any(each.writes_exec for each in patch.changed)


@value_analysis(_minds)
def _clobbers(function: MachineFunction, origin: _Origin) -> list[Clobber]:
    flow = _SccFlow(function, origin)
    return [each for reader in scc_readers(function) for each in islice(flow.clobbers(reader), 1)]


class _SccFlow:
    def __init__(self, function: MachineFunction, origin: _Origin) -> None:
        self._graph, self._origin = value_graph(function), origin
        self._known_readers: dict[MachineInstr, list[MachineInstr]] = {}

    def clobbers(self, reader: MachineInstr) -> Iterator[Clobber]:
        writers = self._writers(reader)
        for writer in writers:
            if not _ends_dead_wave(reader):
                if _only_makes_scc(writer) and not self._is_incidental(writer):
                    continue  # a compare, as nearly always
                if self._origin.is_hand_written and not self._has_other_use(writer):
                    continue  # so it is there for its SCC
                lost = (
                    each for each in self._producers(writer) if self._is_lost(each, writer, reader, writers)
                )
            else:
                lost = (
                    each
                    for each in self._writers(writer)
                    if _is_mask_update(each) and not _is_mask_update(writer)
                )
            yield from (Clobber(producer, writer, reader) for producer in lost)

    def _has_other_use(self, writer: MachineInstr) -> bool:
        results = (each.registers for each in writer.defs if not each.is_scc)
        return writer.writes_exec or any(self._graph.users_after(writer, each) for each in results)

    def _is_lost(
        self,
        producer: MachineInstr,
        writer: MachineInstr,
        reader: MachineInstr,
        rivals: list[MachineInstr],
    ) -> bool:
        """`rivals` are all the writers that reach the reader."""
        is_wasted = not self._readers(producer) or self._lacks_last_reader(producer, writer, reader)
        is_test = _only_makes_scc(producer) or (_is_mask_update(producer) and producer.block is writer.block)
        if self._origin.is_assembly and not (is_test or reader.name in families.CARRY_READER):
            return False  # there, a branch on an undefined condition reads whatever is in SCC
        if self._is_incidental(writer):
            may_be_meant = reader.opcode.is_branch and self._tells_if_lanes_remain(writer)
            return (
                not may_be_meant
                or producer in rivals
                or (is_wasted and self._is_deliberate(producer, writer))
            )
        if reader.name in families.CARRY_READER and writer.name in families.CARRY_WRITER:
            return False
        if reader.name in families.CARRY_READER and producer.name in families.CARRY_STARTER:
            return self._readers(producer) in ([], [reader])
        return self._is_deliberate(producer, writer) and (is_wasted or producer in rivals)

    def _lacks_last_reader(self, producer: MachineInstr, writer: MachineInstr, reader: MachineInstr) -> bool:
        """The `killed` that ends its life is not on any of its readers, but on one past the writer."""
        earlier = self._readers(producer)
        is_open = all(each.block is writer.block and not _kills_scc(each) for each in earlier)
        return self._origin.marks_all_killed and is_open and _kills_scc(reader)

    def _tells_if_lanes_remain(self, writer: MachineInstr) -> bool:
        """A branch may well test that, but not after a kill, which has its own test."""
        if not writer.writes_exec or _is_marked_dead(writer) or sets_exec_by(writer, Op.WQM, Op.OR):
            return False
        return not any(
            _ends_dead_wave(test) for each in self._writers(writer) for test in self._readers(each)
        )

    def _is_deliberate(self, producer: MachineInstr, writer: MachineInstr) -> bool:
        """Whether its SCC was made for a reader. Passes add sums without marking their carry dead."""
        is_marked_live = self._origin.marks_all_dead and producer.name not in families.CARRY_WRITER
        return _only_makes_scc(producer) or (is_marked_live and producer in self._writers(writer))

    def _producers(self, writer: MachineInstr) -> Iterator[MachineInstr]:
        """The earlier writers whose SCC may have been meant for a reader below this one."""
        chain = [writer]
        for later in chain:
            for earlier in self._writers(later):
                if earlier in chain or len(chain) > MOST_WRITERS_BETWEEN:
                    continue
                is_incidental, readers = self._is_incidental(earlier), self._readers(earlier)
                if not is_incidental and later not in readers:
                    yield earlier
                if is_incidental or (readers in ([], [later]) and not _only_makes_scc(earlier)):
                    chain.append(earlier)

    def _is_incidental(self, writer: MachineInstr) -> bool:
        """It is there for its other results."""
        return (
            _is_marked_dead(writer)
            or writer.writes_exec
            or writer.opcode.is_call
            or writer.name in families.SETS_SCC_IN_PASSING
            or any(flag.startswith("frame-") for flag in writer.decoded.flags)
            or any(map(_ends_dead_wave, self._readers(writer)))
        )

    def _writers(self, below: MachineInstr) -> list[MachineInstr]:
        writers = self._graph.defs_at(below.block, below.index, SCC)
        return [each for each in writers if each and each.is_known]

    def _readers(self, writer: MachineInstr) -> list[MachineInstr]:
        if writer not in self._known_readers:
            self._known_readers[writer] = self._graph.users_after(writer, SCC)
        return self._known_readers[writer]


def _is_mask_update(writer: MachineInstr) -> bool:
    return writer.opcode.is_sop2 and computes(writer, Op.AND)


def _is_marked_dead(writer: MachineInstr) -> bool:
    return any(each.is_scc and each.is_dead for each in writer.defs)


def _kills_scc(reader: MachineInstr) -> bool:
    return any(each.is_scc and each.is_killed for each in reader.uses)


def _only_makes_scc(writer: MachineInstr) -> bool:
    return writer.opcode.is_salu and all(each.is_scc or each.is_dead for each in writer.defs)


def _ends_dead_wave(reader: MachineInstr) -> bool:
    """The test after a kill, as a pseudo or as a branch to a block that clears exec."""
    if reader.name not in families.BRANCH_IF_NO_SCC or not reader.operands:
        return reader.name in families.EARLY_TERMINATE
    targets = (block for block in reader.block.successors if block.name == reader.operands[0].name)
    return any(
        constant_exec(each) == 0 for block in targets if not block.successors for each in block.instructions
    )


def may_use_scc(instruction: IrInstruction) -> bool:
    """Whether llc may keep its condition or its carry in SCC."""
    if instruction.opcode == "br":
        return len(instruction.targets) > 1
    is_wide_sum = instruction.opcode in ("add", "sub") and instruction.type.endswith(("i64", "i64>", "i128"))
    is_offset = instruction.opcode == "getelementptr" and any(i.is_local for i in instruction.operands[1:])
    return (
        instruction.opcode in _SETS_SCC
        or is_wide_sum
        or is_offset
        or ".with.overflow." in instruction.callee_name
    )
