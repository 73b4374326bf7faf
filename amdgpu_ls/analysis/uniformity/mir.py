"""Uniformity in MIR. A scalar register is uniform whatever is in it, so a lane mask is too."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from amdgpu_ls.analysis.uniformity import sources
from amdgpu_ls.analysis.uniformity.facts import Source
from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.isa import families
from amdgpu_ls.isa.intrinsics import intrinsic
from amdgpu_ls.isa.opcodes import Opcode
from amdgpu_ls.machine.banks import banks_of
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand, OperandKind
from amdgpu_ls.model.context import MachineContext
from amdgpu_ls.model.ir.function import Argument

_POINTER = re.compile(r"p(\d{1,9})")

_PARTS_LANES = Source("is a branch on a lane mask, which each lane takes or not")
_PER_LANE = Source("gives each lane a result of its own")
_BY_MASK = Source("picks its value by each lane's bit of a mask", is_assumed=True)
_UNKNOWN_LOAD = Source("loads memory that may be private", is_assumed=True)
READS_VECTOR = Source("reads a vector register, which LLVM never counts as uniform here", is_assumed=True)
_COPIES_VECTOR = Source("copies a vector register, in which each lane has its own value", is_assumed=True)
ON_ENTRY = Source("reads a vector register as it came in, with a value for each lane", is_assumed=True)
SEVERAL_WRITES = Source("reads a register whose lanes may come from different writes", is_assumed=True)


class MirValues:
    def __init__(self, context: MachineContext) -> None:
        self._target, self._graph = context.target, value_graph(context.function)
        self._banks = banks_of(context.function)
        self.sources: dict[MachineInstr | Argument, Source] = {}
        self.always_uniform: dict[MachineInstr, str] = {}
        self._dependents = defaultdict[MachineInstr | Argument, list[MachineInstr]](list)
        for instruction in context.function.instructions:
            if not instruction.decoded.is_annotation:
                verdict = self._verdict(instruction, self._link(instruction))
                if isinstance(verdict, str):
                    self.always_uniform[instruction] = verdict
                elif verdict:
                    self.sources[instruction] = verdict
        # A chain ends at the weakest assumption only if there is nothing better.
        self.sources = dict(sorted(self.sources.items(), key=lambda item: item[1] is READS_VECTOR))

    def dependents(self, value: MachineInstr | Argument) -> Iterable[MachineInstr]:
        return self._dependents.get(value, ())

    def readers(self, value: MachineInstr) -> Iterable[MachineInstr]:
        scalars = [each.registers for each in value.defs if each.is_virtual and self._banks.is_scalar(each)]
        users = (user for each in scalars for user in self._graph.users_after(value, each))
        return *self.dependents(value), *users

    def choices(self, block: MachineBlock) -> Iterator[MachineInstr]:
        for phi in block.instructions:
            if phi.is_phi and len({use.spelling for use in phi.uses if self._is_choice(phi, use)}) > 1:
                yield phi

    def is_branch(self, instruction: MachineInstr) -> bool:
        opcode = instruction.opcode
        return opcode.is_terminator and (
            opcode.is_branch or any(operand.kind is OperandKind.BLOCK for operand in instruction.operands)
        )

    def _is_choice(self, phi: MachineInstr, value: Operand) -> bool:
        writers = self._graph.all_defs(value.name)
        return not all(writer is phi or writer.name in families.UNDEFINED for writer in writers)

    def _link(self, reader: MachineInstr) -> Source | None:
        """Makes it a dependent of the defs that it reads. Gives the source that its vector operands are."""
        source = None
        for use in reader.uses:
            if use.is_undef or self._banks.is_scalar(use):
                continue
            defs = self._graph.reaching_defs(reader, use)
            for each in defs:
                if each:
                    self._dependents[each].append(reader)
            if len(defs) > 1:
                self.sources[reader] = SEVERAL_WRITES
            if source is not ON_ENTRY and self._banks.is_vector(use):
                source = ON_ENTRY if use.physical and None in defs else READS_VECTOR
        return source

    def _verdict(self, instruction: MachineInstr, of_vectors: Source | None) -> Source | str | None:
        """A source, the reason why it is always uniform, or None if its operands decide."""
        opcode = instruction.opcode
        if fixed := _verdict_on(opcode):
            return fixed
        if instruction.name == "COPY":
            copied = [use for use in instruction.operands[1:2] if use.physical]
            return _COPIES_VECTOR if copied and self._banks.is_vector(copied[0]) else None
        if opcode.is_generic:
            return self._generic_verdict(instruction)
        if opcode.is_flat and opcode.may_load:
            return _load_source(instruction)
        return of_vectors if of_vectors is ON_ENTRY else self._follow_lane_mask(instruction) or of_vectors

    def _follow_lane_mask(self, select: MachineInstr) -> Source | None:
        """A mask is one scalar, but each lane reads its own bit. LLVM 22 overlooks that."""
        mask = select.operand("src2") if select.name in families.VECTOR_SELECT else None
        if not mask or not mask.registers:
            return None
        writer = self._graph.sole_def(select, mask)
        if writer and writer.opcode.is_valu and writer.opcode.is_compare:
            self._dependents[writer].append(select)
            return None
        is_all_or_none = writer and (writer.name in families.SCALAR_SELECT or writer.opcode.is_move_immediate)
        if writer and is_all_or_none and all(each.value in (0, -1) for each in writer.explicit[1:]):
            return None
        return _BY_MASK

    def _generic_verdict(self, instruction: MachineInstr) -> Source | str | None:
        name = instruction.name
        called = instruction.intrinsic_name
        if name in families.ADDRESS_SPACE_CAST or called == "llvm.amdgcn.addrspacecast.nonnull":
            spaces = [self._address_space(operand) for operand in instruction.operands if operand.registers]
            return sources.cast_source(self._target, spaces[-1], spaces[0]) if spaces else None
        if found := intrinsic(called):
            return sources.ONE_RESULT if found.is_always_uniform else sources.intrinsic_source(found)
        if name in families.GENERIC_LOAD:
            return _load_source(instruction)
        return sources.ATOMIC if name in families.GENERIC_ATOMIC else None

    def _address_space(self, operand: Operand) -> int | None:
        found = _POINTER.fullmatch(self._banks.types.get(operand.name, ""))
        return int(found[1]) if found else None


@cache
def _verdict_on(opcode: Opcode) -> Source | str | None:
    name = opcode.name
    if opcode.is_never_uniform or name in families.EXEC_BRANCH or name in families.WATERFALL_LOOP:
        return _PARTS_LANES if opcode.is_terminator else _PER_LANE
    if name in families.READS_ONE_LANE:
        return "reads one lane"
    return sources.ATOMIC if opcode.is_atomic_ret else None


def _load_source(load: MachineInstr) -> Source | None:
    if not load.memory:
        return _UNKNOWN_LOAD
    return sources.load_source(access.address_space for access in load.memory)
