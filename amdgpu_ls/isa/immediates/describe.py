"""Picks the decoder for an operand."""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeAlias

from amdgpu_ls.isa.immediates import constants, memory, scalar, vector
from amdgpu_ls.isa.opcodes import Opcode
from amdgpu_ls.isa.target import Target
from amdgpu_ls.isa.waits import decode_wait, is_wait, wait_text

_Decoder: TypeAlias = Callable[[int, Target], str | None]

# Operands that mean the same in every opcode.
_BY_NAME: dict[str, _Decoder] = {
    "omod": vector.output_modifier,
    "dst_sel": vector.sdwa_select,
    "src0_sel": vector.sdwa_select,
    "src1_sel": vector.sdwa_select,
    "dst_unused": vector.sdwa_unused,
    "dpp_ctrl": vector.dpp_control,
    "dpp8": vector.dpp8,
    "row_mask": vector.row_mask,
    "bank_mask": vector.bank_mask,
    "attrchan": vector.attribute_channel,
    "matrix_a_fmt": vector.matrix_format,
    "matrix_b_fmt": vector.matrix_format,
    "tgt": memory.export_target,
    "en": memory.channels,
    "dmask": memory.channels,
    "dim": memory.image_dimension,
    "format": memory.buffer_format,
}
# The others, by the start of the opcode's name.
_BY_OPCODE: list[tuple[tuple[str, ...], str, _Decoder]] = [
    (("S_DELAY_ALU",), "simm16", scalar.delay_alu),
    (("S_GETREG", "S_SETREG"), "simm16", scalar.hardware_register),
    (("S_SENDMSG",), "simm16", scalar.message),
    (("S_SENDMSG_RTN",), "src0", scalar.message),
    (("S_SET_GPR_IDX_MODE",), "simm16", scalar.index_mode),
    (("S_SET_GPR_IDX_ON",), "src1", scalar.index_mode),
    (("S_NOP",), "simm16", scalar.wait_states),
    (("DS_SWIZZLE",), "offset", vector.swizzle),
    (("V_CMP_CLASS", "V_CMPX_CLASS"), "src1", vector.float_classes),
]


@lru_cache(maxsize=8192)
def describe(opcode: Opcode, operand_name: str, value: int | str, target: Target) -> str | None:
    """Decodes an integer operand, or a symbolic one such as `.Vmcnt_0`.

    None if the number says it all, is not valid, or means different things on what the target may be.
    """
    if operand_name == "simm16" and is_wait(opcode.name):
        wait = decode_wait(opcode.name, value, target)
        return None if wait is None else wait_text(wait)
    number = value if isinstance(value, int) else _symbolic_value(opcode, value)
    index = opcode.index_of(operand_name)
    if number is None or index is None:
        return None
    if decode := _BY_NAME.get(operand_name) or _opcode_decoder(opcode, operand_name):
        return decode(number, target)
    if operand_name == "cpol":
        return memory.cache_policy(opcode, number, target)
    if operand_name.endswith("_modifiers"):
        return vector.source_modifiers(opcode, number)
    return constants.source(opcode, opcode.operands[index], number)


def _symbolic_value(opcode: Opcode, text: str) -> int | None:
    return scalar.parse_delay_alu(text) if opcode.name.startswith("S_DELAY_ALU") else None


def _opcode_decoder(opcode: Opcode, operand_name: str) -> _Decoder | None:
    for prefixes, name, decode in _BY_OPCODE:
        if name == operand_name and opcode.name.startswith(prefixes):
            return decode
    return None
