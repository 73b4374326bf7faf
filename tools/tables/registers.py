"""The tables of registers, classes, sub-register indices, masks and MIR's other target names."""

from collections import defaultdict

from tools.tables.rows import Json, SharedRows, Tables

HALVES = {"lo16": 1, "hi16": 2}
# A tie goes to the first: the only flagged classes of `exec_hi` take both scalar and vector registers.
CLASS_BANK_FLAGS = {"SGPR": 16, "VGPR": 4, "AGPR": 8}
# LLVM files these under scalar classes, though no SGPR holds them.
SPECIAL = {"SCC", "LDS_DIRECT", "PC_REG"}


def register_tables(backend: Json) -> Tables:
    parts = _parts(backend["registers"])
    homes = defaultdict(list)
    for home in backend["classes"]:
        for member in home["members"]:
            homes[member].append(home)
    banks = {name: _bank(name, homes[name] or homes[own[0][0]]) for name, own in parts.items()}
    kinds = SharedRows()
    registers = {}
    for name, own in parts.items():
        classes = [home["name"].lower() for home in homes[name]]
        kind = kinds.number([banks[name], _bits(own, homes[name]), classes])
        spelt_out = own == [(part, 3) for part in name.split("_")]
        registers[name.lower()] = [kind] if spelt_out else [kind, [(p.lower(), mask) for p, mask in own]]
    return {
        "registers": registers,
        "register-kinds": kinds.rows,
        "register-classes": {c["name"].lower(): _class(c, backend, banks) for c in backend["classes"]},
        "subregisters": {s["name"]: [s["offset"], s["bits"]] for s in backend["subregisters"]},
        "register-masks": {
            name.lower(): sorted({part.lower() for register in kept for part, _ in parts[register]})
            for name, kept in backend["masks"].items()
        },
        "mir-names": {
            "classes": [c["name"] for c in backend["classes"]],
            **{kind: [name.lower() for name in names] for kind, names in backend["mir_names"].items()},
        },
    }


def _parts(registers: Json) -> dict[str, list[tuple[str, int]]]:
    """Each register's 32-bit parts, with the halves of each that it covers."""
    parts = {}
    for register in registers:
        named = register["parts"]
        whole = [named[f"sub{index}"] for index in range(32) if f"sub{index}" in named]
        parts[register["name"]] = [(part, 3) for part in whole or [register["name"]]]
    for register in registers:
        if "sub0" not in register["parts"]:
            for index, half in register["parts"].items():
                parts[half] = [(register["name"], HALVES[index])]
    return parts


def _bank(name: str, homes: Json) -> str:
    if name in SPECIAL or not homes:
        return "SPECIAL"
    # A register's own bank is the one that all of its classes allow.
    allowing = {
        bank: sum(bool(h["tsflags"] & flag) for h in homes) for bank, flag in CLASS_BANK_FLAGS.items()
    }
    return max(allowing, key=allowing.__getitem__)


def _bits(parts: list[tuple[str, int]], homes: Json) -> int:
    return max((home["bits"] for home in homes), default=sum(16 * mask.bit_count() for _, mask in parts))


def _class(own: Json, backend: Json, banks: dict[str, str]) -> Json:
    held = {banks[member] for member in own["members"]}
    flagged = {bank for bank, flag in CLASS_BANK_FLAGS.items() if own["tsflags"] & flag}
    supers = [backend["classes"][number]["name"].lower() for number in own["supers"]]
    return [own["bits"], sorted(held - {"SPECIAL"} or held or flagged), own["allocatable"], supers]
