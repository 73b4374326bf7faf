"""What the table builders share."""

import json
from typing import Any, TypeAlias

Json: TypeAlias = Any
Tables: TypeAlias = dict[str, dict[str, Json]]


class SharedRows:
    """Stores each distinct row once, under a number that other rows refer to."""

    def __init__(self) -> None:
        self.rows: dict[str, Json] = {}
        self._numbers: dict[str, int] = {}

    def number(self, row: Json) -> int:
        number = self._numbers.setdefault(json.dumps(row), len(self._numbers))
        self.rows[str(number)] = row
        return number
