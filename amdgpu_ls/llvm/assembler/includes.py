"""Puts included files in place of their `.include`, so that llvm-mc never opens one itself."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from amdgpu_ls.llvm.assembler.tools import UnavailableError
from amdgpu_ls.syntax.asm.lines import statement_on, without_comments
from amdgpu_ls.text.buffer import Buffer
from amdgpu_ls.text.encoding import from_bytes

REFUSAL = "not read: "
"""It starts the errors that are planted in the assembler's input, and that count only if it gets to them."""
MOST_LINES = 2_000_000
_LARGEST_FILE = 32 << 20
_DEEPEST = 20
_INCLUDE = re.compile(r'\.include\s*+"([^"\\\0]++)"', re.IGNORECASE)
_GUARDS = {
    ".include": f'.error "{REFUSAL}the name of an included file is computed; write it out"',
    ".incbin": ".byte 0",
    ".macros_off": f'.error "{REFUSAL}`.macros_off` is not followed"',
}
_PURGE = f'.error "{REFUSAL}`.purgem` is not followed in a file that may piece directives together"'
_PIECE = re.compile(r"(?<![\w.$])\.\w*+")


class SourceLine(NamedTuple):
    text: str
    """Without comments."""
    file: str
    """As its `.include` names it. Empty for the main file."""
    line: int
    main_line: int
    """Of the `.include` that brings it in, or its own."""


def flattened(lines: Sequence[str], folder: Path, root: Path | None) -> list[SourceLine]:
    """`folder` is the main file's. Nothing outside `root` is read."""
    found: list[SourceLine] = []
    budget = MOST_LINES

    def add(text: str, name: str, folders: list[Path], main_line: int | None, depth: int) -> None:
        nonlocal budget
        code = without_comments(text).split("\n")
        if (budget := budget - len(code) - len(text) // 100) < 0:
            raise UnavailableError(f"with what it includes, it is past the limit of {MOST_LINES:,} lines")
        for number, line in enumerate(code):
            here = SourceLine(line, name, number, number if main_line is None else main_line)
            statement = statement_on(line, number) if ".i" in line.lower() else None
            if not statement or not (include := _INCLUDE.fullmatch(statement.text)):
                found.append(here)
                continue
            found.append(here._replace(text=line[: statement.column]))
            try:
                path, included = _read(include[1], folders, root, depth)
            except UnavailableError as error:
                found.append(here._replace(text=f'.error "{REFUSAL}{error}"'))
            else:
                add(included, include[1], [path.parent, folder], here.main_line, depth + 1)

    add("\n".join(lines), "", [folder], None, 0)
    return found


def _read(name: str, folders: list[Path], root: Path | None, depth: int) -> tuple[Path, str]:
    if depth >= _DEEPEST:
        raise UnavailableError(f"includes nest deeper at `{name}` than the limit of {_DEEPEST}")
    if root is None:
        raise UnavailableError(f"`{name}` is looked for beside this file, which has no folder; save it")
    top = Path(os.path.realpath(root))
    paths = [Path(os.path.realpath(folder / name)) for folder in (*folders, root)]
    inside = [each for each in paths if each.is_relative_to(top)]
    if not inside:
        raise UnavailableError(
            f"`{name}` is outside the project; an amdgpu-ls.toml marks the project's folder"
        )
    if not (path := next(filter(os.path.isfile, inside), None)):
        raise UnavailableError(f"`{name}` is neither beside this file nor at the top of the project")
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise UnavailableError(f"`{name}` is larger than the limit of {_LARGEST_FILE >> 20} MiB")
        return path, "\n".join(Buffer(from_bytes(path.read_bytes())).lines)
    except OSError as error:
        raise UnavailableError(f"`{name}` cannot be read: {error.strerror}") from error


def guards(lines: Sequence[SourceLine]) -> Iterator[str]:
    """Macros that take the place of the directives that open files, which a macro can piece together.

    A macro wins over a directive, but only the directive's name is the same in either case.
    """
    bodies = _GUARDS | ({".purgem": _PURGE} if any(map(_may_name_a_guard, lines)) else {})
    for name, body in bodies.items():
        for letters in product(*(dict.fromkeys((each, each.upper())) for each in name)):
            yield from (f".macro {''.join(letters)} rest:vararg", body, ".endm")


def _may_name_a_guard(line: SourceLine) -> bool:
    """To purge one takes its name, which starts with a piece that is no statement's own directive."""
    text = line.text.lower().lstrip()
    if "." not in text:
        return False
    pieces = (
        each for each in _PIECE.finditer(text) if each.start() or text[each.end() : each.end() + 1].strip()
    )
    return ".irpc" in text or any(name.startswith(each[0]) for each in pieces for name in (*_GUARDS, ".irpc"))
