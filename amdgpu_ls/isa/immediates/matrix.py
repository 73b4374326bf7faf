"""The controls of matrix instructions."""

from amdgpu_ls.isa.immediates.bits import named, set_bits
from amdgpu_ls.isa.target import Target

_LANE_GROUP_PATTERNS = (
    "B from lanes 0-31",
    "B from lanes 32-63",
    "B rotated by 16",
    *(f"B from lanes {first}-{first + 15}" for first in (0, 16, 32, 48)),
)


def matrix_format(value: int, _target: Target) -> str | None:
    name = named(value, ("FP8", "BF8", "FP6", "BF6", "FP4"))
    return name and f"MATRIX_FMT_{name}"


def mfma_control(instruction: str, operand_name: str, value: int, target: Target) -> str | None:
    """`cbsz`, `abid` or `blgp`. Some instructions use these fields for something else."""
    if "SMFMAC" in instruction:  # they pick among the sets of sparse indices
        return None
    if "F8F6F4" in instruction:
        return matrix_format(value, target)
    if "MFMA_F64" in instruction:
        negated = set_bits(value, "ABC") if operand_name == "blgp" and target.has("gfx940-insts") else []
        return f"neg {','.join(negated)}" if negated else None
    if operand_name == "blgp":
        return named(value - 1, _LANE_GROUP_PATTERNS)
    if operand_name == "abid":
        return f"A from block {value}" if 0 < value < 16 else None
    return f"A to {1 << value} blocks" if 0 < value <= 4 else None
