"""The operands of memory, image and export instructions."""

from amdgpu_ls.isa.immediates.bits import field, named, set_bits
from amdgpu_ls.isa.opcodes import Opcode
from amdgpu_ls.isa.target import Target

_ADDRESS_SPACES = (
    "flat",
    "global",
    "region (GDS)",
    "local (LDS)",
    "constant",
    "private (scratch)",
    "constant, 32-bit",
    "buffer fat pointer",
    "buffer resource",
    "buffer strided pointer",
)
_DIMENSIONS = ("1D", "2D", "3D", "CUBE", "1D_ARRAY", "2D_ARRAY", "2D_MSAA", "2D_MSAA_ARRAY")
_SCOPES = ("", "SE", "DEV", "SYS")
_ATOMIC_HINTS = ("", "RETURN", "NT", "NT_RETURN")
_LOAD_HINTS = ("", "NT", "HT", "LU", "NT_RT", "RT_NT", "NT_HT", "")
_STORE_HINTS = ("", "NT", "HT", "WB", "NT_RT", "RT_NT", "NT_HT", "NT_WB")


def address_space_name(number: int) -> str | None:
    """On amdgcn."""
    return "streamout registers" if number == 128 else named(number, _ADDRESS_SPACES)


def cache_policy(opcode: Opcode, value: int, target: Target) -> str | None:
    if target.generation is None:
        return None
    if target.generation >= 12:
        words = _hint_and_scope(opcode, value)
    elif target.has("gfx940-insts"):
        words = set_bits(value, ("glc" if opcode.is_smrd else "sc0", "nt", "", "", "sc1"))
    else:
        dlc, scc = "dlc" * (target.generation >= 10), "scc" * target.has("gfx90a-insts")
        words = set_bits(value, ("glc", "slc", dlc, "", scc))
    return " ".join(words) or None


def _hint_and_scope(opcode: Opcode, value: int) -> list[str]:
    hint, scope = field(value, 0, 3), _SCOPES[field(value, 3, 2)]
    words = {
        "scale_offset": field(value, 11, 1),
        f"th:{_temporal_hint(opcode, hint, scope) or hex(hint)}": hint,
        f"scope:SCOPE_{scope}": scope,
        "nv": field(value, 5, 1),
    }
    return [word for word, is_set in words.items() if is_set]


def _temporal_hint(opcode: Opcode, hint: int, scope: str) -> str | None:
    if opcode.is_atomic_ret or opcode.is_atomic_no_ret:
        cascade = ("CASCADE_NT" if hint & 2 else "CASCADE_RT") if scope in ("DEV", "SYS") else ""
        kind, name = "ATOMIC", (cascade or hex(hint)) if hint & 4 else _ATOMIC_HINTS[hint]
    else:
        # A store from LDS also loads, and a load into LDS also stores.
        is_store = opcode.may_store and (not opcode.may_load or "_STORE_" in opcode.name)
        kind, names = ("STORE", _STORE_HINTS) if is_store else ("LOAD", _LOAD_HINTS)
        name = "BYPASS" if (hint, scope) == (3, "SYS") else names[hint]
    return f"TH_{kind}_{name}" if name else None


def export_target(value: int, target: Target) -> str | None:
    return target.processor.symbol("export", value) if target.processor else None


def channels(value: int, _target: Target) -> str | None:
    return "".join(set_bits(value, "xyzw")) or None


def image_dimension(value: int, _target: Target) -> str | None:
    name = named(value, _DIMENSIONS)
    return name and f"SQ_RSRC_IMG_{name}"


def buffer_format(value: int, target: Target) -> str | None:
    if (chip := target.processor) is None:
        return None
    if chip.generation >= 10:
        return chip.symbol("format", value)
    data, number = chip.symbol("data-format", field(value, 0, 4)), chip.symbol("number-format", value >> 4)
    return f"{data},{number}" if data and number else None
