"""The opcode tables. Opcodes that differ only in name share a shape, and shapes share operands."""

from tools.tables.labels import IMAGE_TRAITS, OPERAND_NAMES, OPERAND_TYPES, TSFLAGS
from tools.tables.rows import Json, SharedRows, Tables


def opcode_tables(backend: Json) -> Tables:
    _check_labels(backend["opcodes"])
    _mark_scalar_buffer_opcodes(backend["opcodes"])
    twins = _encoded_twins(backend["opcodes"])
    shapes, slots = SharedRows(), SharedRows()
    opcodes = {}
    for opcode in backend["opcodes"]:
        shape = {
            "traits": _traits(opcode) + ["is_encoded_twin"] * (opcode["name"] in twins),
            "defs": opcode["defs"],
            "slots": [slots.number(_slot(operand, backend)) for operand in opcode["operands"]],
            "implicit_defs": [name.lower() for name in opcode["implicit_defs"]],
            "implicit_uses": [name.lower() for name in opcode["implicit_uses"]],
            "components": opcode["components"],
            "passes": _passes(opcode, backend["processors"]),
        }
        opcodes[opcode["name"]] = shapes.number({key: value for key, value in shape.items() if value})
    return {
        "opcodes": opcodes,
        "opcode-shapes": shapes.rows,
        "opcode-slots": slots.rows,
    }


def _check_labels(opcodes: Json) -> None:
    unnamed = max(operand["name"] for opcode in opcodes for operand in opcode["operands"])
    if unnamed != len(OPERAND_NAMES):
        raise SystemExit(f"this LLVM has {unnamed} operand names: update labels.py for it")


def _mark_scalar_buffer_opcodes(opcodes: Json) -> None:
    """LLVM records this for encodings only."""
    marked = {number for number, opcode in enumerate(opcodes) if "is_buffer_smrd" in opcode["traits"]}
    for number, opcode in enumerate(opcodes):
        if number not in marked and marked.intersection(opcode["encodings"]):
            opcode["traits"].append("is_buffer_smrd")


def _encoded_twins(opcodes: Json) -> set[str]:
    """One generation's encodings, which only the assembler uses. Image and dual opcodes have no others."""
    mapped = {number for opcode in opcodes for number in opcode["encodings"]}
    return {
        opcode["name"]
        for number, opcode in enumerate(opcodes)
        if "is_pseudo" not in opcode["traits"]
        and not (opcode["image"] or opcode["components"])
        and (number in mapped or "_gfx" in opcode["name"])
    }


def _traits(opcode: Json) -> list[str]:
    traits = list(opcode["traits"])
    traits += [name for bit, name in TSFLAGS.items() if opcode["tsflags"] >> bit & 1]
    if opcode["image"]:
        traits += [name for offset, name in IMAGE_TRAITS.items() if opcode["image"][offset]]
    return with_derived_traits(traits)


def with_derived_traits(traits: list[str]) -> list[str]:
    if {"is_mimg", "is_vimage", "is_vsample"} & {*traits}:
        traits.append("is_image")
    if {"is_image", "is_mubuf", "is_mtbuf", "is_flat"} & {*traits}:
        traits.append("is_vmem")
    return traits


def _slot(operand: Json, backend: Json) -> Json:
    if operand["by_mode"]:
        modes = backend["classes_by_mode"]
        classes = [modes[str(mode)][str(operand["class"])] for mode in range(len(modes))]
    else:
        classes = [operand["class"]]
    return [
        [*OPERAND_NAMES, ""][operand["name"]],
        *OPERAND_TYPES[operand["type"]],
        operand["tied"] if operand["tied"] >= 0 else None,
        operand["early"],
        [backend["classes"][number]["name"].lower() if number >= 0 else None for number in classes],
    ]


def _passes(opcode: Json, processors: Json) -> dict[str, int]:
    """A matrix instruction's latency in the scheduling model, which is its number of passes."""
    if not {"is_mai", "is_wmma", "is_swmmac"} & {*_traits(opcode)}:
        return {}
    feature = "mai-insts" if "is_mai" in _traits(opcode) else "gfx11-insts"
    return {
        processor["name"]: latency
        for processor in processors
        if feature in processor["features"] and (latency := processor["latencies"][opcode["schedule"]]) > 0
    }
