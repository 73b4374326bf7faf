"""The builds in a checkout of llvm-project. Looking for them runs nothing."""

from contextlib import suppress
from pathlib import Path

from amdgpu_ls.llvm.programs.discovery import NoSuchLlvmError, llc_in


def checkout_around(path: Path) -> Path | None:
    roots = (path, *path.parents)
    return next((root for root in roots if (root / "llvm" / "lib" / "Target").is_dir()), None)


def builds_in(checkout: Path) -> list[Path]:
    """The `bin` folders that hold an `llc`, the one that was built last first."""
    built: dict[Path, float] = {}
    for folder in (*checkout.glob("build*/bin"), *checkout.glob("llvm/build*/bin")):
        with suppress(NoSuchLlvmError, OSError):
            built[folder] = llc_in(str(folder)).stat().st_mtime
    return sorted(built, key=lambda folder: (-built[folder], folder))
