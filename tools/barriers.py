"""Deletes each barrier of some kernels in turn, and says which deletions the workgroup checks catch.

python -m tools.barriers KERNELS [--files 'matmul.*llir']
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from amdgpu_ls.gc_tuning import bulk_work
from amdgpu_ls.llvm.inputs.snapshot import Snapshot
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.rule import codes_by_running
from amdgpu_ls.rules.workgroup_run import AS_WORKGROUP
from amdgpu_ls.simulator.checking import check_by_running
from amdgpu_ls.workspace.files.reading import load
from amdgpu_ls.workspace.settings import Settings
from tools.corpus import text_of

_SUFFIXES = (".ll", ".llir", ".mir", ".s", ".amdgcn")
_IN_IR = re.compile(r"\s+(?:tail )?call void @llvm\.amdgcn\.s\.barrier\(\)")
_IN_MACHINE_CODE = re.compile(r"\s+(?:s_barrier|S_BARRIER)\b")
_PROCESSOR = re.compile(r"gfx[0-9a-f]+")


class Deletion(NamedTuple):
    path: Path
    line: int | None
    """From 0. None leaves the file whole."""


def kernels_in(folder: Path, pattern: str = "") -> list[Path]:
    return [
        each
        for each in sorted(folder.iterdir())
        if each.suffix in _SUFFIXES and re.search(pattern, each.name)
    ]


def deletions_in(path: Path) -> Iterator[Deletion]:
    barrier = _IN_IR if path.suffix in (".ll", ".llir") else _IN_MACHINE_CODE
    return (Deletion(path, row) for row, line in enumerate(text_of(path).split("\n")) if barrier.match(line))


def found_after(deletion: Deletion) -> list[Diagnostic]:
    """A file that names no processor has it in its own name."""
    path, row = deletion
    lines, named = text_of(path).split("\n"), _PROCESSOR.search(path.name)
    if row is not None:
        lines[row] = ""
    with bulk_work():
        document = load(
            path.name, "\n".join(lines).encode(), Settings(llvm="none", mcpu=named[0] if named else "")
        )
        functions = {each.name: each for each in document.source.functions()}
        holder = "" if row is None else document.source.section_at(row).name
        names = Snapshot(document.source).reaching({holder}) if holder else functions
        work = dict.fromkeys(names, (AS_WORKGROUP.check,))
        found = check_by_running(functions, document.module, [document.configuration], work)
    return [each.placed(functions[name]) for name, own in found.items() for each in own]


def alarms_in(found: list[Diagnostic]) -> list[Diagnostic]:
    return [each for each in found if each.code in codes_by_running()[AS_WORKGROUP]]


def _describe(deletion: Deletion) -> str:
    found = found_after(deletion)
    return ", ".join(f"{each.code} on {each.span.line + 1}" for each in alarms_in(found) or found)


def _in_turn(work: list[Deletion]) -> Iterator[str]:
    """It takes minutes, so each answer is given as it comes."""
    with ProcessPoolExecutor() as pool:
        yield from pool.map(_describe, work)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", type=Path)
    parser.add_argument("--files", default="", help="a pattern for their names")
    options = parser.parse_args()
    paths = kernels_in(options.kernels, options.files)
    work = [each for path in paths for each in (Deletion(path, None), *deletions_in(path))]
    counts: Counter[str] = Counter()
    for (path, row), found in zip(work, _in_turn(work), strict=True):
        is_alarm = any(code in found for code in codes_by_running()[AS_WORKGROUP])
        kind = (
            ("FALSE ALARM" if is_alarm else "clean")
            if row is None
            else "caught"
            if is_alarm
            else "NOT CAUGHT"
        )
        counts[kind] += 1
        print(f"{path.name}{'' if row is None else f':{row + 1}'}: {kind}  {found}".rstrip(), flush=True)
    print(", ".join(f"{count} {kind.lower()}" for kind, count in counts.most_common()))


if __name__ == "__main__":
    main()
