"""The modifiers and lane controls of vector instructions."""

from amdgpu_ls.isa.immediates.bits import field, lanes, named, set_bits
from amdgpu_ls.isa.opcodes import Opcode
from amdgpu_ls.isa.target import Target

_ROW_SHIFTS = {0x10: "row_shl", 0x11: "row_shr", 0x12: "row_ror"}
_ROW_MIRRORS = {0x140: "row_mirror", 0x141: "row_half_mirror"}
_DPP_UP_TO_GFX9 = {
    0x130: "wave_shl:1",
    0x134: "wave_rol:1",
    0x138: "wave_shr:1",
    0x13C: "wave_ror:1",
    0x142: "row_bcast:15",
    0x143: "row_bcast:31",
}
_FLOAT_CLASSES = (
    "snan",
    "qnan",
    "-inf",
    "-normal",
    "-subnormal",
    "-0",
    "+0",
    "+subnormal",
    "+normal",
    "+inf",
)


def source_modifiers(opcode: Opcode, value: int) -> str | None:
    if not opcode.is_vop3p:
        names = ("neg", "abs", "op_sel", "dst_op_sel", "sext")
    elif "_MIX" in opcode.name:
        names = ("neg", "abs", "op_sel", "op_sel_hi", "")
    else:
        names = ("neg_lo", "neg_hi", "op_sel", "op_sel_hi", "")
    return " ".join(set_bits(value, names)) or None


def output_modifier(value: int, _target: Target) -> str | None:
    return named(value - 1, ("mul:2", "mul:4", "div:2"))


def sdwa_select(value: int, _target: Target) -> str | None:
    return named(value, ("BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"))


def sdwa_unused(value: int, _target: Target) -> str | None:
    return named(value, ("UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"))


def attribute_channel(value: int, _target: Target) -> str | None:
    return named(value, "xyzw")


def accumulator_modifiers(value: int, _target: Target) -> str | None:
    return " ".join(set_bits(value, ("neg", "abs"))) or None


def float_classes(value: int, _target: Target) -> str | None:
    return " | ".join(set_bits(value, _FLOAT_CLASSES)) or None


def dpp_control(value: int, target: Target) -> str | None:
    kind, amount = value >> 4, field(value, 0, 4)
    if 0 <= value <= 0xFF:
        return f"quad_perm:[{lanes(value, 4, 2)}]"
    if kind in _ROW_SHIFTS and amount:
        return f"{_ROW_SHIFTS[kind]}:{amount}"
    if kind == 0x15 and target.has("gfx90a-insts"):
        return f"row_newbcast:{amount}"
    if kind in (0x15, 0x16) and (target.generation or 10) >= 10:
        return f"{'row_share' if kind == 0x15 else 'row_xmask'}:{amount}"
    if value in _DPP_UP_TO_GFX9 and (target.generation or 9) <= 9:
        return _DPP_UP_TO_GFX9[value]
    return _ROW_MIRRORS.get(value)


def dpp8(value: int, _target: Target) -> str:
    return f"dpp8:[{lanes(value, 8, 3)}]"


def row_mask(value: int, _target: Target) -> str:
    return _enabled("rows", value)


def bank_mask(value: int, _target: Target) -> str:
    return _enabled("banks", value)


def _enabled(what: str, mask: int) -> str:
    on = set_bits(mask, "0123")
    return f"all {what}" if len(on) == 4 else f"{what} {','.join(on)}" if on else f"no {what}"


def swizzle(value: int, target: Target) -> str | None:
    value = field(value, 0, 16)
    if value >= 0xC000 and (target.generation or 9) >= 9:
        if value >= 0xE000:
            return f"swizzle(FFT,{field(value, 0, 5)})"
        return f"swizzle(ROTATE,{field(value, 10, 1)},{field(value, 5, 5)})"
    if value >> 8 == 0x80:
        return f"swizzle(QUAD_PERM,{lanes(value, 4, 2)})"
    return f"swizzle({_bitmask_swizzle(value)})" if 0 < value < 0x8000 else None


def _bitmask_swizzle(value: int) -> str:
    """Each lane reads lane `(id & keep | force) ^ flip` of its group of 32."""
    keep, force, flip = field(value, 0, 5), field(value, 5, 5), field(value, 10, 5)
    if (keep, force) == (31, 0) and flip.bit_count() == 1:
        return f"SWAP,{flip}"
    if (keep, force) == (31, 0) and flip and (flip + 1).bit_count() == 1:
        return f"REVERSE,{flip + 1}"
    group = 32 - keep
    if group > 1 and group.bit_count() == 1 and force < group and not flip:
        return f"BROADCAST,{group},{force}"
    # For each bit of the lane id: made 0 or 1, preserved or inverted.
    passed = keep & ~force
    letters = ("01pi"[2 * field(passed, bit, 1) + field(force ^ flip, bit, 1)] for bit in range(4, -1, -1))
    return f'BITMASK_PERM,"{"".join(letters)}"'
