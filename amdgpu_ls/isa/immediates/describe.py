"""Picks the decoder for an operand."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import TypeAlias

from amdgpu_ls.isa.immediates import constants, matrix, memory, scalar, vector
from amdgpu_ls.isa.immediates.parameters import PREFIX
from amdgpu_ls.isa.intrinsics import Intrinsic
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
    "matrix_a_fmt": matrix.matrix_format,
    "matrix_b_fmt": matrix.matrix_format,
    "c_mod": vector.accumulator_modifiers,
    "texfailctrl": memory.fail_control,
    "tgt": memory.export_target,
    "en": memory.channels,
    "dmask": memory.channels,
    "dim": memory.image_dimension,
    "format": memory.buffer_format,
}
# The others, by the start of the opcode's name. An intrinsic's name is read as an opcode's.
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
    (("CLASS",), "mask", vector.float_classes),
    (("SCHED_",), "mask", scalar.scheduling_classes),
]


@lru_cache(maxsize=8192)
def describe(opcode: Opcode, operand_name: str, value: int | str, target: Target) -> str | None:
    """Decodes an integer operand, or a symbolic one such as `.Vmcnt_0`.

    None if the number says it all, is not valid, or means different things on what the target may be.
    """
    if operand_name == "simm16" and is_wait(opcode.name):
        return _wait(opcode.name, value, target)
    number = value if isinstance(value, int) else _symbolic_value(opcode, value)
    index = opcode.index_of(operand_name)
    if number is None or index is None:
        return None
    if decode := _decoder(opcode.name, operand_name):
        return decode(number, target)
    if operand_name == "cpol":
        return memory.cache_policy(memory.access_of(opcode), opcode.is_smrd, number, target)
    if operand_name.endswith("_modifiers"):
        return vector.source_modifiers(opcode, number)
    return constants.source(opcode, opcode.operands[index], number)


@lru_cache(maxsize=8192)
def describe_argument(intrinsic: Intrinsic, parameter_name: str, value: int, target: Target) -> str | None:
    """As `describe`, for a parameter that `parameter_names` gives."""
    name = intrinsic.name.removeprefix(PREFIX)
    instruction = name.upper().replace(".", "_")
    if parameter_name == "simm16" and is_wait(instruction):
        return _wait(instruction, value, target)
    if parameter_name == "cpol":
        return memory.intrinsic_policy(name, value, target)
    decode = _decoder(instruction, parameter_name)
    return decode(value, target) if decode else None


def _wait(instruction: str, value: int | str, target: Target) -> str | None:
    wait = decode_wait(instruction, value, target)
    return None if wait is None else wait_text(wait)


def _symbolic_value(opcode: Opcode, text: str) -> int | None:
    return scalar.parse_delay_alu(text) if opcode.name.startswith("S_DELAY_ALU") else None


def _decoder(instruction: str, operand_name: str) -> _Decoder | None:
    if operand_name in ("cbsz", "abid", "blgp"):
        return partial(matrix.mfma_control, instruction, operand_name)
    for prefixes, name, decode in _BY_OPCODE:
        if name == operand_name and instruction.startswith(prefixes):
            return decode
    return _BY_NAME.get(operand_name)
