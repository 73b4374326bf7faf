"""Regenerates every table: `python -m tools.tables`. Needs g++, llvm-22-dev and libzstd-dev."""

import argparse
import gzip
import json
import sys
import tempfile
from pathlib import Path

from tools.tables.assembler import dump_assembler
from tools.tables.forms import form_tables
from tools.tables.intrinsics import intrinsic_tables
from tools.tables.opcodes import opcode_tables
from tools.tables.processors import processor_tables
from tools.tables.programs import build, run
from tools.tables.registers import register_tables
from tools.tables.rows import Json, Tables

HERE = Path(__file__).parent
OUTPUT = HERE.parent.parent / "amdgpu_ls" / "isa" / "tables"


def dump_backend(llvm_config: str) -> Json:
    with tempfile.TemporaryDirectory() as folder:
        return json.loads(run(build("dump.cpp", Path(folder), llvm_config)))


def dump_intrinsic_records(llvm_config: str) -> Json:
    tablegen = Path(run(llvm_config, "--bindir"), "llvm-tblgen")
    headers = Path(run(llvm_config, "--includedir"))
    return json.loads(run(tablegen, "--dump-json", "-I", headers, headers / "llvm/IR/Intrinsics.td"))


def build_tables(backend: Json, assembler: Json, records: Json) -> Tables:
    return {
        **opcode_tables(backend),
        **form_tables(backend, assembler),
        **register_tables(backend),
        **processor_tables(backend),
        **intrinsic_tables(backend, records),
    }


def update(tables: Tables, *, write: bool) -> list[str]:
    """Returns the tables whose text is out of date."""
    stale = []
    for name, rows in tables.items():
        lines = (f"{key}\t{json.dumps(row, separators=(',', ':'))}" for key, row in rows.items())
        text = "\n".join(sorted(lines)).encode()
        path = OUTPUT / f"{name}.tsv.gz"
        # Compare the text, since the compressed bytes vary with zlib's version.
        if not path.exists() or gzip.decompress(path.read_bytes()) != text:
            stale.append(name)
            if write:
                path.write_bytes(gzip.compress(text, mtime=0))
    return stale


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llvm-config", default="llvm-config-22")
    parser.add_argument("--check", action="store_true", help="write nothing; fail if a table would change")
    options = parser.parse_args()
    backend = dump_backend(options.llvm_config)
    assembler = dump_assembler(options.llvm_config, backend)
    tables = build_tables(backend, assembler, dump_intrinsic_records(options.llvm_config))
    stale = update(tables, write=not options.check)
    print("out of date:" if options.check else "rewritten:", ", ".join(stale) or "none")
    return 1 if options.check and stale else 0


if __name__ == "__main__":
    sys.exit(main())
