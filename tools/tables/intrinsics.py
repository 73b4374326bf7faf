"""The table of every target's intrinsics, from the records of Intrinsics.td."""

from tools.tables.rows import Json, SharedRows, Tables

FLOATS = {
    "f16": "half",
    "bf16": "bfloat",
    "f32": "float",
    "f64": "double",
    "f80": "x86_fp80",
    "f128": "fp128",
    "ppcf128": "ppc_fp128",
}
OTHER_TYPES = {
    "iAny": "anyint",
    "fAny": "anyfloat",
    "vAny": "anyvector",
    "pAny": "anyptr",
    "Any": "any",
    "MetadataVT": "metadata",
    "OtherVT": "{}",
    "isVoid": "...",
}


def intrinsic_tables(backend: Json, records: Json) -> Tables:
    signatures = SharedRows()
    intrinsics = {}
    for key in sorted(records["!instanceof"]["Intrinsic"]):
        record = records[key]
        name = record["LLVMName"] or "llvm." + key.removeprefix("int_").replace("_", ".")
        intrinsics[name] = signatures.number(_signature(record, backend["intrinsics"][name], records))
    return {"intrinsics": intrinsics, "intrinsic-signatures": signatures.rows}


def _signature(record: Json, facts: Json, records: Json) -> Json:
    results, parameters = ([records[t["def"]] for t in record[key]] for key in ("RetTypes", "ParamTypes"))
    texts = _type_texts(results + parameters, records)
    properties = [records[p["def"]] for p in record["IntrProperties"]]
    names = {p["!name"] for p in properties}
    # With side effects, IntrNoMem only says that no argument points at the memory that is touched.
    no_memory = "IntrNoMem" in names
    traits = {
        "is_overloaded": facts["overloaded"],
        "is_variadic": "..." in texts,
        "is_convergent": "IntrConvergent" in names,
        "reads_memory": not no_memory and "IntrWriteMem" not in names,
        "writes_memory": not no_memory and "IntrReadMem" not in names,
        "only_inaccessible_memory": "IntrInaccessibleMemOnly" in names,
        "has_side_effects": "IntrHasSideEffects" in names,
        "never_returns": "IntrNoReturn" in names,
        "is_source_of_divergence": facts["divergent"],
        "is_always_uniform": facts["uniform"],
    }
    return [
        texts[: len(results)],
        [text for text in texts[len(results) :] if text != "..."],
        sorted(p["ArgNo"] - 1 for p in properties if "ImmArg" in p["!superclasses"]),
        [name for name, holds in traits.items() if holds],
    ]


def _type_texts(types: Json, records: Json) -> list[str]:
    """An overloaded type reads `anyint`, or `T0: anyint` if other types are derived from it."""
    matched = {t["Number"] for t in types if "LLVMMatchType" in t["!superclasses"]}
    texts, overloads = [], 0
    for own in types:
        if "LLVMMatchType" in own["!superclasses"]:
            texts.append(_derived_text(own, records))
        else:
            label = f"T{overloads}: " if own["isAny"] and overloads in matched else ""
            texts.append(label + _plain_text(own, records))
        overloads += own["isAny"]
    return texts


def _derived_text(own: Json, records: Json) -> str:
    base, kind = f"T{own['Number']}", own["!superclasses"][-1]
    if kind == "LLVMMatchType":
        return base
    if kind == "LLVMScalarOrSameVectorWidth":
        types = (records[key] for key in records["!instanceof"]["LLVMType"])
        element = next(other for other in types if other["Sig"] == own["Sig"][2:])
        return f"{_plain_text(element, records)} per element of {base}"
    return f"{kind.removeprefix('LLVM')}<{base}>"


def _plain_text(own: Json, records: Json) -> str:
    if "LLVMQualPointerType" in own["!superclasses"]:
        return f"ptr addrspace({own['Sig'][1]})" if len(own["Sig"]) > 1 else "ptr"
    return _value_type_text(own["VT"]["def"], records)


def _value_type_text(name: str, records: Json) -> str:
    value_type = records[name]
    if value_type["isVector"]:
        element = _value_type_text(value_type["ElementType"]["def"], records)
        return f"<{'vscale x ' * value_type['isScalable']}{value_type['nElem']} x {element}>"
    return FLOATS.get(name) or OTHER_TYPES.get(name, name)
