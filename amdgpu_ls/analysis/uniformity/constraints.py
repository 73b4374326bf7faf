"""Which results of inline assembly are scalar."""

import re

from amdgpu_ls.model.ir.instruction import IrInstruction

_SCALAR = re.compile(r"=&?(?:[sr]|\{(?:s|vcc|exec|m0|ttmp|flat_scratch).*\})")


def scalar_outputs(call: IrInstruction) -> list[bool]:
    constraints = call.asm.constraints.split(",") if call.asm else []
    return [bool(_SCALAR.fullmatch(each)) for each in constraints if each.startswith("=") and "*" not in each]
