"""Assembly as it is read: with debug information, most lines are directives and labels for DWARF."""

import re
from collections.abc import Iterator

_SECTION = re.compile(r"\s*\.(?:section\s+(\S+)|text\b|amdgpu_metadata\b)")
_LOCATION = re.compile(r"\s*\.loc\s[^;]*(?:; (?P<place>[^:\s][^@]*?)\s*(?:@.*)?$)?")
_FOR_DEBUGGERS = re.compile(r"\s*(?:\.file\s|\.cfi_|;DEBUG_(?:VALUE|LABEL))")
_TEMPORARY = re.compile(r"\.Ltmp\d+")
_INSTRUCTION = re.compile(r"\s+[a-z]")
_COMMENT_COLUMN = 40


def without_debug_info(assembly: str) -> str:
    """Each source location becomes a comment on the first instruction that has it."""
    lines = list(_outside_debug_sections(assembly))
    used = {label for line in lines if not line.startswith(".") for label in _TEMPORARY.findall(line)}
    kept, place = [], ""
    for line in lines:
        if location := _LOCATION.match(line):
            place = location["place"] or ""
        elif place and _INSTRUCTION.match(line):
            kept.append(f"{line:{_COMMENT_COLUMN}} ; {place}")
            place = ""
        elif not _FOR_DEBUGGERS.match(line) and not (
            (label := _TEMPORARY.match(line)) and label[0] not in used
        ):
            kept.append(line)
    return "".join(f"{line}\n" for line in kept)


def _outside_debug_sections(assembly: str) -> Iterator[str]:
    is_debug = False
    for line in assembly.removesuffix("\n").split("\n"):
        if section := _SECTION.match(line):
            is_debug = (section[1] or "").startswith(".debug_")
        if not is_debug:
            yield line
