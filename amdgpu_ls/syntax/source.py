"""A file as a list of sections, kept up to date under edits."""

import re
from bisect import bisect_right
from operator import attrgetter
from pathlib import PurePath
from typing import NamedTuple

from amdgpu_ls.syntax.dump.banners import count_dumps
from amdgpu_ls.syntax.section import Language, Section
from amdgpu_ls.syntax.splitter import continues_in_ir, split
from amdgpu_ls.text.buffer import Buffer, Splice

SUFFIXES = {".ll": Language.IR, ".llir": Language.IR, ".mir": Language.MIR, ".dump": Language.DUMP}
_LANGUAGE_IDS = {
    "llvm-ir": Language.IR,
    "mir": Language.MIR,
    "llvm-mir-yaml": Language.MIR,
    **{language.value: language for language in Language},
}
_YAML_MARK = re.compile(r"(?<![^\r\n\ufeff])(---| *+body:[ \t]*\|)")  # a bare `body:` is a label in IR


def language_of(name: str, text: str, language_id: str = "") -> Language:
    """By the editor's word, then the suffix. Standard input has neither, so its text decides."""
    suffix = SUFFIXES.get(PurePath(name).suffix.lower())
    language = _LANGUAGE_IDS.get(language_id)
    if _is_dump(text, is_named=bool(language or suffix)):
        return Language.DUMP
    if language is Language.IR:  # some editors give every LLVM file this one id
        language = None
    return language or suffix or (Language.MIR if _YAML_MARK.search(text) else Language.IR)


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
        if shift:
            for section in old[stop:]:
                section.start += shift
        old[first:stop] = added
        return Resplit(removed, added)

    def _index_at(self, line: int) -> int:
        return max(bisect_right(self.sections, line, key=attrgetter("start")) - 1, 0)
