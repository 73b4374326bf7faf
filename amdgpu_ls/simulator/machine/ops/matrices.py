"""MFMA, WMMA and their sparse forms."""

from amdgpu_ls.isa.immediates.constants import inline_float_as
from amdgpu_ls.isa.opcodes import Opcode
from amdgpu_ls.isa.semantics.bits import Bits, blend, constant
from amdgpu_ls.isa.semantics.matrices import Shape, bits_in, shape_named
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.simulator.errors import UnsupportedError
from amdgpu_ls.simulator.floats.matrices import Controls, multiply_add
from amdgpu_ls.simulator.machine.alu import stem_of
from amdgpu_ls.simulator.machine.alu.sources import OP_SEL
from amdgpu_ls.simulator.machine.registry import handles
from amdgpu_ls.simulator.machine.waves import Waves


def _shape(opcode: Opcode) -> Shape | None:
    is_matrix = opcode.is_mai or opcode.is_wmma or opcode.is_swmmac
    return shape_named(stem_of(opcode).lower().removeprefix("v_")) if is_matrix else None


@handles(_shape)
def _multiply_add(waves: Waves, at: DecodedInstr) -> None:
    shape = _shape(at.opcode)
    assert shape
    if len(at.explicit) < len(at.opcode.operands):
        raise UnsupportedError(f"`{at.name}` lacks an operand")
    last = {"swmmac": ("srcTiedDef", "src2"), "smfmac": ("src2", "idx")}.get(shape.family, ("src2",))
    result, a, b, c, *index = (each for name in ("vdst", "src0", "src1", *last) if (each := at.operand(name)))

    def number(*names: str) -> int:
        return sum(at.immediate(name) or 0 for name in names)

    modifiers = number("src0_modifiers"), number("src1_modifiers"), number("src2_modifiers")
    key = number("index_key_8bit", "index_key_16bit")
    is_high = bool(modifiers[2] & OP_SEL)
    controls = Controls(
        modifiers, number("cbsz"), number("abid"), number("blgp"), key, bool(number("clamp")), is_high
    )
    size = waves.size_of(result)
    addend = waves.read(c, size) if c.is_register else _splat(at, shape, c, size)
    words = multiply_add(
        waves, at.target, shape, [waves.read(a), waves.read(b), addend, *map(waves.read, index)], controls
    )
    if at.target.generation == 11 and bits_in(shape.result) == 16 and "threeaddr" in at.name:
        half = constant(0xFFFF << 16 * is_high).value
        words = [blend(half, *pair) for pair in zip(words, waves.read(result), strict=True)]
    waves.write(result, words)


def _splat(at: DecodedInstr, shape: Shape, operand: Operand, size: int) -> list[Bits]:
    """A constant stands for each element."""
    value, bits = operand.value or 0, bits_in(shape.result)
    slot = at.opcode.operands[at.explicit.index(operand)]
    if slot.float_bits and shape.result != "i32":
        value = inline_float_as(value, slot.value_type.removeprefix("v2"), shape.result)
    if bits == 16:
        value = (value & 0xFFFF) * 0x10001
    return [constant(value >> 32 * (index % 2 if bits == 64 else 0)) for index in range(size)]
