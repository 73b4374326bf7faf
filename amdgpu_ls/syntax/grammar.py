"""Lark's parsers. To build one takes longer than to check a small file, so their tables are generated."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zlib import crc32

import lark
from lark import Lark

from amdgpu_ls.isa.table import Table

_GENERATED = Table("parsers")


@dataclass(frozen=True)
class Grammar:
    file: str
    """Under this folder."""
    options: Mapping[str, object]

    @property
    def text(self) -> str:
        return Path(__file__).parent.joinpath(self.file).read_text("utf-8")

    @property
    def key(self) -> str:
        """Tables hold only for the grammar, the options and the lark that they were made from."""
        digest = crc32((self.text + json.dumps(self.options)).encode())
        return f"{self.file} {digest:08x} lark {lark.__version__}"

    def build(self, transformer: object = None) -> Lark:
        return Lark(self.text, parser="lalr", transformer=transformer, **self.options)

    def parser(self, transformer: object) -> Lark:
        """Any other grammar or lark is built afresh."""
        if (tables := _GENERATED.get(self.key)) is None:
            return self.build(transformer)
        data, memo = tables
        automaton = data["parser"]["parser"]
        automaton["states"] = _numbered(automaton["states"])
        # As in lark's own standalone parsers.
        parser: Lark = Lark._load_from_dict(data, _numbered(memo), transformer=transformer)  # type: ignore[no-untyped-call]
        return parser


def _numbered(mapping: dict[str, Any]) -> dict[int, Any]:
    """JSON has made strings of its keys."""
    return {int(key): value for key, value in mapping.items()}
