"""Text as bytes, and columns as editors count them."""

import re
from enum import StrEnum

# Half of a pair, which only an editor can send. The others stand for bytes.
_HALF_CHARACTER = re.compile("[\ud800-\udc7f\udd00-\udfff]")


def from_bytes(data: bytes) -> str:
    """LLVM reads any byte in a comment or a string. One that is not UTF-8 is kept, for `to_bytes`."""
    return data.decode("utf-8", "surrogateescape")


def to_bytes(text: str) -> bytes:
    return (text if text.isascii() else _HALF_CHARACTER.sub("?", text)).encode("utf-8", "surrogateescape")


class Encoding(StrEnum):
    UTF8 = "utf-8"
    UTF16 = "utf-16"
    UTF32 = "utf-32"

    def units(self, text: str) -> int:
        if self is Encoding.UTF32 or text.isascii():
            return len(text)
        if self is Encoding.UTF8:
            return len(text.encode("utf-8", "surrogatepass"))
        return len(text.encode("utf-16-le", "surrogatepass")) // 2

    def column(self, line: str, units: int) -> int:
        """The code points in the first `units` of `line`. Past the end means the end, as in LSP."""
        if line.isascii():
            return min(units, len(line))
        for column, character in enumerate(line):
            units -= self.units(character)
            if units < 0:
                return column
        return len(line)
