"""The line at which a preview opens."""

import re
from itertools import zip_longest

from amdgpu_ls.text.diff import first_difference
from amdgpu_ls.workspace.previews.view import View

_MACHINE_INSTRUCTIONS = r"(?!\s*(?:bb\.\d|liveins:|successors:|[;#]|$))"
# By suffix: the line that starts the code, the one that ends it, and an instruction between them.
_CODE = {
    ".mir": (r"body:", r"\.\.\.|---", _MACHINE_INSTRUCTIONS),
    ".dump": (r"bb\.\d", r"# End machine code", _MACHINE_INSTRUCTIONS),
    ".ll": (r"define ", r"\}", r"\s+[^;\s]"),
    ".s": (r"; %bb\.\d", r"\.Lfunc_end", r"\s+[a-z]"),
}


def opening_line(view: View) -> int:
    """The first instruction that differs. LLVM's headers and YAML change too, but say little."""
    if view.edits is not None or view.suffix not in _CODE:
        return first_difference(view.left or view.text, view.text)
    old, new = (_instructions(text, view.suffix) for text in (view.left or "", view.text))
    for (_, before), (line, after) in zip_longest(old, new, fillvalue=(new[-1][0] if new else 0, "")):
        if before != after:
            return line
    return first_difference(view.left or view.text, view.text)


def _instructions(text: str, suffix: str) -> list[tuple[int, str]]:
    start, end, instruction = map(re.compile, _CODE[suffix])
    found, is_code = [], False
    for number, line in enumerate(text.split("\n")):
        if start.match(line) or end.match(line):
            is_code = bool(start.match(line))
        elif is_code and instruction.match(line):
            found.append((number, line))
    return found
