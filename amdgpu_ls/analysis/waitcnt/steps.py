"""A function boiled down to what matters for its wait counters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from amdgpu_ls.analysis.inline_asm import AsmInstruction, Assembly, read_assembly
from amdgpu_ls.analysis.waitcnt.assembly import (
    DRAIN_ALL,
    accesses_in,
    all_waits,
    is_idle_wait,
    is_transparent,
    operations_in,
    wait_in,
)
from amdgpu_ls.analysis.waitcnt.event_table import EventTable
from amdgpu_ls.analysis.waitcnt.needs import Need, Needs
from amdgpu_ls.analysis.waitcnt.operations import (
    Operation,
    Trait,
    callers_operations,
    is_counted,
    operations_of,
)
from amdgpu_ls.isa.target import Target
from amdgpu_ls.isa.waits import Counter, Wait, counter_limit, is_wait, wait_limits
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.waits import wait_of
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import MirContext, is_entry_point

Issue = tuple[Counter, int]
_NO_WAIT: Wait = {}
_RETURNS_TO_CALLER = ("S_SETPC_B64_return", "SI_RETURN", "SI_TCRETURN", "SI_WHOLE_WAVE_FUNC_RETURN")


@dataclass(slots=True, eq=False)
class Step:
    """An instruction, or one statement of inline assembly. Its fields take effect in order."""

    instruction: MachineInstr
    wait: Wait
    needs: Sequence[Need] = ()
    issues: Sequence[Issue] = ()
    clears: bool = False
    """After it, nothing is known to be in flight."""
    assembly: Assembly | None = None
    statement: AsmInstruction | None = None
    needed: int = 0
    """The operations of all its needs."""


class Program(NamedTuple):
    catalog: EventTable
    at_entry: list[Issue]
    steps: dict[MachineBlock, list[Step]]


@analysis
def program_of(context: MirContext) -> Program:
    """For a known processor."""
    catalog = EventTable(context.target)
    at_entry = _issues(catalog, callers_operations(context.target) if _is_called(context) else [])
    unsure = context.function.opaque_blocks
    steps = {block: list(_steps(block, catalog, block in unsure)) for block in context.function.blocks}
    if catalog.operations:
        needs = Needs(context, catalog)
        for block in steps.values():
            for step in block:
                step.needs = _needs(step, needs, catalog)
                for need in step.needs:
                    step.needed |= need.operations
    return Program(catalog, at_entry, steps)


def _wait_by(instruction: MachineInstr, target: Target) -> Wait:
    """What a wait instruction or a `V_INTERP` waits for. Counts that cannot be read are taken for zero."""
    if instruction.opcode.is_vinterp:
        count = ((operand := instruction.operand("waitexp")) and operand.value) or 0
        return {Counter.EXP: count} if 0 <= count < counter_limit(Counter.EXP, target) else _NO_WAIT
    if not is_wait(instruction.name):
        return _NO_WAIT
    if is_idle_wait(instruction.name, target):
        return DRAIN_ALL
    wait = wait_of(instruction, target)
    return dict.fromkeys(wait_limits(instruction.name, target), 0) if wait is None else wait


def _is_called(context: MirContext) -> bool:
    """A test that is never called has the C convention too, by default, so that alone is no evidence."""
    function, convention = context.function, context.calling_convention
    if is_entry_point(context):
        return False
    returns = any(name.startswith(_RETURNS_TO_CALLER) for name in function.opcodes)
    return function.setting("machineFunctionInfo", "isEntryFunction") == "false" or bool(
        convention and returns
    )


def _steps(block: MachineBlock, catalog: EventTable, is_unsure: bool) -> Iterator[Step]:
    target = catalog.target
    for instruction in block.instructions:
        opcode = instruction.opcode
        if is_unsure or not instruction.is_known:
            yield Step(instruction, DRAIN_ALL)
        elif is_counted(opcode):
            yield Step(instruction, _NO_WAIT, issues=_issues(catalog, operations_of(instruction, target)))
        elif instruction.is_inline_asm:
            yield from _assembly_steps(instruction, catalog)
        elif not opcode.is_meta and instruction.name != "BUNDLE":
            yield Step(instruction, _wait_by(instruction, target), clears=opcode.is_call)


def _assembly_steps(instruction: MachineInstr, catalog: EventTable) -> Iterator[Step]:
    assembly, target = read_assembly(instruction), catalog.target
    if assembly is None:
        yield Step(instruction, DRAIN_ALL)
    elif is_transparent(assembly) and assembly.instructions:
        for statement in assembly.instructions:
            issues = _issues(catalog, operations_in(statement, assembly, instruction, target))
            wait = wait_in(statement, assembly, target)
            yield Step(instruction, wait, issues=issues, assembly=assembly, statement=statement)
        yield Step(instruction, _NO_WAIT, assembly=assembly)
    else:
        yield Step(instruction, all_waits(assembly, target), assembly=assembly)


def _issues(catalog: EventTable, operations: list[Operation]) -> list[Issue]:
    return [(operation.counter, catalog.add(operation)) for operation in operations]


def _needs(step: Step, needs: Needs, catalog: EventTable) -> list[Need]:
    if step.assembly is None:
        return [] if is_wait(step.instruction.name) else needs.of(step.instruction)
    if step.statement is None:
        # By its end it has used all its operands, as llc sees it. Naming one does not use an asm's own load.
        visible = ~catalog.having(Trait.IN_ASSEMBLY)
        return [need._replace(operations=need.operations & visible) for need in needs.of(step.instruction)]
    found = []
    for word, parts, is_write in accesses_in(step.statement, step.assembly):
        operand = step.assembly.operand(word)
        own = needs.of_register(operand.machine[0].name if operand else word, parts, is_write)
        is_load = is_write and step.statement.opcode.is_vmem
        found += needs.after_overtaking(step.statement.opcode, own) if is_load else own
    return found
