"""The lines that announce a dump, and the margin that logs and diffs put before its code."""

import re
from typing import NamedTuple

BANNER = re.compile(
    r"""(?:[;\#]\ )?\*\*\*\ IR\ (?:Dump\ (?P<when>Before|After|At\ Start)|Pass|Deleted\ After)
        (?:\ \d+-|\ )?(?P<title>[^\n]{0,400}?)(?:\ \((?P<argument>[-\w]+)\))?(?:\ on\ (?P<unit>[^\n]*?))?
        (?P<unprinted>\ (?:omitted\ because\ no\ change|filtered\ out|ignored|invalidated|\(invalidated\)))?
        \ \*\*\*:?""",
    re.VERBOSE,
)
MACHINE_HEADER = re.compile(r"# Machine code for function (?P<name>.*):(?P<properties>[\w, ]*)$")
MACHINE_END = "# End machine code"
SLOT_INDEX = re.compile(r"^[ \t]*\d+B(?=\t)", re.MULTILINE)

_COLOUR = re.compile(r"(?:\x1b\[[\d;]*[mK])+")
_WORD = re.compile(r"[-\w$%@.&!]*")
_INDENTED = re.compile(r"\s|\d+B\t")
# A time stamp, a quotation mark or a test runner's bar, and then the mark of `-print-changed=diff`.
_MARGIN = re.compile(
    r"(?:\d{4}-\d\d-\d\d[T ][\d:.,]+Z? |\[[-\d:. TZ]+\] |> ?|# \|(?: |$))*+(?P<mark>[-+](?![-+]))?"
)
_DUMP_LINE = re.compile(
    rf"^{_MARGIN.pattern}[ \t]*(?:(?P<comment>; )?(?:# )?\*\*\* IR Dump |# Machine code for function )",
    re.MULTILINE,
)
_LOOP = re.compile(r"loop .* in function (.*)")


class Banner(NamedTuple):
    title: str
    """Such as `SI Whole Quad Mode`, or a class's name under the new pass manager."""
    argument: str
    """Such as `si-wqm`. The new pass manager gives none."""
    is_after: bool
    function: str
    """Where it names one."""
    is_unchanged: bool
    """The pass ran and changed nothing, so no code follows."""
    announces_code: bool
    end: int
    """Its last column."""

    @property
    def name(self) -> str:
        return self.argument or self.title

    @property
    def label(self) -> str:
        return f"{'after' if self.is_after else 'before'} {self.name}" if self.name else "at start"


def read_banner(line: str) -> Banner | None:
    if "*** IR " not in line and "\x1b" not in line:
        return None
    bare = without_margin(line)
    found = BANNER.match(bare, len(bare) - len(bare.lstrip()))
    if not found:
        return None
    unit, unprinted = found["unit"] or "", found["unprinted"] or ""
    loop = _LOOP.match(unit)
    return Banner(
        found["title"],
        found["argument"] or "",
        found["when"] == "After",
        loop[1] if loop else "" if unit.startswith(("[", "(", "loop ")) else unit,
        "no change" in unprinted,
        bool(found["when"]) and not unprinted,
        found.end(),
    )


def without_margin(line: str) -> str:
    """The line in its own columns. One that a diff removes is empty."""
    if "\x1b" in line:
        return _without_colours(line)
    margin = _MARGIN.match(line)
    assert margin  # every part of the pattern is optional
    return "" if margin["mark"] == "-" else " " * margin.end() + line[margin.end() :]


def _without_colours(line: str) -> str:
    """Spaces take their place where that splits no word: `grep` colours whatever part it matched."""
    plain = _COLOUR.sub("", line)
    bare = without_margin(plain.replace("\x1b", " ")).rstrip()
    margin = _MARGIN.match(plain)
    assert margin
    is_instruction = bool(_INDENTED.match(plain, margin.end())) and not _DUMP_LINE.match(plain)
    pieces, done, removed = [], 0, 0
    for colour in _COLOUR.finditer(line):
        at = colour.start() - removed
        removed += len(colour[0])
        if is_instruction or at <= margin.end():
            if bare[at : at + 1].strip(" ,"):
                at -= len(_WORD.findall(bare[done:at][::-1])[0]) if at > done else 0
            pieces += [bare[done:at], " " * len(colour[0])]
            done = max(done, at)
    return "".join([*pieces, bare[done:]]).rstrip()


def count_dumps(text: str) -> int:
    """Up to 2. A banner that is also an IR comment counts 1, since it gets copied along with a function."""
    text = _COLOUR.sub("", text) if "\x1b" in text else text
    if "*** IR Dump " not in text and "# Machine code for " not in text:
        return 0
    count = 0
    for found in _DUMP_LINE.finditer(text.lstrip("\ufeff")):
        count += 1 if found["comment"] else 2
        if count >= 2:
            return 2
    return count
