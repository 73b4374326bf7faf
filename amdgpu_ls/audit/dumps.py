"""Reads the dumps of machine functions that LLVM prints between passes, which are not quite MIR."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_DUMP = re.compile(
    r"^# \*\*\* IR Dump (Before|After) .*\(([\w-]+)\) \*\*\*:\n(# Machine code for function (.*): .*\n)", re.M
)
_END = "\n# End machine code for function "
_FIRST_BLOCK = re.compile(r"^(?:\d+B\t)?bb\.\d", re.MULTILINE)
_SLOT_INDEX = re.compile(r"^(?:\d+B)?\t", re.MULTILINE)
_CODE = re.compile(r'(?:[^;"`]++|"[^"]*"|`[^`]*`)*+')
_NOT_CODE = ("DBG_", "CFI_INSTRUCTION", "frame-setup CFI_", "frame-destroy CFI_", "Irreducible loop")
_LOCATION = re.compile(r",? debug-location (?:!\d+|<0x[0-9a-f]+>|!DILocation\((?:[^()]|\([^()]*\))*\))")
_REGISTER_MASK = re.compile(r"<regmask[^>]*>")
_ASM_PROPERTIES = re.compile(r'(INLINEASM(?:_BR)? &(?:"[^"]*"|[^ ,]*))((?: \[\w+\])+)')
_ASM_OPERAND = re.compile(r"\$\d+:\[([^\]]*)\]")
_METADATA_ADDRESS = re.compile(r", <0x[0-9a-f]+>")


class Dump(NamedTuple):
    function: str
    is_after: bool
    pass_name: str
    text: str


class Listing(NamedTuple):
    """A function as the code lines of a MIR document."""

    lines: tuple[str, ...]
    locations: dict[int, str]
    """What LLVM says of a line's place in the source."""


def dumps_in(stderr: str) -> Iterator[Dump]:
    for found in _DUMP.finditer(stderr):
        if (end := stderr.find(_END, found.end())) >= 0:
            yield Dump(found[4], found[1] == "After", found[2], stderr[found.start(3) : end])


def listing_of(dump: str, fields: Sequence[str]) -> Listing:
    """`fields` are the lines of YAML that go above the body."""
    lines = [*fields, "body: |"]
    locations = {}
    first = _FIRST_BLOCK.search(dump)
    for line in _SLOT_INDEX.sub("", dump[first.start() :] if first else "").split("\n"):
        code, comment = _without_comment(line)
        if code.startswith("bb."):  # where MIR would infer a block's successors, a dump means none
            lines += [f"  {code}", "    successors:"]
        elif code.startswith("successors:"):
            lines[-1] = f"    {code}"
        elif code and not code.startswith(("#", *_NOT_CODE)):
            if comment:
                locations[len(lines)] = comment
            lines.append(f"    {_respelled(code)}")
    return Listing(tuple(lines), locations)


def without_location(instruction: str) -> str:
    return _LOCATION.sub("", instruction) if "debug-location" in instruction else instruction


def _without_comment(line: str) -> tuple[str, str]:
    if ";" not in line:
        return line.strip(), ""
    code = _CODE.match(line)
    assert code  # it can match nothing
    comment = line[code.end() :]
    return code[0].strip() + " {" * comment.endswith(" {"), comment


def _respelled(code: str) -> str:
    code = without_location(code).replace("target-flags(<unknown target flag>) ", "")
    if "INLINEASM" in code:
        code = _ASM_PROPERTIES.sub(lambda found: f"{found[1]},{re.sub(r'[][]', '', found[2])}", code)
        return _METADATA_ADDRESS.sub("", _ASM_OPERAND.sub(r"\1", code))
    return _REGISTER_MASK.sub("csr_amdgpu", code) if "<regmask" in code else code
