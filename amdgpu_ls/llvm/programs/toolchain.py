"""One LLVM, installed or embedded, behind the command lines of llc and opt."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from amdgpu_ls.isa.versions import TABLES_VERSION
from amdgpu_ls.llvm.programs.process import Cancellation, Limits, Outcome, run

Tool: TypeAlias = Literal["llc", "opt"]
Stamp: TypeAlias = tuple[int, ...]

_EMBEDDED_TOOL = Path(__file__).with_name("embedded_tool.py")


def stamp_of(path: Path) -> Stamp:
    """Changes whenever the file is rebuilt or replaced. Empty while it is missing."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@dataclass(frozen=True)
class Llvm:
    """Two are equal only for the same build, so one can be part of a cache key."""

    path: Path
    """Of `llc`, or of llvmlite's `__init__.py`."""
    stamp: Stamp
    is_embedded: bool = False
    version: tuple[int, ...] = ()
    """Empty if it would not say."""
    has_amdgpu: bool = True

    @property
    def major(self) -> int:
        return self.version[0] if self.version else TABLES_VERSION

    @property
    def name(self) -> str:
        """Such as `LLVM 22.1.8` or `embedded LLVM 22.1.0`."""
        return f"{'embedded ' * self.is_embedded}LLVM {'.'.join(map(str, self.version))}".rstrip()

    @property
    def is_current(self) -> bool:
        """False once the binary has changed, when what it answered no longer counts."""
        return stamp_of(self.path) == self.stamp

    def program(self, name: str) -> Path | None:
        """Another tool of the same installation, such as `opt` or `FileCheck`."""
        beside = (
            self.path.with_name(self.path.name.replace("llc", name, 1)),
            self.path.resolve().with_name(name),
        )
        return None if self.is_embedded else next((path for path in beside if path.is_file()), None)

    def has(self, tool: Tool) -> bool:
        return self.is_embedded or tool == "llc" or self.program(tool) is not None

    def run(
        self,
        tool: Tool,
        flags: Sequence[str],
        text: str = "",
        *,
        limits: Limits | None = None,
        cancellation: Cancellation | None = None,
    ) -> Outcome:
        """Run a tool on `text` with exactly these flags. `invoke.run_llvm` adds a configuration's."""
        if self.is_embedded:
            command = [sys.executable, "-I", "-S", str(_EMBEDDED_TOOL), str(self.path.parents[1]), tool]
        else:
            command = [str(self.path if tool == "llc" else self.program(tool) or self.path.with_name(tool))]
        return run([*command, *flags], text, limits=limits, cancellation=cancellation)
