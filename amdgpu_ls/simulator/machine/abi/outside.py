"""A call to a function whose code is not in the file."""

from amdgpu_ls.isa.address_spaces import PRIVATE
from amdgpu_ls.isa.semantics.bits import Bits
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.operands import register_operand
from amdgpu_ls.simulator.call_sites import callee_signature
from amdgpu_ls.simulator.conventions import (
    ALLOCATABLE,
    GFX,
    Location,
    callee_saved,
    from_registers,
    is_extended,
    to_registers,
)
from amdgpu_ls.simulator.dispatch import memory_type
from amdgpu_ls.simulator.layout import in_memory
from amdgpu_ls.simulator.machine.abi.interface import callee_passing
from amdgpu_ls.simulator.machine.abi.liveness import by_number
from amdgpu_ls.simulator.machine.abi.special_inputs import has_flat_scratch
from amdgpu_ls.simulator.machine.abi.stack import stack_slot
from amdgpu_ls.simulator.machine.abi.state import LinkedWaves
from amdgpu_ls.simulator.memory.pointers import Pointer
from amdgpu_ls.simulator.outside import call_unknown, made_up_words, turn_of
from amdgpu_ls.simulator.run import UnsupportedError
from amdgpu_ls.simulator.signature import Signature
from amdgpu_ls.simulator.values import Value

_ALWAYS_LOST = frozenset({"$vcc_lo", "$vcc_hi", "$scc", "$m0"})
_WORKITEM_IDS = "$vgpr31"


def call_outside(waves: LinkedWaves, at: DecodedInstr, name: str | None, address: Bits) -> None:
    assert waves.frame.program
    signature = (
        callee_signature(waves.source, waves.frame.program.name, name) if waves.interface.signature else None
    )
    if signature:
        _by_signature(waves, at, signature, name, [] if name else [address])
    elif waves.frame.function.names_all_operands and not waves.source.is_ir:
        _by_operands(waves, at, name, [] if name else [address])
    else:
        raise UnsupportedError(f"it is not known what {f'`@{name}`' if name else 'an indirect callee'} takes")


def _by_signature(
    waves: LinkedWaves, at: DecodedInstr, signature: Signature, name: str | None, address: Value
) -> None:
    assert waves.frame.program
    passing, target = callee_passing(waves.frame.program, signature, waves.source), at.target
    arguments = []
    for parameter, places in zip(signature.parameters, passing.arguments, strict=True):
        if "byval" in parameter.attributes and isinstance(offset := places[0], int):
            size = memory_type(waves.source, parameter).size
            arguments.append(waves.memory.load(stack_slot(waves, offset), size, waves.exec) if size else [])
        else:
            words = [_take(waves, place) for place in places]
            is_whole = is_extended(parameter.type, parameter.attributes)
            arguments.append(words if is_whole else from_registers(words, parameter.type, target))
    pointer = None if passing.result_pointer is None else _take(waves, passing.result_pointer)
    result = call_unknown(waves, name, signature, arguments, address)
    _clobber(waves, at, signature.calling_convention)
    if pointer:
        words = in_memory(result, signature.result)
        waves.memory.store(Pointer(PRIVATE, pointer), words, signature.result.store_size, waves.exec)
    else:
        words = to_registers(
            result, signature.result, signature.result_attributes, target, waves.junk("result")
        )
        for register, word in zip(passing.results, words, strict=True):
            waves.write(register_operand(register), [word])


def _by_operands(waves: LinkedWaves, at: DecodedInstr, name: str | None, address: Value) -> None:
    """MIR lists the registers that a call takes and gives."""
    taken, given = (
        sorted(
            {
                unit
                for each in operands
                if each.is_implicit
                for unit, _ in each.registers
                if unit.startswith("$vgpr")
            },
            key=by_number,
        )
        for operands in (at.uses, at.defs)
    )
    values = [_take(waves, register) for register in taken if register != _WORKITEM_IDS]
    key = Bits(turn_of(waves, f"call to `@{name}`" if name else "indirect call", [*address, *values]))
    _clobber(waves, at, "ccc")
    for register, word in zip(given, made_up_words(waves, key, len(given)), strict=True):
        waves.write(register_operand(register), [word])


def _take(waves: LinkedWaves, place: Location) -> Bits:
    if isinstance(place, int):
        return waves.memory.load(stack_slot(waves, place), 4, waves.exec)[0]
    return waves.read(register_operand(place), 1)[0]


def _clobber(waves: LinkedWaves, at: DecodedInstr, convention: str) -> None:
    """Of a vector register, only the lanes that are on. Before LLVM 21, all SGPRs from 30 up were kept."""
    saved = callee_saved(convention, at.target) | (at.preserved or frozenset())
    first_kept = 34 if convention == GFX else 30
    for name in [each for each in waves.registers if isinstance(each, str) and each not in saved]:
        bank, number = by_number(name)
        if bank == "$sgpr" and (
            (number < 4 and not has_flat_scratch(at.target))
            or (number >= first_kept and (convention != GFX or number == first_kept))
        ):
            continue
        if name in _ALWAYS_LOST or ALLOCATABLE.fullmatch(name):
            operand = register_operand(name)
            waves.write(operand, [waves.junk(f"{name} after a call", is_scalar=waves.is_scalar(operand))])
