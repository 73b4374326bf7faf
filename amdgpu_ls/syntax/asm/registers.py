"""Registers as assembly spells them: `v1`, `s[4:5]`, `v2.h`, `vcc`."""

import re
from collections.abc import Sequence
from functools import lru_cache

from amdgpu_ls.isa.registers import Register, register
from amdgpu_ls.syntax.asm.expressions import integer
from amdgpu_ls.syntax.asm.values import MisfitError

_FILES = {"v": "vgpr", "s": "sgpr", "a": "agpr", "acc": "agpr", "ttmp": "ttmp"}
_NUMBERED = re.compile(r"(v|s|a|acc|ttmp)(?:(\d{1,9})|\s*\[([^:]*)(?::(.*))?\])(\.[lh])?")
_PART = re.compile(r"\$(?:([vsa])gpr|(ttmp))(\d+)")
_HALVES = {".l": "_lo16", ".h": "_hi16", None: ""}
_MOST_PARTS = 32

# A name that serves operands of several sizes has a register for each.
_SPECIAL = {
    **{name: (name,) for name in ("m0", "lds_direct")},
    **{
        spelling + half: (name + half,)
        for spelling, name in [(same, same) for same in ("vcc", "exec", "xnack_mask", "tba", "tma")]
        + [("flat_scratch", "flat_scr")]
        for half in ("", "_lo", "_hi")
    },
    **{
        prefix + name: (f"src_{name}", f"src_{name}_lo")[: 1 + name.endswith(("base", "limit"))]
        for name in (
            *("shared_base", "shared_limit", "private_base", "private_limit"),
            *("pops_exiting_wave_id", "vccz", "execz", "scc"),
        )
        for prefix in ("", "src_")
    },
    "src_lds_direct": ("lds_direct",),
    "src_flat_scratch_base_lo": ("src_flat_scratch_base_lo", "src_flat_scratch_base"),
    "src_flat_scratch_base_hi": ("src_flat_scratch_base_hi",),
    "null": ("sgpr_null", "sgpr_null64", "sgpr_null128", "sgpr_null256"),
}
_SPELLINGS = {name: spelling for spelling, names in _SPECIAL.items() for name in names}


def looks_like_register(word: str) -> bool:
    return word in _SPECIAL or bool(_NUMBERED.fullmatch(word))


@lru_cache(maxsize=16384)
def registers_named(word: str) -> Sequence[Register]:
    """Empty if the word is no register. Several if its size depends on its place, as `null`'s does."""
    if word in _SPECIAL:
        return tuple(filter(None, map(register, _SPECIAL[word])))
    if not (found := _NUMBERED.fullmatch(word)):
        return ()
    file, single, start, end, half = found.groups()
    first = int(single) if single else integer(start)
    count = 1 if end is None else integer(end) - first + 1
    if not 0 < count <= _MOST_PARTS:
        raise MisfitError(f"a range of registers runs upwards and holds at most {_MOST_PARTS}")
    names = [f"{_FILES[file]}{number}" for number in range(first, first + count)]
    if named := register("_".join(names) + _HALVES[half]):
        return (named,)
    if (
        not half
        and all(map(register, names))
        and register("_".join(f"{_FILES[file]}{n}" for n in range(count)))
    ):
        raise MisfitError(f"`{word}` is not aligned: it must start at a multiple of {2 if count == 2 else 4}")
    raise MisfitError(f"there is no register `{word}`")


def spelling(named: Register) -> str | None:
    """How assembly writes it. None for one that it cannot name, such as `mode`."""
    if named.name in _SPELLINGS:
        return _SPELLINGS[named.name]
    if not named.parts or not (found := _PART.fullmatch(named.parts[0][0])):
        return None
    file, first = found[1] or found[2], int(found[3])
    if len(named.parts) > 1:
        return f"{file}[{first}:{first + len(named.parts) - 1}]"
    return f"{file}{first}" + {1: ".l", 2: ".h", 3: ""}[named.parts[0][1]]
