"""The tables of processors, features and the assembler's names for numbers."""

from tools.tables.rows import Json, SharedRows, Tables


def processor_tables(backend: Json) -> Tables:
    symbols = SharedRows()
    processors = {
        processor["name"]: [
            processor["canonical"] or processor["name"],
            processor["version"],
            processor["features"],
            processor["modes"],
            {kind: symbols.number(names) for kind, names in processor["symbols"].items()},
        ]
        for processor in backend["processors"]
    }
    return {"processors": processors, "features": backend["features"], "symbols": symbols.rows}
