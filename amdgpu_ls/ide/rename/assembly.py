"""Renames a label, a constant or a macro of assembly."""

import re

from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.names.search import occurrences
from amdgpu_ls.ide.names.symbol import Role, Symbol
from amdgpu_ls.ide.rename.spelling import RenameError
from amdgpu_ls.syntax.asm.expressions import NAME
from amdgpu_ls.syntax.asm.modifiers import is_modifier
from amdgpu_ls.syntax.asm.registers import looks_like_register
from amdgpu_ls.syntax.asm.sections import AsmSection
from amdgpu_ls.text.span import Edit


def rename_symbol(cursor: Cursor, old: Symbol, typed: str) -> list[Edit]:
    found, sections = list(occurrences(cursor, old)), cursor.source.sections
    if old.is_numbered or not any(each.occurrence.role is Role.DEFINITION for each in found):
        raise RenameError(f"`{old}` is no name that this file defines.")
    if any(s.name == old.name and isinstance(s, AsmSection) and s.surroundings.is_declared for s in sections):
        raise RenameError(f"Other files and the runtime know `{old}` by its name.")
    if not re.fullmatch(NAME, typed) or looks_like_register(typed) or is_modifier(typed):
        raise RenameError(f"`{typed}` cannot be a symbol's name.")
    if typed != old.name and (taken := next(occurrences(cursor, old._replace(name=typed)), None)):
        raise RenameError(f"`{typed}` is already in use, on line {taken.span.line + 1}.")
    return [Edit(each.span, typed) for each in found]
