"""Which new names LLVM can read, and how each place must spell them."""

import re

from amdgpu_ls.ide.names.quoting import ir_spelling, is_quoted_number, quoted
from amdgpu_ls.ide.names.symbol import Found, Space, Spelling, Symbol
from amdgpu_ls.syntax.names import unquoted
from amdgpu_ls.text.span import Edit

_SUFFIX = re.compile(r"[-A-Za-z$._0-9]+")
_PLAIN_YAML = re.compile(r"[A-Za-z_][-A-Za-z$._0-9]*")
_NUMBER = re.compile(r"[0-9]{1,9}")
# With a sub-register after them, these four would read as something else.
_REGISTER = re.compile(r"(?!(?:bb|ir|ir-block|subreg)$)[-A-Za-z$_][-A-Za-z$_0-9]*")
_LONGEST_NAME = 1024
_NAMED_SPACES = (Space.LOCAL, Space.GLOBAL, Space.TYPE, Space.COMDAT)


class RenameError(Exception):
    """The message tells the user why not."""


def new_symbol(old: Symbol, typed: str) -> Symbol:
    """The user may type the sigil and quotes, or leave them out."""
    text = typed.strip()
    sigils = (old.space.sigil, old.space.sigil.removeprefix("%"))
    text = next((text.removeprefix(sigil) for sigil in sigils if sigil and text.startswith(sigil)), text)
    if old.space in _NAMED_SPACES:
        return old._replace(name=old.name if text == old.name else _ir_name(old, text))
    if _NUMBER.fullmatch(text):
        return old._replace(name=str(int(text)))
    if old.space is not Space.VIRTUAL:
        advice = " Its name is that of its IR block: rename that." if old.space is Space.BLOCK else ""
        raise RenameError(f"`{old}` can only be given another number, of up to nine digits.{advice}")
    if not _REGISTER.fullmatch(text):
        raise RenameError(
            f"LLVM cannot read `%{text}` as a register. Use a number, or a name of letters, digits, `_`, `-` "
            "and `$` that starts with no digit and is not `bb`, `ir`, `ir-block` or `subreg`."
        )
    return old._replace(name=text)


def respelt(found: Found, name: str) -> Edit:
    """The edit that gives one occurrence a new name."""
    span, spelling = found.occurrence.name_span, found.occurrence.spelling
    written = found.section.code.lines[span.line][span.column : span.end_column]
    return Edit(
        found.section.to_file(span), written if spelling is Spelling.PLACE else _spelt(name, spelling)
    )


def _ir_name(old: Symbol, text: str) -> str:
    has_quotes = len(text) > 1 and text[0] == text[-1] == '"'
    name = unquoted(text) if has_quotes else text
    if not name or not name.isprintable():
        raise RenameError("A name cannot be empty or hold control characters.")
    if len(name.encode()) > _LONGEST_NAME:
        raise RenameError(f"LLVM reads names of up to {_LONGEST_NAME} bytes.")
    if old.space is Space.GLOBAL and name.startswith("llvm."):
        raise RenameError("LLVM keeps the names that start with `llvm.` for its intrinsics.")
    if name.isascii() and name.isdigit():
        if not has_quotes:
            raise RenameError("LLVM gives out numbers by position. Choose a name that is not only digits.")
        return f'"{name}"'
    return name


def _spelt(name: str, spelling: Spelling) -> str:
    bare = name[1:-1] if is_quoted_number(name) else name
    match spelling:
        case Spelling.SUFFIX if not _SUFFIX.fullmatch(bare):
            raise RenameError(
                "MIR writes this name after a number, as in `bb.0.entry`, where LLVM reads no quotes. "
                "Use only letters, digits, `_`, `-`, `.` and `$`."
            )
        case Spelling.SUFFIX:
            return bare
        case Spelling.YAML:
            return bare if _PLAIN_YAML.fullmatch(bare) else "'" + bare.replace("'", "''") + "'"
        case Spelling.STRING:
            return quoted(bare)
        case Spelling.IMPLIED:
            return f"comdat(${ir_spelling(name)})"
    return ir_spelling(name)
