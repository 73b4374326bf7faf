"""Reads the tables that `tools/tables` generates from LLVM."""

import gzip
import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any


class Table:
    """Sorted lines of `key<TAB>JSON`. The file is read on first use, and a row is decoded when asked for."""

    def __init__(self, name: str) -> None:
        self._name = name

    @cached_property
    def _text(self) -> str:
        """Each line ends in a line feed. To cut it into lines would take longer than a run's lookups do."""
        path = Path(__file__).with_name("tables") / f"{self._name}.tsv.gz"
        return gzip.decompress(path.read_bytes()).decode() + "\n"

    @cached_property
    def keys(self) -> Sequence[str]:
        return tuple([line.partition("\t")[0] for line in self._text.splitlines()])

    def get(self, key: str | int) -> Any:
        """The row, or None."""
        text, prefix = self._text, f"{key}\t"
        start, stop = 0, len(text)
        while start < stop:
            line = text.rfind("\n", 0, (start + stop) // 2) + 1
            if text[line : line + len(prefix)] < prefix:
                start = text.index("\n", line) + 1
            else:
                stop = line
        if not text.startswith(prefix, start):
            return None
        return json.loads(text[start + len(prefix) : text.index("\n", start)])

    def items(self) -> Iterator[tuple[str, Any]]:
        # One call decodes the whole table several times faster than one call per row.
        rows = json.loads("[" + ",".join(line.partition("\t")[2] for line in self._text.splitlines()) + "]")
        return zip(self.keys, rows, strict=True)
