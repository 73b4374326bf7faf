"""The processors and intrinsics that the tables lack, and which LLVMs know each name."""

import re

from amdgpu_ls.isa.intrinsics import is_of_other_target
from amdgpu_ls.isa.opcodes import opcode_in_tables
from amdgpu_ls.isa.table import Table
from amdgpu_ls.isa.versions import NEWEST_VERSION, TABLES_VERSION
from tools.tables.rows import Json, Tables

# LLVM folded these into one, whose instructions and hazards they share.
_RETIRED = {"gfx940": ("gfx942", [9, 4, 0]), "gfx941": ("gfx942", [9, 4, 1])}
_MEMORY = re.compile(r"memory\(([^)]*)\)")
_MATRIX = re.compile(r"V_(?:S?MFMA|S?WMMA)")


def name_tables(releases: dict[int, Json]) -> Tables:
    """Only names that some LLVM lacks have a row, but for keywords and MIR's keys."""
    names = {
        version: {
            *dump["words"],
            *(f"keyword {word}" for word in dump["keywords"]),
            *(f"intrinsic {name}" for name in dump["intrinsics"] if not is_of_other_target(name)),
            *(f"class {name.lower()}" for name in dump["classes"]),
            *(f"register {name.lower()}" for members in dump["classes"].values() for name in members),
        }
        for version, dump in releases.items()
    }
    rows = {
        name: [version for version in names if name in names[version]]
        for name in set().union(*names.values())
    }
    return {
        "other-names": {
            name: versions
            for name, versions in rows.items()
            if len(versions) < len(names) or name.startswith("key")
        }
    }


def processor_tables(releases: dict[int, Json]) -> Tables:
    newest, known = releases[NEWEST_VERSION], dict(Table("processors").items())
    rows = {name: [name, version, *known[heir][2:]] for name, (heir, version) in _RETIRED.items()}
    for name, own in newest["processors"].items():
        if name not in known:
            # Register classes and the assembler's names are taken from the closest relative.
            shared = [other for other in newest["processors"] if other in known]
            closest = min(shared, key=lambda other: _distance(own, newest["processors"][other]))
            rows[name] = [name, own["version"], sorted(own["features"]), *known[closest][3:]]
    features = Table("features").keys
    return {
        "other-processors": rows,
        "other-features": {
            name: implied for name, implied in newest["features"].items() if name not in features
        },
        "other-passes": {
            name: _passes(name, newest) for name in newest["opcodes"] if _is_matrix(name, newest)
        },
    }


def _distance(one: Json, other: Json) -> tuple[bool, int]:
    features = set(one["features"]) ^ set(other["features"])
    return "vgpr-align2" in features, len(features)


def _is_matrix(name: str, newest: Json) -> bool:
    known = opcode_in_tables(name)
    return bool(_MATRIX.match(name)) and not (
        known.is_encoded_twin if known else re.search(r"_gfx\d+$", name)
    )


def _passes(name: str, newest: Json) -> dict[str, int]:
    feature, schedule = "mai-insts" if "MFMA" in name else "gfx11-insts", newest["opcodes"][name]["schedule"]
    return {
        cpu: own["latencies"][schedule]
        for cpu, own in newest["processors"].items()
        if feature in own["features"] and own["latencies"][schedule] > 0
    }


def intrinsic_tables(releases: dict[int, Json]) -> Tables:
    """The newest LLVM's signatures, where the tables have none or another."""
    known, signatures = Table("intrinsics"), Table("intrinsic-signatures")
    rows = {}
    for name, own in releases[NEWEST_VERSION]["intrinsics"].items():
        signature = _signature(own)
        is_new = name not in releases[TABLES_VERSION]["intrinsics"]
        if not is_of_other_target(name) and (is_new or _differ(signature, signatures.get(known.get(name)))):
            rows[name] = signature
    return {"other-intrinsics": rows}


def _differ(one: Json, other: Json) -> bool:
    def outline(signature: Json) -> Json:
        derived = re.compile(r".*(?:any|T\d).*")
        return [[derived.sub("any", each) for each in types] for types in signature[:2]], signature[2]

    return bool(outline(one) != outline(other))


def _signature(own: Json) -> Json:
    attributes, types = own["attributes"], own["results"] + own["parameters"]
    memory = found[1] if (found := _MEMORY.search(attributes)) else "readwrite"
    traits = {
        "is_variadic": "..." in types,
        "is_convergent": "convergent" in attributes,
        "reads_memory": "read" in memory,
        "writes_memory": "write" in memory,
        "only_inaccessible_memory": bool(re.fullmatch(r"inaccessiblemem: \w+", memory)),
        "never_returns": "noreturn" in attributes,
    }

    def spelt(text: str) -> str:
        label, _, kind = text.partition(": ")
        return kind if kind and not any(each.endswith(label) for each in types) else text

    return [
        [*map(spelt, own["results"])],
        [spelt(text) for text in own["parameters"] if text != "..."],
        own["immediates"],
        own["traits"] + [name for name, holds in traits.items() if holds],
    ]
