"""Adds a workgroup barrier, or what makes earlier LDS accesses complete at one."""

from amdgpu_ls.blocks import Instruction
from amdgpu_ls.isa.waits import Counter, counter_on
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.padding import waits_for
from amdgpu_ls.model.context import AnyContext, is_ir
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.model.module import Module
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.passes.waits.pc_offsets import sequence_start
from amdgpu_ls.passes.waits.printing import as_mir

_BARRIER = "@llvm.amdgcn.s.barrier"
_RELEASE, _ACQUIRE = (f'fence syncscope("workgroup") {ordering}' for ordering in ("release", "acquire"))


def add_barrier(context: AnyContext, before: Instruction, counter: Counter) -> Rewrite | None:
    """`counter` is that of the access which must be complete by then."""
    if (release := _release(context, counter)) is None:
        return None
    rewrite = Rewrite()
    if is_ir(context):
        rewrite.insert_before(before, *release, f"call void {_BARRIER}()", _ACQUIRE)
        if not context.module.ask(Module.declaration, _BARRIER):
            rewrite.declare(f"void {_BARRIER}()")
    else:
        is_split = (context.target.generation or 0) >= 12
        barrier = ["S_BARRIER_SIGNAL_IMM -1", "S_BARRIER_WAIT -1"] if is_split else ["S_BARRIER"]
        rewrite.insert_before(_place(before), *release, *barrier)
    return rewrite


def add_fences(
    context: AnyContext, signal: Instruction, wait: Instruction, counter: Counter
) -> Rewrite | None:
    """Around a barrier, whose two halves are one instruction unless it is split."""
    if (release := _release(context, counter)) is None:
        return None
    rewrite = Rewrite()
    rewrite.insert_before(_place(signal), *release)
    if isinstance(wait, IrInstruction) and not wait.block.instructions[wait.index + 1].text.startswith(
        _ACQUIRE
    ):
        rewrite.insert_after(wait, _ACQUIRE)
    return rewrite


def _place(before: Instruction) -> Instruction:
    return sequence_start(before) if isinstance(before, MachineInstr) else before


def _release(context: AnyContext, counter: Counter) -> list[str] | None:
    """No fence covers an asynchronous copy. In MIR a fence's scope is a number that depends on the file."""
    if is_ir(context):
        return None if counter is Counter.ASYNC else [_RELEASE]
    if not context.target.processor:
        return None
    wait = {counter_on(context.target, each): 0 for each in (Counter.DS, counter)}
    return as_mir(waits_for(wait, context.target))
