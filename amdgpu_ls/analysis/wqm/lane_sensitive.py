"""The instructions whose outcome shows whether helper lanes ran them."""

import re
from collections.abc import Iterator, Mapping

from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.blocks import Instruction
from amdgpu_ls.isa import families
from amdgpu_ls.isa.address_spaces import PRIVATE
from amdgpu_ls.isa.families import Family
from amdgpu_ls.machine.banks import is_lane_mask, is_scalar
from amdgpu_ls.machine.effects import Op
from amdgpu_ls.machine.exec_mask import computes, names_exec
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.model.context import AnyContext, is_ir, is_machine
from amdgpu_ls.model.ir.function import IrFunction
from amdgpu_ls.model.ir.instruction import IrInstruction

_READS_LANES = re.compile(
    r"llvm\.amdgcn\.(ballot|[if]cmp|read(first)?lane|wave\.(reduce|shuffle)|wqm\.vote|\w+\.dpp|permlane"
    r"|ds\.(swizzle|b?permute))"
)
_ACTS = re.compile(r"llvm\.(mem(cpy|move|set)|masked\.(store|scatter)|amdgcn\..*(atomic|store|\.lds|ds\.))")
_DROPS_LANES = ("llvm.amdgcn.kill", "llvm.amdgcn.wqm.demote")
_TAKES_MASKS = Family(families.STRUCTURED_BRANCH, families.END_CF, families.IF_BREAK, families.DROPS_LANES)


def lane_sensitive(context: AnyContext) -> Mapping[Instruction, bool]:
    """With True for those that read other lanes or count them, and False for those that store or call."""
    if is_ir(context):
        return dict(_in_ir(context.function))
    assert is_machine(context)
    return dict(_in_machine_code(context.function))


def drops_lanes(instruction: Instruction) -> bool:
    """Whether it is a kill or a demote."""
    if isinstance(instruction, MachineInstr):
        return instruction.name in families.DROPS_LANES or instruction.intrinsic_name in _DROPS_LANES
    return isinstance(instruction, IrInstruction) and instruction.callee_name in _DROPS_LANES


def _in_ir(function: IrFunction) -> Iterator[tuple[Instruction, bool]]:
    for each in function.instructions:
        name = each.callee_name
        if _READS_LANES.match(name):
            yield each, True
        elif each.opcode in ("store", "atomicrmw", "cmpxchg"):
            if each.address_space != PRIVATE:
                yield each, False
        elif each.opcode == "call" and (not name.startswith("llvm.") or _ACTS.match(name)):
            yield each, False


def _in_machine_code(function: MachineFunction) -> Iterator[tuple[Instruction, bool]]:
    for each in function.instructions:
        traits = each.opcode
        is_private = bool(each.memory) and all(access.address_space == PRIVATE for access in each.memory)
        if each.name in families.CROSS_LANE or _READS_LANES.match(each.intrinsic_name):
            yield each, True
        elif each.intrinsic_name:
            if _ACTS.match(each.intrinsic_name):
                yield each, False
        elif (traits.may_store and not is_private and not traits.is_terminator) or traits.is_call:
            if not each.writes_exec:
                yield each, False
        elif each.is_inline_asm and not each.writes_exec:
            yield each, False
    yield from ((each, True) for each in _ballots(function))


def _ballots(function: MachineFunction) -> Iterator[MachineInstr]:
    """Compares and reads of exec whose masks are taken as numbers, or tested as a whole."""
    graph, seen = value_graph(function), set()
    readers = [each for each in function.instructions if not _passes_masks(function, each)]
    while readers:
        reader = readers.pop()
        if names_exec(reader) and not reader.writes_exec:
            yield reader
        for operand in _numbers(function, reader):
            for writer in filter(None, graph.reaching_defs(reader, operand)):
                if writer not in seen and not writer.writes_exec:
                    seen.add(writer)
                    if _passes_masks(function, writer):
                        readers.append(writer)
                    elif computes(writer, Op.CONDITION):
                        yield writer


def _passes_masks(function: MachineFunction, instruction: MachineInstr) -> bool:
    results = instruction.explicit[:1]
    if not instruction.writes_exec and computes(instruction, Op.WQM):  # a quad's vote
        return False
    return (
        instruction.name in _TAKES_MASKS
        or instruction.writes_exec
        or (
            (instruction.is_phi or (bool(instruction.effect) and not instruction.opcode.is_valu))
            and all(is_scalar(function, each) or is_lane_mask(function, each) for each in results)
        )
    )


def _numbers(function: MachineFunction, reader: MachineInstr) -> Iterator[Operand]:
    takes_mask = reader.name in families.READS_LANE_MASK
    for operand in reader.uses:
        is_mask = takes_mask and (operand.is_implicit or operand is reader.operand("src2"))
        if is_scalar(function, operand) and not (operand.is_exec or is_mask):
            yield operand
