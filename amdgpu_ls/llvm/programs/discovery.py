"""Finds the LLVMs on the machine, and picks the one for a job."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

from amdgpu_ls.isa.versions import OLDEST_VERSION
from amdgpu_ls.llvm.programs.process import Limits
from amdgpu_ls.llvm.programs.toolchain import Llvm, stamp_of
from amdgpu_ls.syntax.section import Language

AUTO, EMBEDDED, NONE = "auto", "embedded", "none"

_LLC = re.compile(r"llc(?:-\d+)?(?:\.exe)?")
_VERSION_IN_PATH = re.compile(r"(?:llc-|llvm[-@]?)(\d\d)(?:\.exe|/bin/llc)?$")
# Where packages put an LLVM without adding it to PATH.
_USUAL_FOLDERS = {
    "/usr/lib": "llvm*/bin",
    "/usr/lib64": "llvm*/bin",
    "/opt": "rocm*/llvm/bin",
    "/opt/homebrew/opt": "llvm*/bin",
    "/usr/local/opt": "llvm*/bin",
}
_VERSION = re.compile(r"LLVM version (\d{1,4})\.(\d{1,4})(?:\.(\d{1,4}))?")
_LISTED = re.compile(r"^  (\S+) +- ", re.MULTILINE)
_PROBE_LIMITS = Limits(seconds=10, output_bytes=1 << 16)
_LIST_LIMITS = Limits(seconds=10, output_bytes=1 << 20)


class NoSuchLlvmError(Exception):
    """The user named an LLVM that is not there. The message says what is wrong."""


def choose_llvm(choice: str, language: Language) -> Llvm | None:
    """The LLVM for a file, given `--llvm`: a folder, `embedded`, `none` or `auto`.

    The first call for a binary runs it once. Later ones only check that it is unchanged.
    """
    if choice == NONE:
        return None
    if choice not in (AUTO, EMBEDDED, ""):
        return _probed(llc_in(choice))
    installed = None if choice == EMBEDDED else _newest_installed()
    embedded = embedded_llvm() if language is Language.IR else None
    return embedded if embedded and (not installed or embedded.version > installed.version) else installed


def llc_in(folder: str) -> Path:
    """The `llc` in a folder that the user named, or in its `bin`. Nothing is run."""
    root = Path(os.path.expanduser(folder)).absolute()  # noqa: PTH111 - Path's raises on an unknown user
    found = [root] if _is_llc(root) else _llcs_in(root) or _llcs_in(root / "bin")
    if not found:
        fault = "holds no `llc` that can be run" if root.is_dir() else "is not a folder"
        raise NoSuchLlvmError(f"`{folder}` {fault}; give the folder of llc, `embedded`, `none` or `auto`")
    return max(found, key=lambda path: (path.stem == "llc", path.name))


def installed_llvms() -> list[Llvm]:
    """All that answer, newest first, also those that are of no use here."""
    found = (_probed(path) for path in _candidates(os.environ.get("PATH", "")))
    return sorted((llvm for llvm in found if llvm.version), key=lambda llvm: llvm.version, reverse=True)


def is_usable(llvm: Llvm) -> bool:
    return llvm.has_amdgpu and llvm.version >= (OLDEST_VERSION,)


def embedded_llvm() -> Llvm | None:
    """None where llvmlite is not installed, or does not load on this machine."""
    spec = find_spec("llvmlite")
    llvm = _probed(Path(spec.origin), is_embedded=True) if spec and spec.origin else None
    return llvm if llvm and llvm.version else None


def processors_of(llvm: Llvm) -> frozenset[str]:
    """Those that this build lists, which may be more than any table has. Empty if it would not say."""
    return frozenset(_help(llvm)[0])


def features_of(llvm: Llvm) -> frozenset[str]:
    return frozenset(_help(llvm)[1])


@lru_cache(maxsize=16)
def _help(llvm: Llvm) -> tuple[list[str], list[str]]:
    return names_in_help(llvm.run("llc", ["-mtriple=amdgcn", "-mcpu=help"], limits=_LIST_LIMITS).stderr)


def names_in_help(text: str) -> tuple[list[str], list[str]]:
    """The processors and the features in llc's answer to `-mcpu=help`."""
    processors, _, features = text.partition("Available features")
    return _LISTED.findall(processors), _LISTED.findall(features.partition("Use +feature")[0])


def _newest_installed() -> Llvm | None:
    best: Llvm | None = None
    for path in _candidates(os.environ.get("PATH", "")):
        if best and _promised_version(path) < best.major:
            break
        llvm = _probed(path)
        if is_usable(llvm) and (not best or llvm.version > best.version):
            best = llvm
    return best


@cache
def _candidates(search_path: str) -> list[Path]:
    """Each binary once, the most promising first. PATH's order settles ties."""
    by_binary: dict[Path, Path] = {}
    for folder in _folders(search_path):
        for path in _llcs_in(folder):
            by_binary.setdefault(path.resolve(), path)
    return sorted(by_binary.values(), key=_promised_version, reverse=True)


def _folders(search_path: str) -> Iterator[Path]:
    # A relative entry would let the folder that was opened choose the program.
    yield from (folder for folder in map(Path, search_path.split(os.pathsep)) if folder.is_absolute())
    for root, pattern in _USUAL_FOLDERS.items():
        yield from sorted(Path(root).glob(pattern))


def _llcs_in(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.glob("llc*") if _is_llc(path))
    except OSError:
        return []


def _is_llc(path: Path) -> bool:
    return bool(_LLC.fullmatch(path.name)) and os.access(path, os.X_OK) and path.is_file()


def _promised_version(path: Path) -> float:
    """What the name says, which saves running the older ones. With no number, it could be any."""
    found = _VERSION_IN_PATH.search(path.resolve().as_posix())
    return int(found[1]) if found else float("inf")


def _probed(path: Path, is_embedded: bool = False) -> Llvm:
    return _asked(Llvm(path, stamp_of(path), is_embedded))


@lru_cache(maxsize=64)
def _asked(llvm: Llvm) -> Llvm:
    answer = llvm.run("llc", ["--version"], limits=_PROBE_LIMITS).stdout
    version = _VERSION.search(answer)
    return replace(
        llvm,
        version=tuple(map(int, version.groups("0"))) if version else (),
        has_amdgpu="Registered Targets" not in answer or bool(re.search(r"^\s*amd(gcn|gpu)\b", answer, re.M)),
    )
