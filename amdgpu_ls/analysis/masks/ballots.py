"""The ballots of IR and of generic MIR, with their widths."""

from collections.abc import Iterator

from amdgpu_ls.analysis.scans import instructions_of
from amdgpu_ls.isa import families
from amdgpu_ls.machine.banks import bits_of
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.model.context import IrContext, MachineContext
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.syntax.ir.types import integer_width

BALLOT = "llvm.amdgcn.ballot"


def ir_ballots(context: IrContext) -> Iterator[tuple[IrInstruction, int]]:
    """Each with the width of its result."""
    for call in context.function.instructions:
        if call.intrinsic and call.intrinsic.name == BALLOT and (bits := integer_width(call.type)):
            yield call, bits


def reads_low_half_of_exec(context: IrContext, ballot: IrInstruction) -> bool:
    """Whether the lanes that a 32-bit ballot of `true` leaves out are seen to elsewhere."""
    function = context.function
    if ballot.type != "i32" or not _is_of_all_lanes(ballot):
        return False
    users = function.users(ballot.name)
    if users and all(user.callee_name == "llvm.amdgcn.mbcnt.lo" for user in users):
        return True
    return any(
        user.opcode == "lshr" and user.operands[1].integer == 32
        for wide, bits in ir_ballots(context)
        if bits == 64 and _is_of_all_lanes(wide)
        for user in function.users(wide.name)
    )


def _is_of_all_lanes(ballot: IrInstruction) -> bool:
    return any(vote.integer for vote in ballot.arguments[:1])


def half_filled_pairs(context: IrContext) -> Iterator[tuple[IrInstruction, IrInstruction]]:
    """In wave32, each ballot with an `insertelement` that gives it an undefined high half."""
    function = context.function
    for call, _ in ir_ballots(context) if context.target.wave_size == 32 else ():
        for pair in function.users(call.name):
            if pair.opcode == "insertelement" and pair.type == "<2 x i32>":
                is_joined = any(
                    user.opcode == "bitcast" and user.type == "i64" for user in function.users(pair.name)
                )
                if is_joined and pair.operands[0].is_undefined and pair.operands[2].integer == 0:
                    yield call, pair


def generic_ballots(context: MachineContext) -> Iterator[tuple[MachineInstr, int]]:
    for call in instructions_of(context.function, families.GENERIC_INTRINSIC):
        if is_generic_ballot(call) and (bits := bits_of(context.function, call.operands[0])):
            yield call, bits


def is_generic_ballot(instruction: MachineInstr) -> bool:
    operands = instruction.operands
    return len(operands) > 2 and operands[0].is_def and operands[1].name.startswith(BALLOT)
