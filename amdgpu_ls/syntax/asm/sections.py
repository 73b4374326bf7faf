"""Cuts assembly into sections. Each carries what the rest of the file means to it, so it is read alone."""

import re
from bisect import bisect_left
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from amdgpu_ls.syntax.asm.boundaries import boundaries
from amdgpu_ls.syntax.asm.instruction import RETURN_TO_EPILOG
from amdgpu_ls.syntax.asm.lines import statements_in, without_comments
from amdgpu_ls.syntax.asm.listing import address_on, as_assembly, is_listing
from amdgpu_ls.syntax.asm.metadata import metadata_blocks
from amdgpu_ls.syntax.asm.scanner import Scanner
from amdgpu_ls.syntax.asm.surroundings import Surroundings, Survey
from amdgpu_ls.syntax.comments import Code, without_blanks
from amdgpu_ls.syntax.section import Kind, Section

_STRUCTURE = re.compile(
    r'^\s*[.#]|^\s*; [\w%.]+(?::| =)|^\s*[\w.$]+\s*[:=]|"|branch|info:|%bb\.|/\*|\*/|_metadata|>:',
    re.IGNORECASE,
)


@dataclass(eq=False, kw_only=True)
class AsmSection(Section):
    surroundings: Surroundings

    @cached_property
    def code(self) -> Code:
        return without_blanks(code_of(self.lines, self.surroundings.file.is_listing))

    @cached_property
    def body_rows(self) -> range:
        """Below its first instruction, without which the next function would be an alias of it."""
        around = self.surroundings
        if not around.is_declared or around.file.has_symbols or around.file.is_listing:
            return range(0)
        code = (each for each in statements_in(self.code.lines) if each.text and not each.directive)
        if (first := next(code, None)) is None or any(metadata_blocks(self.lines)):
            return range(0)
        return range(self.code.rows[first.line] + 1, len(self.lines))

    def _code_in_body(self, lines: list[str]) -> Code | None:
        return None if self.has_any("/*") else without_blanks(code_of(["", *lines], is_listed=False)[1:])

    @cached_property
    def addresses(self) -> tuple[int | None, ...]:
        """In a listing, for each code line."""
        rows = self.code.rows if self.surroundings.file.is_listing else ()
        return tuple([address_on(self.lines[row]) for row in rows])

    @cached_property
    def asm_comments(self) -> tuple[tuple[int, str], ...]:
        """The text of each inline assembly that is only a comment, with the code line that follows it."""
        if not self.has_any(";;#ASM"):
            return ()
        marks = [row for row, line in enumerate(self.lines) if ";;#ASM" in line]
        blocks = [(start, end) for start, end in pairwise(marks) if ";;#ASMSTART" in self.lines[start]]
        places = [(bisect_left(self.code.rows, start), start, end) for start, end in blocks]
        return tuple(
            (line, "\n".join(self.lines[start + 1 : end]))
            for line, start, end in places
            if end > start + 1 and line == bisect_left(self.code.rows, end)
        )

    @property
    def meaning(self) -> Hashable:
        return self.kind, self.code.lines, self.surroundings, self.addresses, self.asm_comments

    def is_like(self, other: Section) -> bool:
        """In all but its place."""
        is_same = (self.kind, self.name, self.lines) == (other.kind, other.name, other.lines)
        return is_same and isinstance(other, AsmSection) and self.surroundings == other.surroundings


def code_of(lines: Sequence[str], is_listed: bool) -> list[str]:
    """Line for line, with comments and metadata blanked."""
    code = list(map(as_assembly, lines) if is_listed else lines)
    for block in metadata_blocks(code):
        code[block.start : block.stop] = [""] * len(block)
    text = "\n".join(code).replace("\n\t; return to shader part epilog", f"\n\t{RETURN_TO_EPILOG}")
    return without_comments(text).split("\n")


def split_assembly(lines: Sequence[str]) -> list[AsmSection]:
    is_listed = is_listing(lines)
    code = code_of(lines, is_listed)
    survey, scanner = Survey(lines, code, is_listed), Scanner()
    listed = enumerate(lines if is_listed else ())
    addresses = {line: address for line, text in listed if (address := address_on(text)) is not None}
    found = boundaries(survey.statements, survey.outline.function_names, addresses, scanner)
    names: dict[int, str | None] = {0: None, **{line: name for line, name in found if line < len(lines)}}
    file, stops = survey.file(scanner), [*names, len(lines)]
    states = survey.states_at([range(*each) for each in pairwise(stops)])
    sections = []
    for index, ((start, stop), state) in enumerate(zip(pairwise(stops), states, strict=True)):
        if (name := names[start]) is None:
            kind, around = Kind.FRAME, Surroundings(file)
        else:
            below = range(start, stops[index + 2] if names.get(stop, "") is None else stop)
            around = survey.around(name, range(start, stop), below, file, scanner)._replace(scanner=state)
            kind = Kind.ASM_FUNCTION
        sections.append(AsmSection(kind, start, list(lines[start:stop]), name or "", surroundings=around))
    return sections


def is_plain_assembly(line: str) -> bool:
    """It can be nothing but an instruction that leads nowhere."""
    return not _STRUCTURE.search(line)
