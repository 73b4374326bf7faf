"""Cuts what llc has just printed between passes into dumps.

`syntax.dump` reads a log from anywhere, line by line. This is for megabytes of which most are never read.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from amdgpu_ls.syntax.dump.banners import MACHINE_END, MACHINE_HEADER, Banner, read_banner

_BANNER_LINE = re.compile(r"\n((?:[;#] )?\*\*\* IR .*)")
_MACHINE_START = "# Machine code for function "
_SLOT_INDEX = re.compile(r"\n(?:\d+B)?\t")


class Dump(NamedTuple):
    banner: Banner
    printed: str
    """The first function under it, if that is whole: IR, or machine code, which is not quite MIR."""

    @property
    def text(self) -> str:
        """Without slot indexes, which come and go."""
        return _SLOT_INDEX.sub("\n", self.printed) if is_dump(self.printed) else self.printed

    @property
    def machine_function(self) -> str:
        """Its name, or "" for IR."""
        header = MACHINE_HEADER.match(self.printed, 0, self.printed.find("\n"))
        return header["name"] if header else ""


def is_dump(text: str) -> bool:
    """Of machine code."""
    return text.startswith(_MACHINE_START)


def dumps_in(stderr: str) -> Iterator[Dump]:
    _, *pieces = _BANNER_LINE.split("\n" + stderr)
    for line, below in zip(pieces[::2], pieces[1::2], strict=True):
        if (banner := read_banner(line)) and banner.argument:
            # After a call graph pass, the function starts on the banner's own line.
            body = f"\n{line[banner.end :]}{below}\n"
            machine_code = _lines_from(body, _MACHINE_START, MACHINE_END)
            yield Dump(banner, machine_code or _lines_from(body, "define ", "}\n"))


def _lines_from(text: str, first: str, last: str) -> str:
    """From the line that starts with `first` to that which starts with `last`. Empty if one is missing."""
    start = text.find("\n" + first) + 1
    end = start and text.find("\n" + last, start) + 1
    return text[start : text.index("\n", end) + 1] if end else ""
