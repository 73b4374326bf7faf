"""Respells LLVM's print of a machine function as MIR, with every name left in its column."""

import re
from collections.abc import Iterator, Sequence

from amdgpu_ls.syntax.comments import Code, strip_mir_line
from amdgpu_ls.syntax.dump.banners import MACHINE_END, MACHINE_HEADER, SLOT_INDEX, without_margin

_PROPERTIES = {
    "TracksLiveness": "tracksRegLiveness",
    "IsSSA": "isSSA",
    "NoPHIs": "noPhis",
    "Legalized": "legalized",
}
_FRAME_OBJECT = re.compile(r"(\s*fi#)(-?\d+): (?:id=\d+ )?(?:size=(\d+))?")
_LIVE_INS = re.compile(r"\s*Function Live Ins:")
_LABEL = re.compile(r"(\s*bb\.\d+)(\..*?)??( \([^()]*\))?:$")
_PLAIN_SUFFIX = re.compile(r"\.[-\w$.]+")
_REGISTER_MASK = re.compile(r"<regmask[^>]*>")
_ASM_PROPERTIES = re.compile(r'(&(?:"[^"]*"|\S+)) (\[\w+\](?: \[\w+\])*)')
_NO_BRACKETS = str.maketrans("[]", "  ")
_ASM_OPERAND_FLAGS = re.compile(r"(\$\d+:\[)([^\]]*)\]")
# A register that calls keep under this convention and under none of those below it.
_MASK_MARKS = (("$sgpr4 ", "csr_amdgpu_si_gfx"), ("", "csr_amdgpu"))
_UNNAMED = re.compile(r'"[^"]*"|(<0x[0-9a-f]+>(?: = [^,]*)?|!"[^"]*")')

_Line = tuple[int, str]


def machine_code(lines: Sequence[str]) -> Code:
    """The YAML keys that a dump lacks share a row with the line above them."""
    bare = [without_margin(line).rstrip() for line in lines]
    body = next((row for row, line in enumerate(bare) if _LABEL.match(_without_index(line))), len(bare))
    head = [*_header(bare[0]), *_frame(bare[:body]), *_live_ins(bare[:body])]
    found = [*head, (head[-1][0], "body: |")]
    found += [(row, code) for row in range(body, len(bare)) if (code := _body_line(bare[row]))]
    return Code(tuple(text for _, text in found), tuple(row for row, _ in found))


def _header(line: str) -> Iterator[_Line]:
    header = MACHINE_HEADER.search(line)
    assert header, "the section starts with it"
    name = header["name"].replace("'", "''")
    quote = " " if _PLAIN_SUFFIX.fullmatch(f".{name}") else "'"
    yield 0, f"{'name:':{header.start('name') - 1}}{quote}{name}{quote}".rstrip()
    for word in header["properties"].replace(",", " ").split():
        if word in _PROPERTIES:
            yield 0, f"{_PROPERTIES[word]}: true"


def _frame(lines: list[str]) -> Iterator[_Line]:
    """Fixed objects come first, with negative numbers. Operands count them from 0."""
    objects = [(row, found) for row, line in enumerate(lines) if (found := _FRAME_OBJECT.match(line))]
    for key, is_fixed in (("fixedStack", True), ("stack", False)):
        listed = [(row, found) for row, found in objects if found[2].startswith("-") == is_fixed]
        for index, (row, found) in enumerate(listed):
            if index == 0:
                yield row - 1, f"{key}: ["
            size = f", size: {found[3]}" if found[3] else ""
            end = "]" if index == len(listed) - 1 else ","
            yield row, f"{'{id: ':>{found.end(1)}}{index if is_fixed else found[2]}{size}}}{end}"


def _live_ins(lines: list[str]) -> Iterator[_Line]:
    for row, line in enumerate(lines):
        if found := _LIVE_INS.match(line):
            yield row, f"{'functionLiveIns:':{found.end()}}{line[found.end() :]}"


def _without_index(line: str) -> str:
    index = SLOT_INDEX.match(line)
    return " " * index.end() + line[index.end() :] if index else line


def _body_line(line: str) -> str:
    line = _without_index(line).replace("\t", " ")
    if line.lstrip().startswith(MACHINE_END):
        return "..."
    if label := _LABEL.match(line):
        suffix = label[2] or ""
        return line if _PLAIN_SUFFIX.fullmatch(suffix) else f"{label[1]}{' ' * len(suffix)}{label[3] or ''}:"
    code = strip_mir_line(line).rstrip()
    if code and line.endswith(" {") and not code.endswith("{"):  # it follows the source position
        code = f"{code:{len(line) - 1}}{{"
    if "<regmask" in code:
        code = _REGISTER_MASK.sub(_named_mask, code)
    if "INLINEASM" in code:
        code = _ASM_PROPERTIES.sub(lambda found: f"{found[1]},{found[2].translate(_NO_BRACKETS)}", code)
        code = _ASM_OPERAND_FLAGS.sub(lambda found: f"{' ' * len(found[1])}{found[2]} ", code)
    if "<0x" in code or '!"' in code:
        code = _UNNAMED.sub(lambda found: f"{'!{}':{len(found[0])}}" if found[1] else found[0], code)
    return code.rstrip()


def _named_mask(found: re.Match[str]) -> str:
    """The dump lists only the first few of the registers that a call keeps."""
    return next(name for mark, name in _MASK_MARKS if mark in found[0]).ljust(len(found[0]))
