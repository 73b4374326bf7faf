"""Reading the files that the user names."""

import codecs
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from itertools import filterfalse
from pathlib import Path
from typing import BinaryIO

from amdgpu_ls.llvm.assembler.code_objects import has_device_code, is_binary, listing_of
from amdgpu_ls.llvm.assembler.includes import flattened
from amdgpu_ls.llvm.assembler.tools import UnavailableError
from amdgpu_ls.syntax.asm.detection import is_amdgpu_assembly
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.syntax.source import SUFFIXES, language_of
from amdgpu_ls.text.encoding import from_bytes
from amdgpu_ls.workspace.documents.assembly_document import (
    AssemblyDocument,
    CodeObjectDocument,
    ForeignDocument,
)
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.documents.dump_document import DumpDocument
from amdgpu_ls.workspace.documents.limits import LARGEST_FILE, MOST_CONFIGURATIONS, TOO_LARGE, excess_of_text
from amdgpu_ls.workspace.project import ProjectError, folders_of, settings_for
from amdgpu_ls.workspace.settings import Settings

_BITCODE_MAGIC = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_CHUNK = 1 << 20
_CLASSES = {Language.DUMP: DumpDocument, Language.ASM: AssemblyDocument, Language.FOREIGN: ForeignDocument}
CODE_OBJECTS = (".co", ".hsaco")
_FOREIGN = "it has no AMDGPU instruction or directive, so it is taken for another target's assembly"


class InputError(Exception):
    """The message names the cause."""


class NotCheckedError(InputError):
    """Nothing is wrong with the file, but there is no way here to get at AMDGPU code in it."""


def expand(paths: Iterable[str]) -> Iterator[str]:
    """A folder stands for the IR, MIR, assembly, dumps and code objects below it."""
    for path in paths:
        yield from sorted(files_below(path)) if path not in ("", "-") and os.path.isdir(path) else [path]  # noqa: PTH112


def files_below(folder: str) -> Iterator[str]:
    """A folder that cannot be listed stands for itself, so that reading it reports why."""
    failures: list[OSError] = []
    for parent, children, names in os.walk(folder, onerror=failures.append):
        children[:] = sorted(child for child in children if not child.startswith("."))
        wanted = sorted(name for name in names if name.lower().endswith((*SUFFIXES, *CODE_OBJECTS)))
        yield from filterfalse(_is_foreign, (str(Path(parent, name)) for name in wanted))
    yield from (failure.filename for failure in failures)


def _is_foreign(path: str) -> bool:
    """One that cannot be read is kept, so that reading it reports why."""
    suffix = Path(path).suffix.lower()
    try:
        if suffix in CODE_OBJECTS:
            return not is_binary(read_bytes(path))
        if SUFFIXES.get(suffix) is not Language.FOREIGN:
            return False
        text = from_bytes(read_bytes(path))
        return not (is_amdgpu_assembly(text) or _includes_amdgpu_assembly(path, text))
    except InputError:
        return False


def read_bytes(path: str) -> bytes:
    """A pipe will do, as `<(command)` makes one."""
    try:
        status = os.stat(path)  # noqa: PTH116 - pathlib takes "" for the current folder
        if stat.S_ISCHR(status.st_mode) or stat.S_ISBLK(status.st_mode):
            raise InputError("it is a device, not a file")
        if status.st_size > LARGEST_FILE:
            raise InputError(TOO_LARGE)
        is_pipe = stat.S_ISFIFO(status.st_mode)
        with open(path, "rb", opener=_open_at_once if is_pipe else None) as file:
            data = read_stream(file)
    except OSError as error:
        raise InputError(error.strerror) from error
    if is_pipe and not data:
        raise InputError("it is a pipe that nothing writes to")
    return data


def _open_at_once(path: str, flags: int) -> int:
    """Opening a pipe would otherwise wait for a writer that may never come."""
    descriptor = os.open(path, flags | (0 if sys.platform == "win32" else os.O_NONBLOCK))
    os.set_blocking(descriptor, True)
    return descriptor


def read_stream(stream: BinaryIO) -> bytes:
    chunks, size = [], 0
    while chunk := stream.read(_CHUNK):
        chunks.append(chunk)
        if (size := size + len(chunk)) > LARGEST_FILE:
            raise InputError(TOO_LARGE)
    return b"".join(chunks)


def decode(data: bytes) -> str:
    if data.startswith(_BITCODE_MAGIC):
        raise InputError("this is LLVM bitcode; turn it into text with llvm-dis")
    if data.startswith(_WIDE_MARKS):
        raise InputError("it is in UTF-16 or UTF-32; save it as UTF-8")
    if (nul := data.find(b"\0")) >= 0:
        raise InputError(
            f"line {_line_at(data, nul)} has a NUL byte, so it is binary or UTF-16, not UTF-8 text"
        )
    return from_bytes(data)


def _line_at(data: bytes, offset: int) -> int:
    return data.count(b"\n", 0, offset) + 1


def load(name: str, data: bytes, settings: Settings, *, every_configuration: bool = False) -> Document:
    """With the settings of its project under the user's."""
    try:
        settings = settings_for(name, settings)
    except ProjectError as error:
        raise InputError(str(error)) from error
    text = _listing(data, settings) if is_binary(data) else decode(data)
    if excess := excess_of_text(text):
        raise InputError(excess)
    language = Language.ASM if is_binary(data) else language_of(name, text)
    if language is Language.FOREIGN:
        if not _includes_amdgpu_assembly(name, text):
            raise NotCheckedError(_FOREIGN)
        language = Language.ASM
    kind = CodeObjectDocument if is_binary(data) else document_class(language)
    document = kind(name, text, language, settings, every_configuration=every_configuration)
    if len(document.checked_configurations) > MOST_CONFIGURATIONS:
        raise InputError(f"it has more distinct RUN lines than the limit of {MOST_CONFIGURATIONS}")
    return document


def _includes_amdgpu_assembly(path: str, text: str) -> bool:
    try:
        lines = flattened(text.splitlines(), *folders_of(path)) if ".include" in text else ()
    except UnavailableError:
        return False
    return is_amdgpu_assembly("\n".join(each.text for each in lines))


def _listing(data: bytes, settings: Settings) -> str:
    if not has_device_code(data):
        raise InputError("it is a binary with no AMDGPU code object in it")
    try:
        return listing_of(data, settings.llvm, settings.mcpu, settings.mattr)
    except UnavailableError as error:
        raise NotCheckedError(str(error)) from error


def document_class(language: Language) -> type[Document]:
    return _CLASSES.get(language, Document)
