"""A machine function from llc's dump or its MIR, with only what the rules read."""

import re
from collections.abc import Iterable, Sequence
from itertools import dropwhile
from typing import NamedTuple

from amdgpu_ls.syntax.dump.machine_code import machine_code

_MAKES_NO_CODE = re.compile(r"\s*(?:frame-\w+ )?(?:DBG_|CFI_INSTRUCTION)")
_LOCATION = re.compile(r",? debug-location (?:!\d+|!\{\} *|!DILocation\((?:[^()]|\([^()]*\))*\))")
_UNKNOWN_FLAG = "target-flags(<unknown target flag>) "


class Listing(NamedTuple):
    """A function as the code lines of a MIR document."""

    lines: tuple[str, ...]
    locations: dict[int, str]
    """What LLVM says of a line's place in the source."""
    is_dump: bool = False


def listing_of(dump: str, fields: Sequence[str]) -> Listing:
    """`fields` are the lines of YAML that go above the body."""
    printed = dump.replace(_UNKNOWN_FLAG, "").split("\n")
    code = machine_code(printed)
    rows = dropwhile(lambda each: each[0] != "body: |", zip(code.lines, code.rows, strict=True))
    body = ((line, printed[row].rpartition("debug-location")[2]) for line, row in rows)
    return without_debug_info(fields, body)._replace(is_dump=True)


def without_debug_info(fields: Sequence[str], rest: Iterable[tuple[str, str]]) -> Listing:
    """`rest` has each further line with its location."""
    lines, locations = list(fields), {}
    for line, location in rest:
        if not _MAKES_NO_CODE.match(line):
            if "debug-location" in line:
                locations[len(lines)], line = location, _LOCATION.sub("", line)
            lines.append(line)
    return Listing(tuple(lines), locations)
