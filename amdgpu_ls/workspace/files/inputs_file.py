"""A file in which the user edits the inputs of a run. `simulate --inputs` reads the same form."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from amdgpu_ls.llvm.programs.failures import TroubleError

_MOST_BYTES = 1 << 22


class InputsFile:
    def __init__(self, folder: Path, function: str) -> None:
        self._function = function
        self.path = folder / (re.sub(r"[^\w-]", "_", function, flags=re.ASCII)[:80] + ".inputs.json")
        self._seen: tuple[int, int] | None = None

    def write(self, inputs: Mapping[str, Any]) -> None:
        """An input to a line."""
        lines = ",\n".join(f"    {json.dumps(key)}: {_formatted(value)}" for key, value in inputs.items())
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_text(f"{{\n  {json.dumps(self._function)}: {{\n{lines}\n  }}\n}}\n", "utf-8")
        self._seen = self._stamp()

    def has_changed(self) -> bool:
        return self._stamp() != self._seen

    def read(self) -> dict[str, Any]:
        """Raises `TroubleError`."""
        self._seen = self._stamp()
        try:
            with self.path.open("rb") as stream:
                whole = json.loads(stream.read(_MOST_BYTES))
        except (OSError, ValueError, RecursionError) as error:
            raise TroubleError(f"{self.path.name} cannot be read: {error}") from error
        if not isinstance(inputs := isinstance(whole, dict) and whole.get(self._function), dict):
            raise TroubleError(f"{self.path.name} has no object for `{self._function}`")
        return inputs

    def _stamp(self) -> tuple[int, int] | None:
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_mtime_ns, status.st_size


def _formatted(value: object) -> str:
    return json.dumps(value, indent=2 if isinstance(value, dict) else None).replace("\n", "\n    ")
