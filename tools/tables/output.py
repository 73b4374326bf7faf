"""Writes tables, in the form that `amdgpu_ls/isa/table.py` reads."""

import gzip
import json
from argparse import ArgumentParser
from pathlib import Path

from tools.tables.rows import Tables

_FOLDER = Path(__file__).parents[2] / "amdgpu_ls" / "isa" / "tables"


def add_check_option(parser: ArgumentParser) -> None:
    parser.add_argument("--check", action="store_true", help="write nothing; fail if a table would change")


def update(tables: Tables, *, only_check: bool = False) -> int:
    """Says which were out of date, and returns the exit status."""
    stale = []
    for name, rows in tables.items():
        lines = (f"{key}\t{json.dumps(row, separators=(',', ':'))}" for key, row in rows.items())
        text = "\n".join(sorted(lines)).encode()
        path = _FOLDER / f"{name}.tsv.gz"
        # Compare the text, since the compressed bytes vary with zlib's version.
        if not path.exists() or gzip.decompress(path.read_bytes()) != text:
            stale.append(name)
            if not only_check:
                path.write_bytes(gzip.compress(text, mtime=0))
    print("out of date:" if only_check else "rewritten:", ", ".join(stale) or "none")
    return 1 if only_check and stale else 0
