"""Reading the files that the user names."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from amdgpu_ls.syntax.section import Language
from amdgpu_ls.syntax.source import SUFFIXES, language_of
from amdgpu_ls.workspace.document import Document
from amdgpu_ls.workspace.dump_document import DumpDocument
from amdgpu_ls.workspace.settings import Settings

_BITCODE_MAGIC = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")


class InputError(Exception):
    """The message names the cause."""


def expand(paths: Iterable[str]) -> Iterator[str]:
    """A folder stands for the IR, MIR and dump files below it."""
    for path in paths:
        if Path(path).is_dir():
            found = (file for file in Path(path).rglob("*") if file.suffix in SUFFIXES and not file.is_dir())
            yield from sorted(map(str, found))
        else:
            yield path


def read_bytes(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(error.strerror) from error


def decode(data: bytes) -> str:
    if data.startswith(_BITCODE_MAGIC):
        raise InputError("this is LLVM bitcode; turn it into text with llvm-dis")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"line {line} is not UTF-8 (byte 0x{data[error.start]:02x}); save it as UTF-8"
        ) from error


def load(name: str, data: bytes, settings: Settings, *, every_configuration: bool = False) -> Document:
    text = decode(data)
    language = language_of(name, text)
    return document_class(language)(name, text, language, settings, every_configuration=every_configuration)


def document_class(language: Language) -> type[Document]:
    return DumpDocument if language is Language.DUMP else Document
