"""What llc says of a function that has no kernel descriptor: in `.AMDGPU.config`, and in comments."""

from amdgpu_ls.isa.target import Target
from amdgpu_ls.machine.function_info import (
    SYSTEM_SGPRS,
    FunctionInfo,
    SpecialInput,
    system_sgprs,
    workitem_id_inputs,
)
from amdgpu_ls.syntax.asm.surroundings import Surroundings

_COMPUTE_PGM_RSRC2, _SPI_PS_INPUT_ADDR = 0xB84C, 0x286D0
# The bit of each system SGPR in COMPUTE_PGM_RSRC2, and the first bit of each field that a comment gives.
_ENABLES = dict(zip(SYSTEM_SGPRS, (7, 8, 9, 10, 0), strict=True))
_FIELDS = {
    "SCRATCH_EN": 0,
    "USER_SGPR": 1,
    "TGID_X_EN": 7,
    "TGID_Y_EN": 8,
    "TGID_Z_EN": 9,
    "TIDIG_COMP_CNT": 11,
}


def read_program_info(around: Surroundings, target: Target) -> FunctionInfo:
    config, noted = dict(around.config), dict(around.notes)
    rsrc2 = config.get(_COMPUTE_PGM_RSRC2)
    if rsrc2 is None and noted.get("TGID_X_EN"):
        rsrc2 = sum(noted.get(name, 0) << bit for name, bit in _FIELDS.items())
    return FunctionInfo(
        {} if rsrc2 is None else _system_inputs(rsrc2, target),
        unnamed_user_sgprs=None if rsrc2 is None else _user_sgprs(rsrc2),
        ps_input_addr=config.get(_SPI_PS_INPUT_ADDR),
        ps_inputs_of_file=around.file.ps_inputs,
        scratch_bytes=noted.get("ScratchSize"),
        lds_bytes=noted.get("LDSByteSize"),
    )


def _user_sgprs(rsrc2: int) -> int:
    return rsrc2 >> _FIELDS["USER_SGPR"] & 31


def _system_inputs(rsrc2: int, target: Target) -> dict[str, SpecialInput]:
    enabled = [name for name, bit in _ENABLES.items() if rsrc2 >> bit & 1]
    sgprs = system_sgprs(enabled, _user_sgprs(rsrc2), target)
    ids = workitem_id_inputs(1 + (rsrc2 >> _FIELDS["TIDIG_COMP_CNT"] & 3), target)
    return {name: SpecialInput(at) for name, at in sgprs.items()} | ids
