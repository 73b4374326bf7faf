"""What an instruction does with exec, read off its effect."""

from amdgpu_ls.isa import families
from amdgpu_ls.machine.effects import Apply, Op, Term, operands_in
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand

_ALL_ONES = (-1, 2**32 - 1, 2**64 - 1)


def new_exec(instruction: MachineInstr) -> Term | None:
    return instruction.decoded.new_exec


def computes(instruction: MachineInstr, op: Op) -> bool:
    """Whether that is the last step towards one of its results."""
    return any(isinstance(each.value, Apply) and each.value.op is op for each in instruction.effect)


def sets_exec_by(instruction: MachineInstr, *ops: Op) -> bool:
    term = new_exec(instruction)
    return isinstance(term, Apply) and term.op in ops


def saved_exec(instruction: MachineInstr) -> Operand | None:
    """The result that holds exec as it was before."""
    saves = (each for each in instruction.effect if isinstance(each.value, Operand) and each.value.is_exec)
    return next((each.result for each in saves if not each.result.is_exec and not each.part), None)


def copies_exec(instruction: MachineInstr) -> bool:
    return saved_exec(instruction) is not None and not instruction.writes_exec


def restores_exec(instruction: MachineInstr) -> bool:
    return instruction.decoded.restores_exec


def constant_exec(instruction: MachineInstr) -> int | None:
    """What it sets exec to whatever that was, with -1 for all lanes."""
    match new_exec(instruction):
        case Operand(value=int(value)):
            return -1 if value in _ALL_ONES else value
        case Apply(Op.OR, inputs) if any(
            isinstance(each, Operand) and each.value in _ALL_ONES for each in inputs
        ):
            return -1
    return None


def masked_with(instruction: MachineInstr) -> Operand | None:
    """The register that it ANDs into exec, as a switch to exact mode does."""
    match new_exec(instruction):
        case Apply(Op.AND, (Operand() as first, Operand() as second)) if first.is_exec != second.is_exec:
            mask = second if first.is_exec else first
            return mask if mask.registers and instruction.name not in families.STRUCTURED_BRANCH else None
    return None


def removes_lanes(instruction: MachineInstr) -> bool:
    """Whether it is an ANDN2, as a kill makes of the live mask."""
    values = (each.value for each in instruction.effect[:1])
    return any(
        isinstance(value, Apply) and value.op is Op.AND and isinstance(value.inputs[1], Apply)
        for value in values
    )


def mask_into_exec(instruction: MachineInstr) -> Operand | None:
    """The register other than exec that the new exec is made from."""
    term = new_exec(instruction)
    return (
        next((each for each in operands_in(term) if each.registers and not each.is_exec), None)
        if term
        else None
    )


def names_exec(instruction: MachineInstr) -> bool:
    """Whether it takes exec as a number, and not just as the lanes that it runs in."""
    return any(each.is_exec and not (each.is_implicit or each.is_undef) for each in instruction.uses)


def obeys_exec(instruction: MachineInstr) -> bool:
    """Whether it is vector code, which does nothing in lanes that are off."""
    opcode = instruction.opcode
    is_vector = opcode.is_valu or opcode.is_vmem or opcode.is_ds or opcode.is_exp or opcode.is_ldsdir
    return (
        (is_vector or opcode.is_spill)
        and "exec" in opcode.implicit_uses
        and opcode.name not in families.IGNORES_EXEC
    )


def skip_to(source: MachineBlock, target: MachineBlock) -> MachineInstr | None:
    """The branch that takes this edge only when no lane is on."""
    for branch in reversed(source.instructions):
        if branch.operands and (
            branch.name in families.EXEC_BRANCH or branch.name in families.WATERFALL_LOOP
        ):
            is_taken = branch.operands[0].name == target.name
            is_only_other_way = len(source.successors) == 2 and not is_taken
            return (
                branch
                if (is_taken if branch.name in families.BRANCH_IF_NO_LANE else is_only_other_way)
                else None
            )
        if not (branch.opcode.is_terminator or branch.is_debug):
            break
    return None
