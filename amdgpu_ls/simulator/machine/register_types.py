"""What a register's bits mean to the instruction that names it, for showing them to the user."""

import re

from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.simulator import types
from amdgpu_ls.simulator.generic.registers import I32, I64, Typed, as_float, read, retyped
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.types import Type
from amdgpu_ls.syntax.ir.types import FLOAT_SUFFIXES

_FLOATS = {suffix: name for name, suffix in FLOAT_SUFFIXES.items()}
_STATED = re.compile(r"(v2)?(i|f|bf)(16|32|64)")
# The first type in an opcode's name is its result's, but in compares and where two results are packed.
_RESULT = re.compile(r"[SV]_(?!CMP|CVT_PK|CVT_S)(PK_)?[A-Z0-9_]*?_(B?F|[IUB])(16|32|64)(?![0-9X])")
_GENERIC_FLOAT = re.compile(r"G_F(?!REEZE|SH[LR]|RAME|PTO|LDEXP|POWI|FREXP)")


def typed_register(waves: Waves, at: MachineInstr, index: int) -> Typed:
    operand = at.operands[index]
    if operand.name in waves.frame.function.register_types:
        given = read(waves, operand)
        is_float = (
            _GENERIC_FLOAT.match(at.name)
            and given.type.scalar.bits in (16, 32, 64)
            and not (at.name == "G_FCMP" and not index)
        )
        return retyped(given, as_float(given.type)) if is_float else given
    words = (
        [waves.scc]
        if operand.is_scc
        else waves.read(operand, len(operand.registers) if operand.physical else None)
    )
    plain = Typed(types.vector(len(words), I32) if len(words) > 1 else I32, words)
    stated = _stated_type(at, index)
    return retyped(
        plain, stated if stated and stated.bits == plain.type.bits else I64 if len(words) == 2 else plain.type
    )


def _stated_type(at: MachineInstr, index: int) -> Type | None:
    """A 16-bit operand may be in either half of its register, so both are shown."""
    slots = at.opcode.operands
    stated = slots[index].value_type if index < len(slots) else ""
    if not stated and not index and (named := _RESULT.match(at.name)) and "F" in named[2]:
        stated = "v2" * bool(named[1]) + (named[2] + named[3]).lower()
    if not (found := _STATED.fullmatch(stated)):
        return None
    bits = int(found[3])
    scalar = types.integer(bits) if found[2] == "i" else types.floating(_FLOATS[found[2] + found[3]])
    return types.vector(2, scalar) if found[1] or bits == 16 else scalar
