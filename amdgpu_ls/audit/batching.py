"""Cuts the work on a file's functions into pieces."""

from collections.abc import Iterable, Iterator

from amdgpu_ls.gc_tuning import collect_recent
from amdgpu_ls.llvm.inputs.snapshot import Snapshot

_LINES_TO_A_BATCH = 2000


def batches(snapshot: Snapshot, names: Iterable[str]) -> Iterator[list[str]]:
    """Small enough that results come steadily, and that memory only ever holds the dumps and runs of one."""
    batch: list[str] = []
    size = 0
    for name in names:
        if size >= _LINES_TO_A_BATCH:
            yield batch
            batch, size = [], 0
            collect_recent()
        batch.append(name)
        size += sum(len(part.section.code.lines) for part in snapshot.functions[name])
    if batch:
        yield batch
