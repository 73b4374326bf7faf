"""Inline assembly in IR. Its statements run as machine code, with a virtual register for each operand."""

import numpy as np

from amdgpu_ls.isa.semantics.bits import ALL_LANES, Bits, blend, constant, mask_words
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.inline_asm import AsmOperand, InlineAssembly, Role
from amdgpu_ls.machine.registers import EXEC, NOTHING, WHOLE, RegisterSet, physical
from amdgpu_ls.memo import analysis, keyed_analysis
from amdgpu_ls.model.ir.inline_asm import assembly_of, register_for
from amdgpu_ls.simulator.call_sites import comment_at, is_register_constraint
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.registry import operation
from amdgpu_ls.simulator.ir.state import IrRun
from amdgpu_ls.simulator.machine.abi.special_inputs import has_flat_scratch
from amdgpu_ls.simulator.machine.ops.inline_asm import run_statements
from amdgpu_ls.simulator.machine.waves import Frame, Waves
from amdgpu_ls.simulator.outside import comparable, if_uniform
from amdgpu_ls.simulator.run import UnsupportedError
from amdgpu_ls.simulator.types import Kind, Type
from amdgpu_ls.simulator.values import Value, from_words, poison, to_words, undefined
from amdgpu_ls.text.span import Span

_SCRATCH_RSRC, _STACK_REGISTERS = physical("$sgpr0_sgpr1_sgpr2_sgpr3"), physical("$sgpr32_sgpr33")


@operation("asm", only_ir=True)
def _inline_asm(run: IrRun, op: Operation, *arguments: Value) -> Value:
    assert op.instruction
    assembly = _assembly(op)
    operands = assembly.operands
    outputs = [number for number, each in enumerate(operands) if each.role is Role.OUTPUT]
    members = op.type.members if op.type.kind is Kind.STRUCT else (op.type,) if op.type.scalars else ()
    if len(outputs) != len(members) or any(
        (each.argument or 0) >= max(len(arguments), 1) for each in operands
    ):
        raise UnsupportedError("the constraints of inline assembly do not fit its type")
    reserved = _reserved(op)
    if taken := next((operands[n] for n in outputs if operands[n].registers.overlaps(reserved)), None):
        raise UnsupportedError(f"inline assembly writes `{taken.constraint}`, which LLVM has reserved")
    types = dict(zip(outputs, members, strict=True))
    inputs = {}
    for number, each in enumerate(operands):
        if each.argument is not None and is_register_constraint(each):
            types[number] = type_ = op.operand_types[each.argument]
            value = arguments[each.argument]
            if not assembly.statements and each.tied_to is None:
                value = [*map(comparable, value, type_.scalars)]
            inputs[number] = _in_registers(run, value, type_, _is_scalar(operands, number))
    for type_ in types.values():
        if type_.is_aggregate or type_.scalar.bits < (16 if type_.kind is Kind.VECTOR else 8):
            raise UnsupportedError(f"inline assembly has an operand of the type `{type_.text}`")
    sizes = {number: -(-type_.bits // 32) for number, type_ in types.items()}
    results = {each.tied_to: inputs[n] for n, each in enumerate(operands) if each.tied_to is not None}
    if assembly.statements:
        results = {**_run_as_machine_code(run, op, assembly, inputs, sizes)}
    else:
        comment = comment_at(op.instruction)
        values = [word for number in comment.inputs for word in inputs[number]]
        shapes = {number: (sizes[number], _is_scalar(operands, number)) for number in outputs}
        results.update(zip(comment.outputs, [*comment.results(run, values, shapes)], strict=True))
    return [
        scalar
        for number in outputs
        for scalar in (
            from_words(results[number], types[number]) if number in results else poison(types[number])
        )
    ]


@analysis
def _assembly(op: Operation) -> InlineAssembly:
    assembly = op.instruction and assembly_of(op.instruction, op.program.context.target)
    assert assembly
    return assembly


def _reserved(op: Operation) -> RegisterSet:
    is_entry = op.program.signature and op.program.signature.is_entry
    rsrc = NOTHING if is_entry or has_flat_scratch(op.program.context.target) else _SCRATCH_RSRC
    return EXEC | _STACK_REGISTERS | rsrc


def _is_scalar(operands: tuple[AsmOperand, ...], number: int) -> bool:
    tied = operands[number].tied_to
    code = operands[number if tied is None or tied >= len(operands) else tied].constraint.lower()
    return not code.lstrip("{^").startswith(("v", "a")) or code.startswith("{vcc")


def _in_registers(run: IrRun, value: Value, type_: Type, is_scalar: bool) -> list[Bits]:
    words = to_words(value, type_)
    if used := type_.bits % 32:
        words[-1] = blend(constant((1 << used) - 1).value, words[-1], undefined(32))
    return [if_uniform(each, run.exec) for each in words] if is_scalar else words


def _run_as_machine_code(
    run: IrRun, op: Operation, assembly: InlineAssembly, inputs: dict[int, list[Bits]], sizes: dict[int, int]
) -> dict[int, list[Bits]]:
    function = _function_of(op, tuple(sizes.items()))
    waves = Waves(run.launch, is_source=run.is_source)
    waves.frame = Frame(function, np.zeros(len(run.is_alive), int), program=op.program)
    waves.at, waves.is_alive, waves.barriers = run.at, run.is_alive, run.barriers
    waves.memory, waves.mode, waves.events, waves.discards = run.memory, run.mode, run.events, run.discards
    waves.assumptions = run.assumptions
    waves.registers.update(zip(("$exec_lo", "$exec_hi"), map(Bits, mask_words(run.exec)), strict=False))
    waves.run_only(run.running)
    for number, words in inputs.items():
        waves.write(register_for(assembly.operands, number), words, ALL_LANES)
    run_statements(waves, assembly)
    run.is_alive, run.is_waiting = run.is_alive & waves.is_alive, run.is_waiting | waves.is_waiting
    run.left_open = run.left_open or waves.left_open
    return {
        number: waves.read(register_for(assembly.operands, number), size) for number, size in sizes.items()
    }


@keyed_analysis
def _function_of(op: Operation, sizes: tuple[tuple[int, int], ...]) -> MachineFunction:
    """It has no code, and only says what each register is."""
    assembly, target = _assembly(op), op.program.context.target
    _require_declared_effects(assembly, op)

    def class_of(number: int, bits: int) -> str:
        bank = (
            "s"
            if _is_scalar(assembly.operands, number)
            else assembly.operands[number].constraint.lower().lstrip("^")[0]
        )
        return f"{bank}gpr_{bits}" if bits == 32 or bank == "s" else f"{bank}reg_{bits}"

    classes = {f"%{number}": class_of(number, 32 * size) for number, size in sizes}
    return MachineFunction("", Span(0, 0, 0, 0), (), [], [], target=target, declared_classes=classes)


def _require_declared_effects(assembly: InlineAssembly, op: Operation) -> None:
    """Otherwise what it does depends on the registers that LLVM happens to choose."""
    assert op.instruction
    assert op.instruction.asm
    codes = [each.strip() for each in op.instruction.asm.constraints.split(",")]
    tied = {each.tied_to for each in assembly.operands}
    outputs = [number for number, each in enumerate(assembly.operands) if each.role is Role.OUTPUT]
    own = RegisterSet((f"%{number}", WHOLE) for number in outputs)
    late = RegisterSet(
        (f"%{number}", WHOLE) for number in outputs if "&" not in codes[number] and number not in tied
    )
    written = NOTHING
    for statement in assembly.statements:
        decoded = statement.decoded
        if written.overlaps(late) and any(
            each.is_virtual and not each.overlaps(own) for each in decoded.uses
        ):
            raise UnsupportedError(
                "inline assembly writes an output that is not `=&` before it reads an input"
            )
        for result in decoded.defs:
            if result.is_exec or not (result.overlaps(own) or assembly.declares_write(result.registers)):
                raise UnsupportedError(
                    f"inline assembly writes `{result.text}`, which LLVM does not allow for"
                )
        written |= decoded.writes
