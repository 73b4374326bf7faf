"""Regenerates every table: `python -m tools.tables`. Needs g++, llvm-22-dev and libzstd-dev."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from tools.tables.assembler import dump_assembler
from tools.tables.forms import form_tables
from tools.tables.intrinsics import intrinsic_tables
from tools.tables.opcodes import opcode_tables
from tools.tables.output import add_check_option, update
from tools.tables.processors import processor_tables
from tools.tables.programs import build, run
from tools.tables.registers import register_tables
from tools.tables.rows import Json, Tables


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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llvm-config", default="llvm-config-22")
    add_check_option(parser)
    options = parser.parse_args()
    backend = dump_backend(options.llvm_config)
    assembler = dump_assembler(options.llvm_config, backend)
    tables = build_tables(backend, assembler, dump_intrinsic_records(options.llvm_config))
    return update(tables, only_check=options.check)


if __name__ == "__main__":
    sys.exit(main())
