"""The operands of memory, image and export instructions."""

from enum import Enum, auto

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


class Access(Enum):
    """The same bits of a cache policy mean something else for each."""

    LOAD = auto()
    STORE = auto()
    ATOMIC = auto()


def address_space_name(number: int) -> str | None:
    """On amdgcn."""
    return "streamout registers" if number == 128 else named(number, _ADDRESS_SPACES)


def access_of(opcode: Opcode) -> Access:
    if opcode.is_atomic_ret or opcode.is_atomic_no_ret:
        return Access.ATOMIC
    # A store from LDS also loads, and a load into LDS also stores.
    is_store = opcode.may_store and (not opcode.may_load or "_STORE_" in opcode.name)
    return Access.STORE if is_store else Access.LOAD


def intrinsic_policy(name: str, value: int, target: Target) -> str | None:
    """An intrinsic's cache policy also holds bits that become other operands, or none."""
    parts = name.split(".")
    access = next((each for each in Access if each.name.lower() in parts), Access.LOAD)
    policy = cache_policy(access, "s" in parts, value, target)
    is_buffer = "buffer" in name and target.generation is not None
    is_swizzled = is_buffer and field(value, 6 if (target.generation or 0) >= 12 else 3, 1)
    words = (policy, is_swizzled and "swz", field(value, 31, 1) and "volatile")
    return " ".join(str(word) for word in words if word) or None


def cache_policy(access: Access, is_scalar: bool, value: int, target: Target) -> str | None:
    if target.generation is None:
        return None
    if target.generation >= 12:
        words = _hint_and_scope(access, value)
    elif target.has("gfx940-insts"):
        words = set_bits(value, ("glc" if is_scalar else "sc0", "nt", "", "", "sc1"))
    else:
        dlc, scc = "dlc" * (target.generation >= 10), "scc" * target.has("gfx90a-insts")
        words = set_bits(value, ("glc", "slc", dlc, "", scc))
    return " ".join(words) or None


def _hint_and_scope(access: Access, value: int) -> list[str]:
    hint, scope = field(value, 0, 3), _SCOPES[field(value, 3, 2)]
    words = {
        "scale_offset": field(value, 11, 1),
        f"th:{_temporal_hint(access, hint, scope) or hex(hint)}": hint,
        f"scope:SCOPE_{scope}": scope,
        "nv": field(value, 5, 1),
    }
    return [word for word, is_set in words.items() if is_set]


def _temporal_hint(access: Access, hint: int, scope: str) -> str | None:
    if access is Access.ATOMIC:
        cascade = ("CASCADE_NT" if hint & 2 else "CASCADE_RT") if scope in ("DEV", "SYS") else ""
        kind, name = "ATOMIC", (cascade or hex(hint)) if hint & 4 else _ATOMIC_HINTS[hint]
    else:
        kind, names = ("STORE", _STORE_HINTS) if access is Access.STORE else ("LOAD", _LOAD_HINTS)
        name = "BYPASS" if (hint, scope) == (3, "SYS") else names[hint]
    return f"TH_{kind}_{name}" if name else None


def export_target(value: int, target: Target) -> str | None:
    return target.processor.symbol("export", value) if target.processor else None


def channels(value: int, _target: Target) -> str | None:
    return "".join(set_bits(value, "xyzw")) or None


def fail_control(value: int, _target: Target) -> str | None:
    return " ".join(set_bits(value, ("tfe", "lwe"))) or None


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
