"""Proof that a value differs between lanes. A divergent one only may: `id / 64` is divergent too."""

from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple

from amdgpu_ls.analysis.uniformity import controlling_branches, uniformity
from amdgpu_ls.analysis.uniformity.facts import Uniformity
from amdgpu_ls.analysis.uniformity.workgroup import workgroup_of
from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.blocks import Inst
from amdgpu_ls.isa import families
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.model.context import AnyContext, IrContext, MachineContext
from amdgpu_ls.model.ir.instruction import IrInstruction

_LANE_BITS = 0b11111
_LONGEST_PROOF = 64
_ID, _COUNT_LOW, _COUNT_HIGH = (f"llvm.amdgcn.{name}" for name in ("workitem.id.x", "mbcnt.lo", "mbcnt.hi"))
_ONE_TO_ONE = {
    *("add", "sub", "xor", "getelementptr", "ptr_add", "insertelement", "insertvalue"),
    *("zext", "sext", "anyext", "trunc", "bitcast", "inttoptr", "ptrtoint", "addrspacecast"),
    *("freeze", "copy", "assert_zext", "uitofp", "sitofp"),
}
_BOUNDS = {"ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"}


class _Operation(NamedTuple, Generic[Inst]):
    name: str
    inputs: Sequence[Inst | int | None]
    """Each is its definition or a constant. None is any other uniform value."""


def ir_lane_id(context: IrContext, reader: IrInstruction, value: IrInstruction) -> IrInstruction | None:
    """The lane's or work-item's ID from which the value is made, if the lanes still differ in it."""
    function, facts = context.function, uniformity(context)

    def read(instruction: IrInstruction) -> _Operation[IrInstruction]:
        inputs: list[IrInstruction | int | None] = []
        for operand in instruction.operands:
            definition = function.definition(operand)
            if definition in facts.divergent and not isinstance(definition, IrInstruction):
                return _Operation("", ())
            inputs.append(definition if isinstance(definition, IrInstruction) else operand.integer)
        return _Operation(instruction.callee_name or instruction.opcode, inputs)

    def leaves_many_lanes(branch: IrInstruction) -> bool:
        """Under `if (id == 0)` the ID is uniform, but hardly under `if (id < n)`."""
        test = function.definition(branch.operands[0]) if branch.operands else None
        if not isinstance(test, IrInstruction) or test.opcode != "icmp" or _BOUNDS.isdisjoint(test.flags):
            return False
        return all(operand.integer not in (0, 1) for operand in test.operands)

    if not all(map(leaves_many_lanes, controlling_branches(context, reader.block))):
        return None
    return _lane_id(context, facts, value, read)


def mir_lane_id(context: MachineContext, reader: MachineInstr, value: MachineInstr) -> MachineInstr | None:
    """The same in generic MIR."""
    graph = value_graph(context.function)

    def read(instruction: MachineInstr) -> _Operation[MachineInstr]:
        inputs: list[MachineInstr | int | None] = []
        for use in instruction.uses:
            if not (writer := graph.sole_def(instruction, use)):
                return _Operation("", ())
            inputs.append(writer.operands[-1].value if writer.name in families.CONSTANT else writer)
        return _Operation(instruction.intrinsic_name or instruction.name.removeprefix("G_").lower(), inputs)

    if controlling_branches(context, reader.block):
        return None
    return _lane_id(context, uniformity(context), value, read)


def _lane_id(
    context: AnyContext, facts: Uniformity[Inst], value: Inst, read: Callable[[Inst], _Operation[Inst]]
) -> Inst | None:
    """Go back while there is one divergent input, then forward to see if a low bit of the ID survives."""
    steps: list[_Operation[Inst]] = []
    while len(steps) < _LONGEST_PROOF:
        operation = read(value)
        varying = [each for each in operation.inputs if each in facts.divergent and not isinstance(each, int)]
        if not varying and _is_lane_id(context, operation):
            bits = _LANE_BITS
            for step in reversed(steps):
                bits = _bits_after(step, bits)
            return value if bits else None
        if len(varying) != 1 or varying[0] is None:
            return None
        steps.append(operation)
        value = varying[0]
    return None


def _is_lane_id(context: AnyContext, operation: _Operation[Inst]) -> bool:
    if operation.name == _ID:
        return workgroup_of(context).size[:1] != (1,)
    return operation.name == _COUNT_LOW and list(operation.inputs[:1]) == [-1]


def _bits_after(operation: _Operation[Inst], bits: int) -> int:
    """`bits` differ between lanes. An operation that is not understood leaves none."""
    name, inputs = operation
    if name in _ONE_TO_ONE or name == _COUNT_HIGH:
        return bits
    constant = next((each for each in inputs if isinstance(each, int)), None)
    if constant is None:
        return bits if name == "mul" else 0
    if name in ("and", "or", "mul"):
        return {"and": bits & constant, "or": bits & ~constant, "mul": bits * (constant & -constant)}[name]
    if not isinstance(inputs[-1], int) or not 0 < constant < 1 << 32:
        return 0
    if name in ("shl", "lshr", "ashr") and constant < 64:
        return bits << constant if name == "shl" else bits >> constant
    if name in ("udiv", "sdiv"):
        return bits >> (constant - 1).bit_length()
    return bits & ((1 << (constant - 1).bit_length()) - 1) if name in ("urem", "srem") else 0
