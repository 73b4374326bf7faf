"""What `s_getreg` and `s_setreg` do, for their instructions and their intrinsics."""

from amdgpu_ls.isa.immediates.scalar import hardware_register_field
from amdgpu_ls.isa.semantics.bits import Bits, bit_and, constant, in_first_lane, shifted
from amdgpu_ls.simulator.run import Run

MODE = 1


def field_of(number: int, offset: int, width: int) -> int:
    """As the operand that names it."""
    return number | offset << 6 | width - 1 << 11


ROUNDING, DENORMALS = field_of(MODE, 0, 4), field_of(MODE, 4, 4)
_CLUSTER = field_of(28, 6, 4)
"""In IB_STS2. It is 0 in a launch with no clusters, and GFX12.5 reads it to find the workgroup's id."""


def get_register(run: Run, operand: int) -> Bits:
    if operand & 0xFFFF == _CLUSTER:
        return constant(0)
    number, offset, width = hardware_register_field(operand)
    word = Bits(run.mode.word)
    if number != MODE:  # clocks, ids and status bits are whatever they happen to be
        run.leave_open("it reads a hardware register")
        word = run.junk(f"hwreg {number}", is_scalar=True)
    return bit_and(shifted(word, -offset), constant((1 << width) - 1))


def set_register(run: Run, operand: int, value: Bits) -> None:
    number, offset, width = hardware_register_field(operand)
    if number != MODE:
        return
    if value.value.shape[1] > 1:
        value = Bits(in_first_lane(value.value, run.exec), in_first_lane(value.undefined_bits, run.exec))
    run.undefined_behaviour(value.is_undefined & run.running[:, None], "it sets MODE to an undefined value")
    run.mode.set(shifted(value, offset).value, (1 << width) - 1 << offset, run.running)
