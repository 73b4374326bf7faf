"""The opcodes of other LLVMs, where they differ from the tables'.

Operand names, operand types and instruction flags are bare numbers, which each LLVM assigns anew. They are
named after what they stand for in the opcodes that it shares with the tables.
"""

import re
from collections import Counter, defaultdict
from functools import cache

from amdgpu_ls.isa.opcodes import Opcode, OperandInfo, opcode_in_tables, opcode_names
from amdgpu_ls.isa.registers import register, register_class
from amdgpu_ls.isa.versions import TABLES_VERSION
from tools.tables.labels import IMAGE_TRAITS, TSFLAGS
from tools.tables.opcodes import with_derived_traits
from tools.tables.rows import Json, SharedRows, Tables

# What no shared opcode has: an opcode and an operand's index, with the operand's name, or what it accepts.
_NEW_NAMES = {
    ("GLOBAL_LOAD_LDS_DWORD", 3): "IsAsync",
    ("V_TRUNC_F64_dpp8", 4): "dpp8",
    ("WAVE_REDUCE_XOR_PSEUDO_B64", 2): "strategy",
}
_NEW_TYPES = {
    ("V_PK_SUB_NC_U64", 2): ("source", "v2i64"),
    ("V_PK_MUL_F64", 2): ("source", "v2f64"),
    ("V_CVT_PK_FP8_F16_t16_e64", 2): ("source", "v2f16"),
}
_FLAGS = (
    *("is_generic", "is_variadic", "is_pseudo", "is_meta", "is_return", "is_call", "is_barrier"),
    *("is_terminator", "is_branch", "is_indirect_branch", "is_compare", "is_move_immediate"),
    *("may_load", "may_store", "has_side_effects", "is_commutable", "is_convergent"),
)  # fmt: skip
_AGREEMENT = 0.9
_AGREEMENT_IN_PLACE = 0.3  # for a bit that is where the tables have it
_ENCODED = re.compile(r"_(?:gfx\w+|vi|si|ci)(?:_|$)")
_IMAGE_STEM = re.compile(r"IMAGE_\w+?(?=_V\d|_[ns]?[as]a?_gfx|$)")
_PSEUDO = 1 << 3
_TIED, _EARLY_CLOBBER = 1, 2


class _Release:
    def __init__(self, dump: Json, tables: Json) -> None:
        self.opcodes: dict[str, Json] = {
            name: own for name, own in dump["opcodes"].items() if _is_for_mir(name, own)
        }
        self._classes, self._classes_in_tables = dump["classes"], tables["classes"]
        shared = [(own, known) for name, own in self.opcodes.items() if (known := _namesake(name))]
        pairs = [
            pair
            for own, known in shared
            if len(own["operands"]) == len(known.operands)
            for pair in zip(own["operands"], known.operands, strict=True)
        ]
        self._names = (
            self._labelled(_NEW_NAMES, 0) | _votes([(own[0], slot.name) for own, slot in pairs]) | {-1: ""}
        )
        self._types = self._labelled(_NEW_TYPES, 1) | _votes(
            [(own[1], _type_of(slot)) for own, slot in pairs]
        )
        self._bits = {
            **{trait: _bit_for(trait, "flags", shared) for trait in _FLAGS},
            **{trait: _bit_for(trait, "tsflags", shared) for trait in TSFLAGS.values()},
        }
        self.in_tables = cache(self._in_tables)

    def _labelled(self, labels: Json, field: int) -> Json:
        places = ((self.opcodes.get(name), index, label) for (name, index), label in labels.items())
        return {
            own["operands"][at][field]: label
            for own, at, label in places
            if own and at < len(own["operands"])
        }

    def slots(self, name: str) -> list[Json]:
        return [
            [
                self._names[number],
                *self._types[kind],
                constraints >> 4 & 15 if constraints & _TIED else None,
                bool(constraints & _EARLY_CLOBBER),
                sorted({each for own in set(classes) for each in self.in_tables(own)}),
            ]
            for number, kind, constraints, classes in self.opcodes[name]["operands"]
        ]

    def traits(self, name: str) -> list[str]:
        own = self.opcodes[name]
        traits = [trait for trait, place in self._bits.items() if place and own[place[0]] >> place[1] & 1]
        traits += [*own.get("traits", ()), *["is_vopd"] * bool(own["components"])]
        if like := _namesake(name) or _image_like(name):
            extra = (*IMAGE_TRAITS.values(), "is_dgemm", "is_gfx940_xdl", "is_xdl_wmma", "is_buffer_smrd")
            traits += [trait for trait in extra if getattr(like, trait)]
        return sorted(set(with_derived_traits(traits)))

    def _in_tables(self, name: str) -> list[str]:
        """For a class that the tables lack, the smallest that holds its members of each width."""
        if register_class(name.lower()):
            return [name.lower()]
        widths = defaultdict(set)
        for member in self._classes[name]:
            if known := register(member.lower()):
                widths[known.bits].add(member)
        homes = sorted(self._classes_in_tables.items(), key=lambda home: (len(home[1]), home[0]))
        return [next(home.lower() for home, held in homes if own.issubset(held)) for own in widths.values()]


def layout_tables(releases: dict[int, Json]) -> Tables:
    """A row lists each layout of an opcode, with the versions that have it. `None` is the tables' own."""
    read = {version: _Release(dump, releases[TABLES_VERSION]) for version, dump in releases.items()}
    shapes, slots = SharedRows(), SharedRows()
    rows = {}
    for name in sorted({name for release in read.values() for name in release.opcodes}):
        groups: dict[object, list[int]] = defaultdict(list)
        for version, release in read.items():
            if name in release.opcodes:
                exact = (
                    _newer_classes(release, read[TABLES_VERSION], name) if version > TABLES_VERSION else None
                )
                groups[_outline(release, name), exact].append(version)
        row: list[Json] = []
        for versions in reversed(groups.values()):
            shape = None if TABLES_VERSION in versions else _shape(read[versions[-1]], name, slots)
            row.append([versions, shape and shapes.number(shape)])
        if row != [[list(read), None]]:
            rows[name] = row
    layouts = SharedRows()
    return {
        "other-opcodes": {name: layouts.number(row) for name, row in rows.items()},
        "other-opcode-layouts": layouts.rows,
        "other-opcode-shapes": shapes.rows,
        "other-opcode-slots": slots.rows,
    }


def _shape(release: _Release, name: str, slots: SharedRows) -> Json:
    own = release.opcodes[name]
    shape = {
        # An opcode does the same in every LLVM, and the latest knowledge of that is the best.
        "traits": None if opcode_in_tables(name) else release.traits(name),
        "defs": own["defs"],
        "slots": [slots.number(slot) for slot in release.slots(name)],
        "implicit_defs": [each.lower() for each in own["implicit_defs"]],
        "implicit_uses": [each.lower() for each in own["implicit_uses"]],
        "components": own["components"],
    }
    return {key: value for key, value in shape.items() if value or key == "defs"}


def _outline(release: _Release, name: str) -> object:
    """What decides how it is written. Classes count only by their banks and widths."""
    own = release.opcodes[name]
    slots = tuple(
        (label, kind.removeprefix("inline-"), frozenset().union(*map(_shapes_of, classes)))
        for label, kind, _, _, _, classes in release.slots(name)
    )
    return own["defs"], slots, frozenset(own["implicit_defs"]), frozenset(own["implicit_uses"])


def _newer_classes(release: _Release, tables: _Release, name: str) -> object:
    """None if they are the tables'. Older LLVMs have no classes by processor, so theirs never are."""
    own, known = (
        tuple(tuple(slot[-1]) for slot in each.slots(name)) if name in each.opcodes else None
        for each in (release, tables)
    )
    return None if own == known else own


@cache
def _shapes_of(class_name: str) -> frozenset[object]:
    known = register_class(class_name)
    assert known
    return frozenset((bank, known.bits) for bank in known.banks)


def _is_for_mir(name: str, own: Json) -> bool:
    if known := opcode_in_tables(name):
        return not known.is_encoded_twin
    return (
        name.startswith("IMAGE_")
        or bool(own["components"] or own["flags"] & _PSEUDO)
        or not _ENCODED.search(name)
    )


def _namesake(name: str) -> Opcode | None:
    """Dual opcodes had no suffix while only one generation had them."""
    return opcode_in_tables(name) or (
        opcode_in_tables(f"{name}_gfx11") if name.startswith("V_DUAL_") else None
    )


def _image_like(name: str) -> Opcode | None:
    stem = _IMAGE_STEM.match(name)
    return _images().get(stem[0]) if stem else None


@cache
def _images() -> dict[str, Opcode | None]:
    return {stem[0]: opcode_in_tables(name) for name in opcode_names() if (stem := _IMAGE_STEM.match(name))}


def _type_of(slot: OperandInfo) -> tuple[str, str]:
    return "inline-" * slot.inline_only + slot.accepts.value, slot.value_type


def _votes(pairs: list[tuple[int, Json]]) -> dict[int, Json]:
    return dict(pair for pair, _ in reversed(Counter(pairs).most_common()) if pair[1])


def _bit_for(trait: str, field: str, shared: list[tuple[Json, Opcode]]) -> tuple[str, int] | None:
    """The bit that is set in the same opcodes as the trait, if there is one."""
    counts = Counter((own[field], getattr(known, trait)) for own, known in shared)

    def agreement(bit: int) -> float:
        both = sum(count for (word, holds), count in counts.items() if holds and word >> bit & 1)
        return both / max(
            sum(count for (word, holds), count in counts.items() if holds or word >> bit & 1), 1
        )

    best = max(range(64), key=agreement)
    needed = _AGREEMENT_IN_PLACE if field == "tsflags" and TSFLAGS.get(best) == trait else _AGREEMENT
    return (field, best) if agreement(best) >= needed else None
