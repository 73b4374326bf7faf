"""What a mnemonic may mean to each processor's assembler, and the order in which its operands are written."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

from amdgpu_ls.isa.opcodes import Opcode, opcode
from amdgpu_ls.isa.table import Table
from amdgpu_ls.isa.target import Target, make_target

_ASSEMBLERS = Table("assemblers")
_SETS = Table("assembler-sets")
_FORMS = Table("assembly-forms")
_ALIASES = Table("assembly-aliases")
_LAYOUTS = Table("assembly-layouts")
_DPP_PSEUDOS = Table("dpp-pseudos")

_SUFFIX = re.compile(r"(?:_e64_dpp|_e32|_e64|_dpp|_sdwa)?$")
_ENCODINGS = {"_e64_dpp": {"_e64_dpp"}, "_dpp": {"_dpp", "_e64_dpp"}, "_e32": {"_e32", "_dpp", "_sdwa"}}


class Field(NamedTuple):
    """One of the things that are written, between commas, before the modifiers."""

    syntax: str
    """`source`, `list`, `number`, `hwreg`...; with no operands, the word itself: `vcc`, `off`, `m0`, `::`."""
    operands: tuple[int, ...]
    """The opcode's operands that it gives."""


@dataclass(frozen=True, slots=True, eq=False)
class Form:
    """One way to write an opcode."""

    opcode: Opcode
    encoding: str
    """The suffix that asks for it. What has only one encoding counts as `_e32`."""
    fields: tuple[Field, ...]
    flags: frozenset[str]
    """The modifiers that are part of the opcode, such as `offen`."""


def forms(mnemonic: str, target: Target) -> Sequence[Form]:
    """In the order in which to try them. A dual instruction's mnemonic is `v_dual_X::v_dual_Y`."""
    bit = _assembler_bit(target)
    return [_form(name, layout) for name, layout, takers in _rows(mnemonic, bit) if _takers(takers) & bit]


def forms_anywhere(mnemonic: str) -> Sequence[Form]:
    """Those on the first of `targets_with`."""
    return next(filter(None, (forms(mnemonic, target) for target in _assemblers())), ())


@lru_cache(maxsize=4096)
def targets_with(mnemonic: str) -> Sequence[Target]:
    """Each processor and wave size that has the mnemonic: GFX9 and later first, then the older ones."""
    return [target for target in _assemblers() if forms(mnemonic, target)]


@cache
def mnemonic_names() -> Sequence[str]:
    """Of every generation, sorted, with no encoding suffix."""
    return sorted({half for key in (*_FORMS.keys, *_ALIASES.keys) for half in key.split("::")})


@lru_cache(maxsize=4096)
def is_mnemonic(word: str) -> bool:
    """On any processor, with or without an encoding suffix."""
    names, stem = mnemonic_names(), _SUFFIX.sub("", word)
    index = bisect_left(names, stem)
    return stem in names[index : index + 1]


def dpp_pseudo(encoded: Opcode) -> Opcode | None:
    """DPP8 and `fi:1` exist only as encodings. This is the `_dpp` pseudo with the same arithmetic."""
    name = _DPP_PSEUDOS.get(encoded.name)
    return opcode(name) if name else None


def _rows(mnemonic: str, bit: int) -> list[tuple[str, int, int]]:
    suffix = _SUFFIX.search(mnemonic)
    assert suffix  # the pattern may be empty
    stem, wanted = mnemonic[: suffix.start()], _ENCODINGS.get(suffix[0], {suffix[0]})
    first, dual, second = stem.partition("::")
    meanings = [name + dual + second for name, takers in _aliases_of(first) if _takers(takers) & bit]
    rows = [row for name in meanings or [stem] for row in _forms_of(name)]
    return [row for row in rows if not suffix[0] or _encoding_of(row[1]) in wanted]


@lru_cache(maxsize=4096)
def _aliases_of(stem: str) -> Sequence[tuple[str, int]]:
    return _ALIASES.get(stem) or ()


@lru_cache(maxsize=4096)
def _forms_of(stem: str) -> Sequence[tuple[str, int, int]]:
    return _FORMS.get(stem) or ()


@cache
def _encoding_of(layout: int) -> str:
    return str(_LAYOUTS.get(layout)[0])


@cache
def _form(name: str, layout: int) -> Form:
    encoding, fields, flags = _LAYOUTS.get(layout)
    meant = opcode(name)
    assert meant  # both tables come from one LLVM
    return Form(
        meant,
        encoding,
        tuple(Field(syntax, tuple(operands)) for syntax, *operands in fields),
        frozenset(flags),
    )


@cache
def _takers(number: int) -> int:
    return int(_SETS.get(number))


@cache
def _assembler_bit(target: Target) -> int:
    """A processor that only another LLVM knows has the mnemonics of its nearest relative."""
    if (chip := target.processor) is None:
        return 0

    def distance(other: Target) -> list[int]:
        version = other.processor.version if other.processor else ()
        return [abs(ours - theirs) for ours, theirs in zip(chip.version, version, strict=False)]

    if (number := _ASSEMBLERS.get(f"{chip.canonical_name}/{target.wave_size}")) is None:
        relative = min((each for each in _assemblers() if each.wave_size == target.wave_size), key=distance)
        if relative.generation != chip.generation and chip.generation < 10:  # it has no wave32
            return 0
        number = _ASSEMBLERS.get(f"{relative.cpu}/{target.wave_size}")
    return 1 << int(number)


@cache
def _assemblers() -> Sequence[Target]:
    pairs = (key.split("/") for key in _ASSEMBLERS.keys)
    targets = [make_target("amdgcn", cpu, f"+wavefrontsize{size}") for cpu, size in pairs if "-" not in cpu]
    targets.sort(key=lambda target: target.newness)
    older = [target for target in targets if (target.generation or 0) < 9]
    return targets[len(older) :] + older[::-1]
