"""Reads the tables that `tools/tables` generates from LLVM."""

import gzip
import json
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any


class Table:
    """Sorted lines of `key<TAB>JSON`. The file is read on first use, and a row is decoded when asked for."""

    def __init__(self, name: str) -> None:
        self._name = name

    @cached_property
    def _lines(self) -> tuple[str, ...]:
        path = Path(__file__).with_name("tables") / f"{self._name}.tsv.gz"
        return tuple(gzip.decompress(path.read_bytes()).decode().split("\n"))

    @cached_property
    def keys(self) -> Sequence[str]:
        return tuple(line.partition("\t")[0] for line in self._lines)

    def get(self, key: str | int) -> Any:
        """The row, or None."""
        prefix = f"{key}\t"
        index = bisect_left(self._lines, prefix)
        if index < len(self._lines) and self._lines[index].startswith(prefix):
            return json.loads(self._lines[index][len(prefix) :])
        return None

    def items(self) -> Iterator[tuple[str, Any]]:
        # One call decodes the whole table several times faster than one call per row.
        rows = json.loads("[" + ",".join(line.partition("\t")[2] for line in self._lines) + "]")
        return zip(self.keys, rows, strict=True)
