"""What the files in the workspace's folders define. A thread reads them, from the first search on."""

from collections.abc import Container, Iterator
from pathlib import Path
from stat import S_ISREG
from threading import Thread
from typing import NamedTuple

from amdgpu_ls.ide.filtering import best_matches
from amdgpu_ls.ide.outline import Shape, outline
from amdgpu_ls.syntax.source import Source, language_of
from amdgpu_ls.text.encoding import Encoding
from amdgpu_ls.workspace.files.reading import InputError, decode, files_below, read_bytes

_LARGEST_FILE = 16 << 20


class Entry(NamedTuple):
    """Its columns are in the editor's encoding, since the file's text is not kept."""

    name: str
    shape: Shape
    path: Path
    line: int
    column: int
    end_column: int


class _File(NamedTuple):
    stamp: tuple[int, int]
    entries: list[Entry]


class SymbolIndex:
    def __init__(self) -> None:
        self._files: dict[Path, _File] = {}
        self._reader: Thread | None = None

    def refresh(self, folders: list[Path], encoding: Encoding) -> None:
        """Start to read the files that are new or changed, unless that is under way."""
        if not (self._reader and self._reader.is_alive()):
            self._reader = Thread(target=self._read, args=(folders, encoding), daemon=True)
            self._reader.start()

    def search(self, query: str, skipped: Container[str | None], most: int, patience: float) -> list[Entry]:
        """Waits up to `patience` seconds for the reader, and then answers from what it has."""
        if self._reader:
            self._reader.join(patience)
        files = self._files.copy()
        entries = [
            entry for path, file in files.items() if str(path) not in skipped for entry in file.entries
        ]
        return [entries[index] for index in best_matches([entry.name for entry in entries], query, most)]

    def _read(self, folders: list[Path], encoding: Encoding) -> None:
        gone = set(self._files)
        for path, stamp in _stamped_files(folders):
            gone.discard(path)
            if path not in self._files or self._files[path].stamp != stamp:
                self._files[path] = _File(stamp, list(_entries(path, encoding)))
        for path in gone:
            del self._files[path]


def _stamped_files(folders: list[Path]) -> Iterator[tuple[Path, tuple[int, int]]]:
    for path in (Path(name) for folder in folders for name in files_below(str(folder))):
        try:
            status = path.stat()
        except OSError:
            continue
        if S_ISREG(status.st_mode) and status.st_size <= _LARGEST_FILE:
            yield path, (status.st_mtime_ns, status.st_size)


def _entries(path: Path, encoding: Encoding) -> Iterator[Entry]:
    try:
        text = decode(read_bytes(str(path)))
    except InputError:
        return
    source = Source(text, language_of(path.name, text))
    for section, item in outline(source.sections):
        if item.detail != "declaration":  # thousands of files declare the same intrinsics
            span = section.to_file(item.name_span)
            start, end = (source.buffer.encode(at, encoding) for at in (span.start, span.end))
            yield Entry(item.name, item.shape, path, start.line, start.column, end.column)
