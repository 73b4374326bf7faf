"""The links between writes and reads of scalar registers, made as they are needed."""

from collections import defaultdict
from collections.abc import Iterator

from amdgpu_ls.analysis.exec_writes import EXEC_NAMES
from amdgpu_ls.analysis.register_flow import Writer, register_flow
from amdgpu_ls.machine.banks import banks_of
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.model.context import MachineContext

_READ_IMPLICITLY = ("$vcc", "$scc", "$m0")
# Calls move the stack and frame pointers up and down again.
_NOT_FOLLOWED = {*EXEC_NAMES, "$mode", "$sgpr32", "$sgpr33"}

Read = tuple[MachineInstr, Operand]


class ScalarLinks:
    def __init__(self, context: MachineContext) -> None:
        self.flow, self.banks = register_flow(context), banks_of(context.function)
        self._followed = {
            each
            for each in self.banks.scalars
            if each.name not in _NOT_FOLLOWED and not each.is_undef
            if not each.is_implicit or each.name.startswith(_READ_IMPLICITLY)
        }
        self._writers: dict[MachineBlock, list[MachineInstr]] = {}
        self._blocks_reading: dict[MachineBlock, set[MachineBlock]] = {}
        self._linked: set[Read] = set()
        self._unlinked = defaultdict[str, list[Read]](list)
        self._readers = defaultdict[MachineInstr, dict[Read, None]](dict)
        for instruction in context.function.instructions:
            if self._followed.isdisjoint(instruction.uses):
                continue
            if instruction.is_known and not instruction.is_debug and instruction.name != "BUNDLE":
                for use in self.inputs(instruction):
                    for key, _ in self.flow.parts(use):
                        self._unlinked[key].append((instruction, use))

    def writers_in(self, block: MachineBlock) -> list[MachineInstr]:
        if block not in self._writers:
            scalars = self.banks.scalars
            writers = [each for each in block.instructions if not scalars.isdisjoint(each.defs)]
            self._writers[block] = [
                each
                for each in writers
                if each.is_known and each.name != "BUNDLE" and not each.opcode.is_call
            ]
        return self._writers[block]

    def blocks_reading(self, block: MachineBlock) -> set[MachineBlock]:
        """Where the scalars that it writes are read. Each loop around it asks."""
        if block not in self._blocks_reading:
            reads = (read for writer in self.writers_in(block) for read in self.readers(writer))
            self._blocks_reading[block] = {reader.block for reader, _ in reads}
        return self._blocks_reading[block]

    def inputs(self, instruction: MachineInstr) -> list[Operand]:
        """Without the implicit operands that only keep a register alive."""
        sets_own_index = "GPR_IDX" in instruction.name  # it names m0 only to reserve it
        followed = self._followed
        return [
            use for use in instruction.uses if use in followed and not (use.is_implicit and sets_own_index)
        ]

    def writers(self, reader: MachineInstr) -> list[MachineInstr]:
        """Of all its inputs. What a call leaves in a register is no evidence."""
        found = (each for use in self.inputs(reader) for each in self.flow.writers(reader, use))
        return [each for each in found if each and not each.opcode.is_call]

    def writers_by_part(self, reader: MachineInstr) -> Iterator[list[Writer]]:
        for use in self.inputs(reader):
            for part in self.flow.parts(use):
                writers = self.flow.writers_at(reader.block, reader.index, (part,))
                yield [each for each in writers if not (each and each.opcode.is_call)]

    def readers(self, writer: MachineInstr) -> list[Read]:
        for result in writer.defs:
            for key, _ in result.registers:
                for read in self._unlinked.pop(key, ()):
                    if read not in self._linked:  # it is listed under each of its parts
                        self._linked.add(read)
                        for each in filter(None, self.flow.writers(*read)):
                            self._readers[each][read] = None
        return list(self._readers.get(writer, ()))
