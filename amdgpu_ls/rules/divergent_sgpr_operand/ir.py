"""The check on IR."""

from collections.abc import Iterator

from amdgpu_ls.analysis.inline_asm import AsmOperand, Assembly, Role, read_assembly
from amdgpu_ls.analysis.uniformity import Cause, Divergence, value_divergence
from amdgpu_ls.analysis.uniformity.ir import VECTOR_ARGUMENT, asks_for_scalar, member_indices
from amdgpu_ls.analysis.uniformity.lane_ids import ir_lane_id
from amdgpu_ls.analysis.uniformity.sources import PRIVATE_LOAD
from amdgpu_ls.model.ir.instruction import IrInstruction, Operand
from amdgpu_ls.model.module import Module
from amdgpu_ls.model.subject import IrSubject
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.rules.divergent_sgpr_operand.places import (
    INTRINSIC_PLACES,
    Outcome,
    asm_uses,
    message,
    reasons,
)
from amdgpu_ls.rules.finding import Finding, Fix

_INSERTS = {"extractvalue": "insertvalue", "extractelement": "insertelement"}
_LONGEST_SEARCH = 64
_GLOBAL_ISEL = {"-global-isel", "-global-isel=1", "-global-isel=true"}


def check_ir(subject: IrSubject) -> Iterator[Finding]:
    for call in subject.function.instructions:
        if call.callee and any(argument.is_local for argument in call.arguments):
            if assembly := read_assembly(call):
                yield from _assembly(subject, call, assembly)
            elif call.intrinsic:
                yield from _intrinsic(subject, call, call.intrinsic.name)
            elif not call.callee_name.startswith("llvm."):
                yield from _call(subject, call)


def _assembly(subject: IrSubject, call: IrInstruction, assembly: Assembly) -> Iterator[Finding]:
    for number, operand in enumerate(assembly.operands):
        if operand.role is not Role.INPUT or not operand.value or not operand.value.is_local:
            continue
        held = operand if operand.tied_to is None else (*assembly.operands[operand.tied_to :], operand)[0]
        uses = asm_uses(assembly, held, subject.target)
        if asks_for_scalar(held):
            place = f"operand {number} of this assembly, with its `{held.constraint}` constraint,"
        elif uses.scalar_reader:
            place = f"an operand of `{uses.scalar_reader.mnemonic}`"
        else:
            continue
        if divergence := _divergence(subject, call, operand.value):
            can_be_vector = operand.constraint == "s" and uses.takes_vector
            yield Finding(
                operand.value,
                message(operand.value.text, place, _outcome_in_assembly(operand, held)),
                related=reasons(divergence),
                fix=_ask_for_vgpr(call, number) if can_be_vector else None,
            )


def _outcome_in_assembly(operand: AsmOperand, held: AsmOperand) -> Outcome:
    if held.constraint == "{m0}":
        return Outcome.FIRST_LANE
    return Outcome.FAILS if asks_for_scalar(held) and operand.constraint[0] != "s" else Outcome.STAYS_VECTOR


def _ask_for_vgpr(call: IrInstruction, number: int) -> Fix | None:
    """LLVM already gives the instructions a VGPR, so the code stays as it is."""
    if not call.asm or not call.callee:
        return None
    constraints = call.asm.constraints.split(",")
    if constraints[number : number + 1] != ["s"]:
        return None
    constraints[number] = "v"
    span, rewrite = call.callee.span, Rewrite()
    written = span._replace(line=span.end_line, column=span.end_column - len(call.asm.constraints) - 2)
    rewrite.replace(written, f'"{",".join(constraints)}"')
    return Fix("Ask for a VGPR: change `s` to `v`", rewrite)


def _intrinsic(subject: IrSubject, call: IrInstruction, name: str) -> Iterator[Finding]:
    for index, role, outcome in INTRINSIC_PLACES.get(name, ()):
        for argument in call.arguments[index : index + 1]:
            yield from _argument(subject, call, argument, f"the {role} of `{name}`", outcome)


def _call(subject: IrSubject, call: IrInstruction) -> Iterator[Finding]:
    declared = subject.module.ask(_inreg_parameters, call.callee_name) if call.callee_name else ()
    for index, argument in enumerate(call.arguments):
        if index in declared or "inreg" in argument.attributes:
            yield from _argument(subject, call, argument, "an `inreg` argument", Outcome.FAILS)


def _inreg_parameters(module: Module, name: str) -> tuple[int, ...]:
    callee = module.declaration("@" + name)
    parameters = callee.signature.parameter_attributes if callee and callee.signature else ()
    return tuple(index for index, attributes in enumerate(parameters) if "inreg" in attributes)


def _argument(
    subject: IrSubject, call: IrInstruction, argument: Operand, place: str, outcome: Outcome
) -> Iterator[Finding]:
    if not argument.is_local or not (divergence := _divergence(subject, call, argument)):
        return
    if not _GLOBAL_ISEL.isdisjoint(subject.configuration.flags):
        outcome = Outcome.FIRST_LANE
    value = divergence.at
    is_proven = isinstance(value, IrInstruction) and ir_lane_id(subject, call, value) is not None
    if is_proven or outcome is not Outcome.FIRST_LANE:
        text = message(argument.text, place, outcome, is_proven=is_proven)
        yield Finding(argument, text, related=reasons(divergence))


def _divergence(
    subject: IrSubject, reader: IrInstruction, operand: Operand
) -> Divergence[IrInstruction] | None:
    """Unless llc's own simplifications may do away with it before registers are chosen."""
    operand = _unpacked(subject, operand)
    divergence = value_divergence(subject, reader, operand)
    if not divergence:
        return None
    source = divergence.source
    if source.origin is VECTOR_ARGUMENT and "alwaysinline" in subject.attributes:
        return None
    if source.origin is PRIVATE_LOAD and not _stays_per_lane(subject, source.at):
        return None
    if isinstance(source.at, IrInstruction) and not source.at.intrinsic and source.at.callee_name:
        callee = source.at.callee_name
        if callee.startswith("llvm.") or "alwaysinline" in subject.module.ask(
            Module.function_attributes, callee
        ):
            return None
    is_from_loop = divergence.at is reader and divergence.cause is Cause.LOOP_EXIT
    return None if is_from_loop and _is_invariant(subject, operand) else divergence


def _stays_per_lane(subject: IrSubject, load: object) -> bool:
    """llc may turn a local variable into a register, and then only what was stored in it counts."""
    for _ in range(_LONGEST_SEARCH):
        if not isinstance(load, IrInstruction) or not load.pointer:
            return False
        if load.is_volatile:
            return True
        store = _store_read_by(subject, load, load.pointer)
        stored = value_divergence(subject, store, store.operands[0]) if store else None
        if stored is None or stored.source.origin is not PRIVATE_LOAD:
            return stored is not None and stored.source.origin is not VECTOR_ARGUMENT
        load = stored.source.at
    return False


def _store_read_by(subject: IrSubject, load: IrInstruction, pointer: Operand) -> IrInstruction | None:
    """The last one above it in its block, or the only one, if nothing else can write the variable."""
    variable = subject.function.definition(pointer)
    if not isinstance(variable, IrInstruction) or variable.opcode != "alloca":
        return None
    users = [
        each for each in subject.function.users(variable.name) if "llvm.lifetime" not in each.callee_name
    ]
    if not all(
        each.opcode in ("load", "store") and each.operands[-1].name == variable.name for each in users
    ):
        return None
    stores = [each for each in users if each.opcode == "store"]
    above = [each for each in stores if each.block is load.block and each.index < load.index]
    return above[-1] if above else stores[0] if len(stores) == 1 else None


def _unpacked(subject: IrSubject, operand: Operand) -> Operand:
    """For a member that is taken out of an aggregate, the value that was put in."""
    extract = subject.function.definition(operand)
    if not isinstance(extract, IrInstruction) or extract.opcode not in _INSERTS:
        return operand
    whole = subject.function.definition(extract.operands[0])
    for _ in range(_LONGEST_SEARCH):
        if not isinstance(whole, IrInstruction) or whole.opcode != _INSERTS[extract.opcode]:
            break
        if None in (*_position(whole), *_position(extract)):
            break
        if _position(whole) == _position(extract):
            return whole.operands[1]
        whole = subject.function.definition(whole.operands[0])
    return operand


def _position(access: IrInstruction) -> list[int | None]:
    return [*member_indices(access)] if access.opcode.endswith("value") else [access.operands[-1].integer]


def _is_invariant(subject: IrSubject, operand: Operand) -> bool:
    """Whether it owes nothing to a phi, a load or a call, so that llc hoists it out of its loop."""
    work = [subject.function.definition(operand)]
    for value in work:
        if isinstance(value, IrInstruction):
            if value.opcode in ("phi", "load", "call") or len(work) > _LONGEST_SEARCH:
                return False
            work += map(subject.function.definition, value.operands)
    return True
