"""Checking whole files, on all cores."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import parent_process
from threading import Thread
from typing import NamedTuple, TypeVar

from amdgpu_ls.rules.finding import Related, Severity
from amdgpu_ls.text.span import Span
from amdgpu_ls.workspace.collector import bulk_work
from amdgpu_ls.workspace.document import Document
from amdgpu_ls.workspace.files import InputError, load, read_bytes
from amdgpu_ls.workspace.settings import Settings
from amdgpu_ls.workspace.with_llvm import check_with_llvm

Result = TypeVar("Result")


class Input(NamedTuple):
    name: str
    data: bytes | None = None
    """For standard input. A file is read where it is checked."""


class Item(NamedTuple):
    """A diagnostic that can outlive its document."""

    span: Span
    code: str
    severity: Severity
    message: str
    related: tuple[Related, ...]
    fix_title: str


class FileReport(NamedTuple):
    name: str
    items: list[Item]
    lines: dict[int, str]
    """The text of each line on which an item or its related place starts."""
    error: str = ""
    """Why the file could not be read."""
    status: str = ""
    """Why LLVM did not check all of it."""


def check_files(inputs: Sequence[Input], settings: Settings) -> Iterator[FileReport]:
    """The reports come in the order of the inputs."""
    return for_each(partial(check_file, settings=settings), inputs)


def for_each(work: Callable[[Input], Result], inputs: Sequence[Input]) -> Iterator[Result]:
    workers = min(len(inputs), os.cpu_count() or 1)
    if workers <= 1:
        yield from map(work, inputs)
        return
    with ProcessPoolExecutor(workers, initializer=_end_with_parent) as pool:
        yield from pool.map(work, inputs, chunksize=min(8, 1 + len(inputs) // 64))


def _end_with_parent() -> None:
    """A worker would otherwise wait for work for ever once the command is killed."""

    def watch() -> None:
        parent = parent_process()
        assert parent
        parent.join()
        os._exit(1)

    Thread(target=watch, daemon=True).start()


def check_file(given: Input, settings: Settings) -> FileReport:
    with bulk_work():
        try:
            data = read_bytes(given.name) if given.data is None else given.data
            document = load(given.name, data, settings, every_configuration=True)
        except InputError as error:
            return FileReport(given.name, [], {}, str(error))
        document.check()
        check_with_llvm(document)
        return report_of(document)


def report_of(document: Document) -> FileReport:
    items = [
        Item(d.span, d.code, d.severity, d.message, d.related, d.fix.title if d.fix else "")
        for d in document.diagnostics()
    ]
    shown = {span.line for item in items for span in (item.span, *(other.span for other in item.related))}
    lines = {line: document.buffer.lines[line] for line in shown}
    return FileReport(document.name, items, lines, status=document.background.status)
