"""Which operations must have finished before an instruction is issued, and why."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cache, cached_property, partial
from itertools import islice
from typing import NamedTuple

from amdgpu_ls.analysis.register_flow import register_flow
from amdgpu_ls.analysis.waitcnt.event_table import EventTable
from amdgpu_ls.analysis.waitcnt.operations import (
    Operation,
    Stream,
    Trait,
    counter_on,
    is_always_gds,
    is_gds,
    is_generic_flat,
    is_shared,
    may_reach_lds,
    return_path,
)
from amdgpu_ls.analysis.waitcnt.releases import is_barrier, released_at_atomic, released_at_barriers
from amdgpu_ls.isa.opcodes import Opcode
from amdgpu_ls.isa.waits import Counter
from amdgpu_ls.machine.banks import is_physical_vector
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.machine.registers import RegUnit
from amdgpu_ls.machine.waits import wait_of
from amdgpu_ls.model.context import MirContext
from amdgpu_ls.readers.mir.source_map import syntax_of

_RETURN_PATHS = Trait.PLAIN | Trait.SAMPLED | Trait.RAY_TRACED
_DRAINING_INVALIDATES = ("BUFFER_WBINVL1", "BUFFER_GL0_INV", "BUFFER_GL1_INV")
_INVALIDATES = (*_DRAINING_INVALIDATES, "BUFFER_INV", "GLOBAL_INV")
_DEVICE_SCOPE_BIT = 16  # of `cpol`: gfx942's sc1, and gfx12's device and system scopes
_ACQUIRING = ("acquire", "acq_rel", "seq_cst")
_BEYOND_WORKGROUP = ("", "one-as", "agent", "agent-one-as")
_GS_DONE, _MESSAGE_ID_BITS = 3, 0xF
_DEALLOC_VGPRS = 3
_ALIAS_SCOPE = re.compile(r"!alias\.scope (![0-9]+)")
_ALIAS_INFO = re.compile(r"!(?:alias\.scope|noalias|tbaa) ")


class Reason(Enum):
    ENTRY = auto()
    READ = auto()
    OVERWRITTEN_RESULT = auto()
    OVERWRITTEN_SOURCE = auto()
    OVERWRITTEN_EXEC = auto()
    OVERWRITTEN_MEMORY = auto()
    LDS_FILL = auto()
    RETURN = auto()
    BARRIER = auto()
    FENCED_BARRIER = auto()
    RELEASE = auto()
    WRITE_BACK = auto()
    INVALIDATE = auto()
    GS_DONE = auto()
    DEALLOC = auto()
    GDS = auto()
    VCCZ = auto()
    UNTRANSLATED = auto()


class Need(NamedTuple):
    reason: Reason
    operations: int
    register: str = ""


class Needs:
    def __init__(self, context: MirContext, catalog: EventTable) -> None:
        self._context, self._catalog, self._target = context, catalog, context.target
        self._generation = context.target.generation or 0
        self._parts = register_flow(context).parts
        self._by_operand: dict[Operand, list[Need]] = {}
        self._fills: dict[str, int] = {}
        # llc's conventions, such as draining at a return, do not extend to what it cannot see.
        self._visible = sum(catalog.on_counter.values()) & ~catalog.having(Trait.IN_ASSEMBLY)
        self._callers = catalog.where(catalog.having(Trait.EXCLUSIVE), lambda each: not each.instruction)
        self._exclusive_gds = catalog.having(Trait.EXCLUSIVE) & ~self._callers

    def of(self, instruction: MachineInstr) -> list[Need]:
        opcode = instruction.opcode
        needs = [Need(Reason.ENTRY, self._callers)] if self._callers and _is_substantial(instruction) else []
        for operand in _accessed(instruction):
            if (known := self._by_operand.get(operand)) is None:
                parts = self._parts(operand)
                known = self._by_operand[operand] = self.of_register(operand.name, parts, operand.is_def)
            needs += self.after_overtaking(opcode, known) if opcode.is_vmem and operand.is_def else known
        if self._exclusive_gds and _is_substantial(instruction):
            needs.append(Need(Reason.GDS, self._exclusive_gds))
        if opcode.may_load or opcode.may_store:
            needs += (need for need in self._of_access(instruction) if need.operations)
        elif opcode.has_side_effects or opcode.is_terminator:
            needs += (need for need in self._of_control(instruction) if need.operations)
        return needs

    def of_register(self, name: str, parts: tuple[RegUnit, ...], is_write: bool) -> list[Need]:
        catalog = self._catalog
        needs = [
            Need(
                Reason.OVERWRITTEN_RESULT if is_write else Reason.READ, catalog.results.touching(parts), name
            )
        ]
        if is_write:
            needs.append(Need(Reason.OVERWRITTEN_SOURCE, catalog.sources.touching(parts), name))
        if is_write and name.startswith("$exec"):
            needs.append(Need(Reason.OVERWRITTEN_EXEC, catalog.having(Trait.READS_EXEC), name))
        return [need for need in needs if need.operations]

    def after_overtaking(self, opcode: Opcode, needs: list[Need]) -> list[Need]:
        """Of the needs of a vector load's result, those that the order of its return path does not meet."""
        is_uncertain = opcode.has_point_sample_accel and self._target.has("point-sample-accel")
        if is_generic_flat(opcode) or is_uncertain or not self._target.has("vmem-write-vgpr-in-order"):
            return needs
        other_paths = self._catalog.having(_other_paths(opcode))
        in_order = self._catalog.on_counter[Counter.VM] & ~other_paths & ~self._callers
        return [need._replace(operations=need.operations & ~in_order) for need in needs]

    def _of_access(self, instruction: MachineInstr) -> Iterator[Need]:
        opcode, catalog = instruction.opcode, self._catalog
        if opcode.is_ds and is_always_gds(opcode) and not self._waits_past_gds(instruction):
            yield Need(Reason.GDS, catalog.in_stream[Stream.GDS] & self._on(Counter.DS))
        if catalog.having(Trait.FILLS_LDS) and self._accesses_lds(instruction):
            yield Need(Reason.LDS_FILL, self._fills_seen_by(instruction))
        if opcode.is_vmem and opcode.may_store and not instruction.memory and is_shared(instruction):
            # Nothing says that it is not the release that the write-back belongs to.
            yield Need(Reason.WRITE_BACK, catalog.having(Trait.WRITE_BACK))
        for access in instruction.memory:
            if access.stores and not opcode.is_smrd:
                yield Need(Reason.OVERWRITTEN_MEMORY, self._scalar_loads.get(access.pointer, 0))
            if access.stores and access.ordering:
                yield Need(Reason.WRITE_BACK, catalog.having(Trait.WRITE_BACK))
                released = released_at_atomic(self._context, access)
                # An LDS operation cannot overtake another.
                yield Need(
                    Reason.RELEASE, catalog.having(released & ~Trait.LDS if opcode.is_ds else released)
                )

    def _of_control(self, instruction: MachineInstr) -> Iterator[Need]:
        name, opcode, catalog, target = instruction.name, instruction.opcode, self._catalog, self._target
        if opcode.is_return and not opcode.is_call and not name.startswith("S_ENDPGM"):
            stores = catalog.on_counter[Counter.VS] | catalog.on_counter[Counter.STORE]
            yield Need(
                Reason.RETURN, self._visible & ~stores & ~catalog.having(Trait.INVALIDATE | Trait.IDLE)
            )
        elif is_barrier(name):
            if target.has("auto-waitcnt-before-barrier"):
                return
            fenced = released_at_barriers(self._context)[instruction]
            yield Need(Reason.FENCED_BARRIER, catalog.having(fenced))
            if name == "S_BARRIER" and not target.has("back-off-barrier") and self._generation < 12:
                yield Need(Reason.BARRIER, self._visible)
        elif name.startswith(_INVALIDATES):
            loads = self._on(Counter.LOAD) if name.startswith(_DRAINING_INVALIDATES) else 0
            yield Need(
                Reason.INVALIDATE, loads | (self._acquires if _reaches_beyond_workgroup(instruction) else 0)
            )
        elif name in ("S_SENDMSG", "S_SENDMSGHALT") and self._generation < 11:
            message = instruction.operand("simm16")
            if message and (message.value or 0) & _MESSAGE_ID_BITS == _GS_DONE:
                yield Need(Reason.GS_DONE, self._on(Counter.LOAD))
        elif name == "S_SENDMSG":
            if (message := instruction.operand("simm16")) and message.value == _DEALLOC_VGPRS:
                yield Need(Reason.DEALLOC, catalog.having(Trait.SCRATCH_STORE))
        elif name.startswith("S_CBRANCH_VCC") and self._generation <= 7:
            is_tested = not any(each.is_undef for each in instruction.uses)
            yield Need(Reason.VCCZ, catalog.having(Trait.SCALAR) if is_tested else 0)

    def _on(self, counter: Counter) -> int:
        return self._catalog.on_counter[counter_on(self._target, counter)] & self._visible

    def _waits_past_gds(self, instruction: MachineInstr) -> bool:
        """Here alone, llc takes GDS and LDS to finish in order, and lets the later LDS operations run on."""
        earlier = instruction.block.instructions[: instruction.index]
        wait = wait_of(earlier[-1], self._target) if earlier else None
        count = wait.get(counter_on(self._target, Counter.DS)) if wait else None
        latest = islice((each for each in reversed(earlier) if each.opcode.is_ds), count)
        return bool(count) and not any(map(is_gds, latest))

    def _accesses_lds(self, instruction: MachineInstr) -> bool:
        if instruction.opcode.is_ds:
            return not is_gds(instruction)
        return is_generic_flat(instruction.opcode) and may_reach_lds(instruction, self._target)

    def _fills_seen_by(self, instruction: MachineInstr) -> int:
        """With alias information, only the same scope shows that two accesses are to the same object."""
        fills, text = self._catalog.having(Trait.FILLS_LDS), self._memory_text(instruction)
        if not _ALIAS_INFO.search(text):
            return fills
        if not (scope := _ALIAS_SCOPE.search(text)):
            return 0
        if scope[1] not in self._fills:
            self._fills[scope[1]] = self._catalog.where(
                fills, lambda fill: scope[1] in _ALIAS_SCOPE.findall(self._memory_text(fill.instruction))
            )
        return self._fills[scope[1]]

    def _memory_text(self, instruction: MachineInstr | None) -> str:
        if instruction is None:
            return ""
        return self._context.function.lines[instruction.line][syntax_of(instruction).memory_column :]

    @cached_property
    def _scalar_loads(self) -> dict[str, int]:
        """By the IR pointer that they read, where that memory can change."""
        loads: dict[str, int] = {}
        for number, operation in enumerate(self._catalog.operations):
            if operation.instruction and operation.instruction.opcode.is_smrd:
                for access in operation.instruction.memory:
                    if access.pointer.startswith(("%ir.", "@")) and "invariant" not in access.flags:
                        loads[access.pointer] = loads.get(access.pointer, 0) | 1 << number
        return loads

    @cached_property
    def _acquires(self) -> int:
        """The atomics that an invalidate completes. A relaxed one acquires through a fence."""
        reads = self._catalog.having(Trait.GLOBAL)
        acquiring = self._catalog.where(reads, partial(_reads_atomically, _ACQUIRING))
        relaxed = self._catalog.where(
            reads & self._on(Counter.LOAD), partial(_reads_atomically, ["monotonic"])
        )
        # The invalidate of an acquire with no result waits on the store counter alone.
        return acquiring if acquiring & ~self._on(Counter.LOAD) else acquiring | relaxed


def _reads_atomically(orderings: Sequence[str], operation: Operation) -> bool:
    return operation.instruction is not None and any(
        access.loads and access.ordering in orderings and access.scope in _BEYOND_WORKGROUP
        for access in operation.instruction.memory
    )


def _reaches_beyond_workgroup(invalidate: MachineInstr) -> bool:
    policy = invalidate.operand("cpol")
    return bool((policy.value or 0) & _DEVICE_SCOPE_BIT) if policy else invalidate.name != "BUFFER_GL0_INV"


@cache
def _other_paths(opcode: Opcode) -> Trait:
    return _RETURN_PATHS & ~return_path(opcode)


def _is_substantial(instruction: MachineInstr) -> bool:
    """Later passes put padding and mode switches even above a function's opening wait."""
    return instruction.opcode.is_return or any(operand.registers for operand in instruction.explicit)


def _accessed(instruction: MachineInstr) -> list[Operand]:
    """The register operands that the hardware reads or writes when it issues the instruction."""
    opcode = instruction.opcode
    if opcode.is_call:  # the callee waits for its own arguments
        return [operand for operand in instruction.explicit[: opcode.def_count + 1] if operand.registers]
    if opcode.is_return:
        return [operand for operand in instruction.explicit[: len(opcode.operands)] if operand.registers]
    operands = instruction.operands
    if opcode.tied_source_not_read:
        tied = [index for index, slot in enumerate(opcode.operands) if slot.tied_to is not None]
        operands = tuple(operand for index, operand in enumerate(operands) if index not in tied)
    return [
        operand
        for operand in operands
        if operand.registers
        and (operand.is_def or not operand.is_undef)
        and not (
            operand.is_implicit and is_physical_vector(operand) and _is_for_liveness(instruction, operand)
        )
    ]


def _is_for_liveness(instruction: MachineInstr, implicit: Operand) -> bool:
    """Spills and split copies name the whole tuple, of which they touch one part.

    Around a spill of an SGPR, the writes of exec name the VGPR that it passes through.
    """
    opcode = instruction.opcode
    return (
        opcode.may_load
        or opcode.may_store
        or (opcode.is_sop1 and not (opcode.is_call or opcode.is_terminator))
        or (
            "MOVREL" not in opcode.name
            and "indirect" not in opcode.name
            and any(operand.overlaps(implicit.registers) for operand in instruction.explicit)
        )
    )
