"""The words after the operands, in any order: `offset:4`, `glc`, `op_sel:[0,1]`, `row_shr:1`."""

import re
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple, TypeAlias

from amdgpu_ls.isa.immediates import matrix, memory, vector
from amdgpu_ls.isa.immediates.memory import Access
from amdgpu_ls.isa.opcodes import Opcode
from amdgpu_ls.isa.target import Target
from amdgpu_ls.syntax.asm.controls import packed, swizzle
from amdgpu_ls.syntax.asm.expressions import integer
from amdgpu_ls.syntax.asm.names import by_name, by_name_or_number, inverse, symbols
from amdgpu_ls.syntax.asm.sources import ABS, NEG, OP_SEL, OP_SEL_HI
from amdgpu_ls.syntax.asm.values import MisfitError
from amdgpu_ls.syntax.asm.words import items


class Setting(NamedTuple):
    """Bits that a modifier gives to an operand."""

    operand: int
    bits: int
    mask: int = -1


_Reader: TypeAlias = Callable[[str, Target], int]


class _Meaning(NamedTuple):
    operands: tuple[str, ...]
    """A modifier sets the first of these that the opcode has."""
    read: _Reader
    mask: int = -1


_KEYWORD = re.compile(r"([a-z_]\w*)\s*:\s*(.*)")
_FLAGS = {"addr64", "idxen", "offen", "lds", "done", "row_en"}
_SWITCHES = {
    *("clamp", "gds", "high", "compr", "vm", "matrix_a_reuse", "matrix_b_reuse"),
    *("unorm", "da", "r128", "a16", "tfe", "lwe", "d16"),
}
_CACHE_BITS = {"glc", "slc", "dlc", "scc", "sc0", "sc1", "nt", "nv", "scale_offset"}
_NEGATED = {f"no{name}" for name in _SWITCHES | _CACHE_BITS}
_BARE = _FLAGS | _SWITCHES | _CACHE_BITS | _NEGATED | {"row_mirror", "row_half_mirror"}
_SOURCE_BITS = {"op_sel": OP_SEL, "op_sel_hi": OP_SEL_HI, "neg_lo": NEG, "neg_hi": ABS}
_DPP8_FETCH_INACTIVE = (0xE9, 0xEA)
_CPOL = {"th": 0x7, "scope": 0x18}
_DEFAULTS = {
    **dict.fromkeys(("dst_sel", "src0_sel", "src1_sel"), 6),
    **dict.fromkeys(("row_mask", "bank_mask"), 15),
    "dst_unused": 2,
    "format": 1,
}


def _below(count: int) -> _Reader:
    return lambda text, _: integer(text, range(count))


def _named(describe: Callable[[int, Target], str | None], what: str) -> _Reader:
    return lambda text, target: by_name(text, inverse(describe, target), what)


def _listed(prefix: str, *names: str) -> _Reader:
    numbers = {prefix + name: number for number, name in enumerate(names)}
    return lambda text, _: by_name_or_number(text, numbers, "a value of this modifier", len(names))


def _list(text: str, counts: range) -> list[str]:
    if text[:1] + text[-1:] != "[]" or len(items(text)) not in counts:
        most = "" if len(counts) == 1 else "up to "
        raise MisfitError(f"expected a list of {most}{counts[-1]} values in square brackets")
    return items(text)


def _dimension(text: str, target: Target) -> int:
    name = text if text.startswith("SQ_RSRC_IMG_") else f"SQ_RSRC_IMG_{text}"
    return by_name(name, inverse(memory.image_dimension, target), "an image's dimension")


def _matrix_format(text: str, target: Target) -> int:
    return by_name_or_number(text, inverse(matrix.matrix_format, target), "a matrix format", 5)


def _buffer_format(text: str, target: Target) -> int:
    if not text.startswith("["):
        return integer(text, range(128))
    names, unified = _list(text, range(1, 3)), symbols("format", target)
    is_unified = (target.generation or 0) >= 10
    if is_unified and len(names) == 1 and names[0].startswith("BUF_FMT"):
        return by_name(names[0], unified, f"a buffer format of {target.cpu}")
    data = next((name for name in names if "_NUM_" not in name), "BUF_DATA_FORMAT_8")
    number = next((name for name in names if "_NUM_" in name), "BUF_NUM_FORMAT_UNORM")
    if is_unified:
        name = f"BUF_FMT_{data.removeprefix('BUF_DATA_FORMAT_')}_{number.removeprefix('BUF_NUM_FORMAT_')}"
        return by_name(name, unified, f"a buffer format of {target.cpu}")
    low = by_name(data, symbols("data-format", target), "a data format")
    return low | by_name(number, symbols("number-format", target), "a number format") << 4


def _bound_control(text: str, target: Target) -> int:
    """Before GFX11, `bound_ctrl:0` also sets the bit."""
    return integer(text, range(2)) | ((target.generation or 0) < 11)


_DPP_CONTROL = _named(vector.dpp_control, "a DPP control of this processor")
# For each keyword, the operands that it may set and how its value is read.
_KEYWORDS: Mapping[str, tuple[tuple[str, ...], _Reader]] = {
    **{
        name: ((name,), _below(count))
        for name, count in {
            "offset0": 256,
            "offset1": 256,
            "dmask": 1 << 16,
            "row_mask": 16,
            "bank_mask": 16,
            "cbsz": 8,
            "abid": 16,
            "blgp": 8,
            "bitop3": 256,
            "byte_sel": 4,
            "scale_sel": 16,
        }.items()
    },
    **{
        name: ((name,), read)
        for names, read in [
            (("dst_sel", "src0_sel", "src1_sel"), _named(vector.sdwa_select, "a part of a register")),
            (("dst_unused",), _named(vector.sdwa_unused, "a value of `dst_unused`")),
            (("matrix_a_fmt", "matrix_b_fmt"), _matrix_format),
            (("matrix_a_scale", "matrix_b_scale"), _listed("MATRIX_SCALE_", "ROW0", "ROW1")),
            (
                ("matrix_a_scale_fmt", "matrix_b_scale_fmt"),
                _listed("MATRIX_SCALE_FMT_", "E8", "E5M3", "E4M3"),
            ),
            (("dim",), _dimension),
            (("format",), _buffer_format),
            (("bound_ctrl",), _bound_control),
            (("dpp8",), lambda text, _: packed(_list(text, range(8, 9)), 3)),
        ]
        for name in names
    },
    "quad_perm": (("dpp_ctrl",), lambda text, _: packed(_list(text, range(4, 5)), 2)),
    "neg": (("blgp",), lambda text, _: packed(_list(text, range(1, 4)), 1)),
    "index_key": (("index_key_8bit", "index_key_16bit", "index_key_32bit"), _below(4)),
    "wait_exp": (("waitexp",), _below(8)),
    "wait_vdst": (("waitvdst",), _below(16)),
    "wait_va_vdst": (("waitvdst",), _below(16)),
    "wait_vm_vsrc": (("waitvsrc",), _below(2)),
}


@lru_cache(maxsize=16384)
def is_modifier(word: str) -> bool:
    return word in _BARE or bool(_KEYWORD.match(word))


def default(instruction: Opcode, operand_name: str) -> int:
    """An operand's value where no modifier sets it."""
    if operand_name == "fi" and instruction.index_of("dpp8") is not None:
        return _DPP8_FETCH_INACTIVE[0]
    if operand_name.endswith("_modifiers") and instruction.is_vop3p and instruction.is_packed:
        return 0 if instruction.is_mai else OP_SEL_HI
    return _DEFAULTS.get(operand_name, 0)


def read_modifier(word: str, instruction: Opcode, target: Target) -> list[Setting]:
    keyword, text = found.groups() if (found := _KEYWORD.fullmatch(word)) else (word, "")
    has_bits = instruction.is_vinterp or instruction.is_mai or instruction.index_of(keyword) is not None
    if keyword in _SOURCE_BITS and has_bits:
        return _source_bits(keyword, text, instruction)
    names, read, mask = (
        _with_value(keyword, instruction, target) if found else _bare(word, instruction, target)
    )
    for index in map(instruction.index_of, names):
        if index is not None:
            return [Setting(index, read(text, target), mask)]
    if keyword == "fi" and instruction.is_dpp and not read(text, target):
        return []
    raise MisfitError(f"this instruction takes no `{keyword[:40]}` with these operands on {target.cpu}")


@lru_cache(maxsize=256)
def modifiers_of(instruction: Opcode, target: Target) -> list[str]:
    """Those that it takes. One with a value ends in a colon."""

    def takes(meaning: _Meaning) -> bool:
        return any(instruction.index_of(name) is not None for name in meaning.operands)

    keywords = ("offset", "th", "scope", "mul", "div", "row_shl", "row_shr", "row_ror", *_KEYWORDS)
    bare = sorted(_BARE - _FLAGS - _NEGATED)
    return [
        *(f"{each}:" for each in keywords if takes(_with_value(each, instruction, target))),
        *(f"{each}:" for each in _SOURCE_BITS if instruction.index_of(each) is not None),
        *(each for each in bare if takes(_bare(each, instruction, target))),
    ]


def _bare(word: str, instruction: Opcode, target: Target) -> _Meaning:
    name = word[2:] if word in _NEGATED else word
    if name in _CACHE_BITS:
        bit = _cache_bits(instruction.is_smrd, target).get(name, 0)
        return _Meaning(("cpol",) if bit else (), lambda *_: bit * (name == word), bit)
    if name.endswith("_mirror"):
        return _Meaning(("dpp_ctrl",), lambda *_: _DPP_CONTROL(word, target))
    # GFX9 has one bit for `a16` and `r128`.
    return _Meaning((name, "r128") if name == "a16" else (name,), lambda *_: int(name == word))


def _with_value(keyword: str, instruction: Opcode, target: Target) -> _Meaning:
    if keyword in _KEYWORDS:
        return _Meaning(*_KEYWORDS[keyword])
    if keyword.startswith(("row_", "wave_")):
        return _Meaning(("dpp_ctrl",), lambda text, _: _DPP_CONTROL(f"{keyword}:{integer(text)}", target))
    match keyword:
        case "offset" | "inst_offset":
            return _Meaning(("offset",), lambda text, _: _offset(text, instruction))
        case "mul" | "div":
            factors = {"mul:1": 0, "div:1": 0, **inverse(vector.output_modifier, target)}
            what = "an output modifier"
            return _Meaning(("omod",), lambda text, _: by_name(f"{keyword}:{integer(text)}", factors, what))
        case "fi":
            codes = (0, 1) if instruction.index_of("dpp8") is None else _DPP8_FETCH_INACTIVE
            return _Meaning(("fi",), lambda text, _: codes[integer(text, range(2))])
        case "dfmt":
            return _Meaning(("format",), _below(16), 0xF)
        case "nfmt":
            return _Meaning(("format",), lambda text, _: integer(text, range(8)) << 4, 0x70)
        case "th" | "scope" if (target.generation or 0) >= 12:
            names, what = _hints_and_scopes(target), "a cache policy"
            return _Meaning(
                ("cpol",), lambda text, _: by_name(f"{keyword}:{text}", names, what), _CPOL[keyword]
            )
    return _Meaning((), _below(1))


def _offset(text: str, instruction: Opcode) -> int:
    if instruction.is_ds:
        return swizzle(text) if text.startswith("swizzle") else integer(text, range(1 << 16))
    return integer(text, range(-(1 << 23), 1 << 24))


def _source_bits(keyword: str, text: str, instruction: Opcode) -> list[Setting]:
    """One entry for each source. `op_sel` has another for the result, whose bit the first source holds."""
    bit, entries = _SOURCE_BITS[keyword], [integer(item, range(2)) for item in _list(text, range(1, 5))]
    places = [
        (instruction.index_of(f"src{n}_modifiers"), bit)
        for n in range(3)
        if instruction.index_of(f"src{n}") is not None
        or instruction.index_of(f"src{n}_modifiers") is not None
    ]
    if keyword == "op_sel" and not (instruction.is_vop3p or instruction.is_mai):
        places.append((instruction.index_of("src0_modifiers"), OP_SEL_HI))
    entries += [0] * len(places)
    is_lost = any(entry and index is None for entry, (index, _) in zip(entries, places, strict=False))
    if is_lost or (keyword != "op_sel_hi" and any(entries[len(places) :])):
        raise MisfitError(f"`{keyword}` sets a bit for an operand that has none")
    return [
        Setting(index, mask * entry, mask)
        for entry, (index, mask) in zip(entries, places, strict=False)
        if index is not None
    ]


@cache
def _cache_bits(is_scalar: bool, target: Target) -> Mapping[str, int]:
    bits = (1 << position for position in range(12))
    return {name: bit for bit in bits if (name := memory.cache_policy(Access.LOAD, is_scalar, bit, target))}


@cache
def _hints_and_scopes(target: Target) -> Mapping[str, int]:
    names = {f"th:TH_{name}": 0 for name in ("DEFAULT", "LOAD_RT", "STORE_RT", "ATOMIC_RT")}
    names |= {"scope:SCOPE_CU": 0, "th:TH_ATOMIC_RT_RETURN": 1, "th:TH_STORE_RT_WB": 3}
    for access, bits in product(Access, range(32)):
        for word in (memory.cache_policy(access, False, bits, target) or "").split():
            names[word] = bits & _CPOL[word.partition(":")[0]]
    return names
