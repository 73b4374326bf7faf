"""A file as a list of sections, kept up to date under edits."""

import re
from bisect import bisect_right
from operator import attrgetter
from pathlib import PurePath
from typing import NamedTuple

from amdgpu_ls.syntax.asm.detection import is_amdgpu_assembly, is_amdgpu_listing
from amdgpu_ls.syntax.asm.sections import split_assembly
from amdgpu_ls.syntax.dump.banners import count_dumps
from amdgpu_ls.syntax.section import Language, Section
from amdgpu_ls.syntax.splitter import continues_in_ir, edited_alone, split
from amdgpu_ls.text.buffer import Buffer, Splice

SUFFIXES = {
    ".ll": Language.IR,
    ".llir": Language.IR,
    ".mir": Language.MIR,
    ".dump": Language.DUMP,
    ".amdgcn": Language.ASM,
    ".s": Language.FOREIGN,
}
"""A `.s` file is another target's unless its text shows otherwise."""
_LANGUAGE_IDS = {
    "llvm-ir": Language.IR,
    "mir": Language.MIR,
    "llvm-mir-yaml": Language.MIR,
    **{language.value: language for language in Language},
}
_YAML_MARK = re.compile(r"(?<![^\r\n\ufeff])(---| *+body:[ \t]*\|)")  # a bare `body:` is a label in IR

_NEW_FILE_LINES = 3
_IR_OR_MIR = re.compile(r"^ *+(?:define\s|module asm\s|body:[ \t]*\|)", re.MULTILINE)


def language_of(name: str, text: str, language_id: str = "") -> Language:
    """By the editor's word, then the suffix. Standard input has neither, so its text decides."""
    suffix = SUFFIXES.get(PurePath(name).suffix.lower())
    language = _LANGUAGE_IDS.get(language_id)
    if _is_dump(text, is_named=bool(language or suffix)):
        return Language.DUMP
    if language is Language.IR:  # some editors give every LLVM file this one id
        language = None
    if is_amdgpu_listing(text) or suffix is Language.ASM:
        return Language.ASM
    if Language.FOREIGN in (language, suffix) and language is not Language.MIR:
        is_believed = language is Language.ASM and (text.count("\n") < _NEW_FILE_LINES or ".include" in text)
        return Language.ASM if is_believed or is_amdgpu_assembly(text) else Language.FOREIGN
    if named := language or suffix:
        return named
    if not _IR_OR_MIR.search(text) and is_amdgpu_assembly(text):
        return Language.ASM
    return Language.MIR if _YAML_MARK.search(text) else Language.IR


def _is_dump(text: str, is_named: bool) -> bool:
    """People save dumps as `.ll` and `.mir` too. But a test may quote one."""
    count = count_dumps(text)
    return count > 1 and "RUN:" not in text if is_named else count > 1 or (count == 1 and "RUN:" not in text)


class Resplit(NamedTuple):
    removed: list[Section]
    added: list[Section]


class Source:
    def __init__(self, text: str, language: Language) -> None:
        self.language = language
        self.buffer = Buffer(text)
        self.sections = list(split(self.buffer.lines, language))

    def functions(self) -> list[Section]:
        return [section for section in self.sections if section.is_function]

    def section_at(self, line: int) -> Section:
        return self.sections[self._index_at(line)]

    def sections_in(self, lines: range) -> list[Section]:
        return self.sections[self._index_at(lines.start) : self._index_at(lines.stop - 1) + 1]

    def resplit(self, splice: Splice) -> Resplit:
        """Follow a change that the buffer has just taken, splitting only as far as its effect reaches."""
        if resplit := self._edit_in_place(splice):
            return resplit
        if self.language is Language.ASM:
            return self._resplit_assembly()
        old, shift = self.sections, splice.added - splice.removed
        # A section ends where the next one starts, so a change on that line concerns both.
        first = self._index_at(max(splice.start - 1, 0))
        in_ir = first > 0 and continues_in_ir(old[first - 1])
        added: list[Section] = []
        stop = len(old)
        for section in split(self.buffer.lines, self.language, old[first].start, in_ir):
            added.append(section)
            if section.stop >= splice.start + splice.added:
                index = self._index_at(section.stop - shift)
                same_state = continues_in_ir(section) == (index > 0 and continues_in_ir(old[index - 1]))
                if old[index].start == section.stop - shift and same_state:
                    stop = index
                    break
        removed = old[first:stop]
        if removed and removed[0].lines == added[0].lines:
            del removed[0], added[0]
            first += 1
        self._move(stop, shift)
        old[first:stop] = added
        return Resplit(removed, added)

    def _edit_in_place(self, splice: Splice) -> Resplit | None:
        """Most edits are to a function's instructions, and then no other line need be looked at."""
        index = self._index_at(splice.start)
        section, shift = self.sections[index], splice.added - splice.removed
        old = range(splice.start - section.start, splice.start - section.start + splice.removed)
        new = self.buffer.lines[splice.start : splice.start + splice.added]
        if not (old or new) or not (edited := edited_alone(section, old, new)):
            return None
        self.sections[index] = edited
        self._move(index + 1, shift)
        return Resplit([section], [edited])

    def _move(self, first: int, lines: int) -> None:
        for section in self.sections[first:] if lines else ():
            section.start += lines

    def _resplit_assembly(self) -> Resplit:
        """A directive can change the meaning of code far above or below it."""
        old = self.sections
        unused: dict[str, list[Section]] = {}
        for section in old:
            unused.setdefault(section.lines[0], []).append(section)
        sections: list[Section] = []
        added: list[Section] = []
        for new in split_assembly(self.buffer.lines):
            candidates = unused.get(new.lines[0], [])
            if same := next(filter(new.is_like, candidates), None):
                candidates.remove(same)
                same.start = new.start
            else:
                added.append(new)
            sections.append(same or new)
        old[:] = sections
        return Resplit([section for group in unused.values() for section in group], added)

    def _index_at(self, line: int) -> int:
        return max(bisect_right(self.sections, line, key=attrgetter("start")) - 1, 0)
