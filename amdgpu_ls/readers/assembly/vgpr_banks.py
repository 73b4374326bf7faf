"""VGPRs past v255. Assembly names them by their low 8 bits, and `s_set_vgpr_msb` gives the rest."""

from collections.abc import Mapping, Sequence

from amdgpu_ls.isa.immediates.bits import field
from amdgpu_ls.isa.opcodes import Opcode
from amdgpu_ls.isa.registers import Bank, Register, register
from amdgpu_ls.readers.assembly.body import CodeLine, ends_flow
from amdgpu_ls.syntax.asm.instruction import AsmInstruction
from amdgpu_ls.syntax.asm.values import Value

_BANK_SIZE = 256
_MODE_REGISTER = 1


def bank_modes(code: Sequence[CodeLine], destinations: Mapping[int, int | None]) -> dict[int, int | None]:
    """The setting at each position that is reached. None where paths with different ones meet."""
    modes: dict[int, int | None] = {0: 0}
    work = [0]
    while work:
        if (position := work.pop()) >= len(code):
            continue
        reading, mode = code[position].reading, modes[position]
        after = _mode_after(reading, mode) if isinstance(reading, AsmInstruction) else mode
        for following in (destinations.get(position), None if ends_flow(reading) else position + 1):
            if following is not None and (following not in modes or modes[following] not in (after, None)):
                modes[following] = None if following in modes else after
                work.append(following)
    return modes


def _mode_after(instruction: AsmInstruction, mode: int | None) -> int | None:
    """Any constant that is written to MODE sets the banks from its bits 12 to 19, the result's first."""
    name, control, value = instruction.opcode.name, instruction.operand("simm16"), instruction.operand("imm")
    if name == "S_SET_VGPR_MSB" and isinstance(control, int):
        return control & 0xFF
    if name == "S_SETREG_IMM32_B32" and isinstance(control, int) and field(control, 0, 6) == _MODE_REGISTER:
        return field(value, 14, 6) | field(value, 12, 2) << 6 if isinstance(value, int) else None
    return mode


def with_high_bits(opcode: Opcode, values: tuple[Value, ...], mode: int) -> tuple[Value, ...]:
    """The mode has two bits for each of three sources, and two for the result."""
    banks = {
        index: mode >> 2 * place & 3
        for place, names in enumerate(_operand_names(opcode))
        for index in map(opcode.index_of, names.split())
    }
    for use, slot in enumerate(opcode.operands):
        if slot.tied_to is not None:
            banks[use] = banks[slot.tied_to] = banks.get(slot.tied_to, banks.get(use, 0))
    return tuple(_in_bank(value, banks.get(index, 0)) for index, value in enumerate(values))


def _operand_names(opcode: Opcode) -> tuple[str, str, str, str]:
    if opcode.is_vopd:
        return "src0X src0Y", "vsrc1X vsrc1Y", "vsrc2X vsrc2Y", "vdstX vdstY"
    if opcode.is_ds:
        return "addr", "data0", "data1", "vdst"
    if opcode.is_flat:
        return "vaddr", "vdata", "", "vdst"
    if opcode.is_vmem:
        return "vaddr vaddr0", "vaddr1", "vaddr2", "vdata"
    if "FMAMK" in opcode.name:
        return "src0", "", "src1", "vdst"
    return "src0", "src1", "src2", "vdst"


def _in_bank(value: Value, bank: int) -> Value:
    if not (bank and isinstance(value, Register) and value.bank is Bank.VGPR):
        return value
    parts = (part.removeprefix("vgpr") for part in value.name.split("_"))
    name = "_".join(f"vgpr{int(part) + bank * _BANK_SIZE}" if part.isdigit() else part for part in parts)
    return register(name) or value
