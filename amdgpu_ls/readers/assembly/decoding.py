"""From an instruction of assembly to a decoded one."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, lru_cache

from amdgpu_ls.isa.opcodes import Opcode, OperandType
from amdgpu_ls.isa.registers import Register
from amdgpu_ls.isa.target import Target
from amdgpu_ls.machine.decoded import DecodedInstr, decode
from amdgpu_ls.machine.operands import Operand, OperandKind, immediate_operand, register_operand
from amdgpu_ls.syntax.asm.registers import spelling
from amdgpu_ls.syntax.asm.values import Placeholder, Symbol, Value

_OFF = Operand(OperandKind.REGISTER, "off", "$noreg", is_undef=True)
_WHOLE_DWORD, _PRESERVE = 6, 2


def decode_values(
    opcode: Opcode,
    values: tuple[Value, ...],
    target: Target,
    placeholders: Mapping[int, Operand] | None = None,
    flags: tuple[str, ...] = (),
) -> DecodedInstr:
    """`placeholders` has the virtual register that each `$N` stands for."""
    operands = []
    for value, (is_def, tied_to, is_block) in zip(values, _roles(opcode), strict=True):
        if type(value) is Placeholder and placeholders:
            operands.append(_in_role(placeholders[value.number], is_def, tied_to))
        else:
            operands.append(_operand(value, is_def, tied_to, is_block))
    if opcode.is_sdwa and _keeps_other_bytes(opcode, values):
        operands.append(_in_role(operands[0], is_def=False, tied_to=0, is_implicit=True))
    return decode(opcode.name, opcode, tuple(operands), target, flags=flags)


@cache
def _roles(opcode: Opcode) -> list[tuple[bool, int | None, bool]]:
    return [
        (index < opcode.def_count, slot.tied_to, slot.accepts is OperandType.BLOCK)
        for index, slot in enumerate(opcode.operands)
    ]


def _keeps_other_bytes(opcode: Opcode, values: tuple[Value, ...]) -> bool:
    select, unused = opcode.index_of("dst_sel"), opcode.index_of("dst_unused")
    return (
        bool(select and unused) and values[select or 0] != _WHOLE_DWORD and values[unused or 0] == _PRESERVE
    )


@lru_cache(maxsize=1 << 14)
def _operand(value: Value, is_def: bool, tied_to: int | None, is_block: bool) -> Operand:
    match value:
        case int():
            return immediate_operand(value)
        case Register():
            named = register_operand(f"${value.name}", is_def=is_def)
            return replace(named, text=spelling(value) or named.text, tied_to=tied_to)
        case Symbol(text, name) if is_block:
            return Operand(OperandKind.BLOCK, text, name or text)
        case Symbol(text, name, offset, relocation) if name:
            flag = relocation and "amdgpu-" + relocation.replace("pcrel", "prel").replace("@", "-")
            return Operand(OperandKind.GLOBAL, text, f"@{name}", offset=offset, target_flag=flag)
        case Symbol(text):
            return Operand(OperandKind.OTHER, text, text)
        case str():
            return Operand(OperandKind.SYMBOLIC, value, value)
    return _OFF


@lru_cache(maxsize=1 << 10)
def _in_role(operand: Operand, is_def: bool, tied_to: int | None, is_implicit: bool = False) -> Operand:
    """The same register. What a flag says of the whole assembly need not hold for one line of it."""
    return Operand(
        OperandKind.REGISTER,
        operand.spelling if operand.is_virtual else operand.text,
        operand.name,
        registers=operand.registers,
        physical=operand.physical,
        subregister=operand.subregister,
        tied_to=tied_to,
        is_virtual=operand.is_virtual,
        is_def=is_def,
        is_implicit=is_implicit,
    )
