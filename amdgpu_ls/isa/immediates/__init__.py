"""Says what the numbers in machine instructions mean, in the assembler's words where it has any."""

from amdgpu_ls.isa.immediates.constants import float_text
from amdgpu_ls.isa.immediates.defaults import default_value, is_flag
from amdgpu_ls.isa.immediates.describe import describe, describe_argument
from amdgpu_ls.isa.immediates.inline_asm import (
    AsmOperandFlag,
    asm_operand_flag,
    describe_asm_flags,
    describe_asm_operand,
)
from amdgpu_ls.isa.immediates.memory import address_space_name
from amdgpu_ls.isa.immediates.parameters import parameter_names
from amdgpu_ls.isa.immediates.scalar import parse_delay_alu

__all__ = [
    "AsmOperandFlag",
    "address_space_name",
    "asm_operand_flag",
    "default_value",
    "describe",
    "describe_argument",
    "describe_asm_flags",
    "describe_asm_operand",
    "float_text",
    "is_flag",
    "parameter_names",
    "parse_delay_alu",
]
