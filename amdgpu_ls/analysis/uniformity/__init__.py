"""Which values and branches are the same in all active lanes of a wave.

The answers are those of LLVM's own analysis, since that decides what code is generated. Where LLVM only
assumes divergence, the fact says so. After SSA a read takes after the writes that reach it, and a branch on
exec is divergent.
"""

from typing import Any, overload

from amdgpu_ls.analysis.register_flow import register_flow
from amdgpu_ls.analysis.uniformity.control import deciding_blocks
from amdgpu_ls.analysis.uniformity.facts import Cause, Divergence, Source, Uniformity
from amdgpu_ls.analysis.uniformity.ir import IrValues
from amdgpu_ls.analysis.uniformity.mir import MirValues, banks_of
from amdgpu_ls.analysis.uniformity.spread import spread
from amdgpu_ls.memo import remembered
from amdgpu_ls.model.blocks import Block, Inst
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.model.mir.instruction import MirInstruction
from amdgpu_ls.model.subject import AnySubject, IrSubject, MirSubject, is_ir, is_mir
from amdgpu_ls.syntax.mir.operand import Operand

__all__ = ["Cause", "Divergence", "Uniformity", "controlling_branches", "register_divergence", "uniformity"]

_ON_ENTRY = Source("reads a vector register as it came in, with a value for each lane", is_assumed=True)
_MERGED = Source("reads a register whose lanes may come from different writes", is_assumed=True)


@overload
def uniformity(subject: IrSubject) -> Uniformity[IrInstruction]: ...
@overload
def uniformity(subject: MirSubject) -> Uniformity[MirInstruction]: ...
def uniformity(subject: AnySubject) -> Uniformity[Any]:
    return _uniformity(subject)


@remembered
def _uniformity(subject: AnySubject) -> Uniformity[Any]:
    if is_mir(subject):
        return spread(subject.function, MirValues(subject))
    assert is_ir(subject)
    return spread(subject.function, IrValues(subject))


def controlling_branches(subject: AnySubject, block: Block[Inst]) -> list[Inst]:
    """The divergent branches that decide which lanes run the block, directly or not, nearest first.

    A block in a loop that lanes leave apart depends on the loop's exit branch.
    """
    function: Any = subject.function
    branches = _uniformity(subject).branches
    return [branches[each] for each in deciding_blocks(function, block) if each in branches]


def register_divergence(
    subject: MirSubject, instruction: MirInstruction, operand: Operand
) -> Divergence[MirInstruction] | None:
    """Why the lanes of the register may differ, as this operand writes or reads it."""
    if banks_of(subject.function).is_scalar(operand):
        return None
    divergent = uniformity(subject).divergent
    if operand.is_def:
        return divergent.get(instruction)
    writers = register_flow(subject).writers(instruction, operand)
    if facts := [divergent[writer] for writer in writers if writer in divergent]:
        return min(facts, key=lambda fact: fact.is_assumed)
    if None in writers or len(writers) > 1:
        return Divergence(
            instruction, Cause.SOURCE, _ON_ENTRY if None in writers else _MERGED, is_assumed=True
        )
    return None
