"""From a machine instruction back to the line of assembly that it was read from."""

from typing import NamedTuple

from amdgpu_ls.syntax.asm.instruction import AsmInstruction
from amdgpu_ls.syntax.asm.words import word_columns
from amdgpu_ls.text.span import Columns


class AsmSource(NamedTuple):
    column: int
    text: str
    syntax: AsmInstruction | None
    """None for a line that could not be read."""

    @property
    def extent(self) -> Columns:
        return self.column, self.column + len(self.text)

    @property
    def name_extent(self) -> Columns:
        return self._placed(next(iter(word_columns(self.text)), (0, len(self.text))))

    def operand_extent(self, index: int) -> Columns:
        """An operand that is not written has the mnemonic's."""
        columns = self.syntax.columns() if self.syntax else []
        written = columns[index] if index < len(columns) else None
        return self._placed(written) if written else self.name_extent

    def _placed(self, columns: Columns) -> Columns:
        return self.column + columns[0], self.column + columns[1]
