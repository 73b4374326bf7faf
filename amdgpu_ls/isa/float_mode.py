"""The fields of the MODE register that floats depend on."""

from typing import NamedTuple

ROUNDING_BITS, DENORMAL_BITS = 0x0F, 0xF0
_DX10_CLAMP, _IEEE, _FP16_OVERFLOW = 8, 9, 23
FLOAT_BITS = ROUNDING_BITS | DENORMAL_BITS | 1 << _DX10_CLAMP | 1 << _IEEE | 1 << _FP16_OVERFLOW


class FloatMode(NamedTuple):
    round_32: int
    round_16_64: int
    """0 is to nearest even, 1 upwards, 2 downwards and 3 towards zero."""
    denorm_32: int
    denorm_16_64: int
    """Bit 0 keeps denormal inputs, and bit 1 denormal results."""
    ieee: bool | None
    dx10_clamp: bool | None
    """None from GFX12 on, which has neither bit."""
    fp16_overflow: bool

    @property
    def word(self) -> int:
        fields = self.round_32 | self.round_16_64 << 2 | self.denorm_32 << 4 | self.denorm_16_64 << 6
        flags = {_DX10_CLAMP: self.dx10_clamp, _IEEE: self.ieee, _FP16_OVERFLOW: self.fp16_overflow}
        return fields & 0xFF | sum(1 << place for place, is_set in flags.items() if is_set)

    @classmethod
    def of_word(cls, word: int, *, has_mode_bits: bool) -> "FloatMode":
        ieee, dx10_clamp = (
            bool(word >> each & 1) if has_mode_bits else None for each in (_IEEE, _DX10_CLAMP)
        )
        overflow = bool(word >> _FP16_OVERFLOW & 1)
        return cls(word & 3, word >> 2 & 3, word >> 4 & 3, word >> 6 & 3, ieee, dx10_clamp, overflow)


DEFAULT_MODE = FloatMode(0, 0, 3, 3, ieee=True, dx10_clamp=True, fp16_overflow=False)
"""That of a kernel with no attributes."""
