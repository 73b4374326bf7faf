"""Columns as editors count them."""

from enum import StrEnum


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
