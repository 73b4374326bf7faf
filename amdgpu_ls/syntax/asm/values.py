"""What an operand of assembly can be."""

from typing import NamedTuple, TypeAlias

from amdgpu_ls.isa.registers import Register


class Symbol(NamedTuple):
    """A label, or a value that the linker works out: `f@rel32@lo+4`."""

    text: str
    name: str = ""
    """Empty where the text is more than one symbol and an offset, as `(.La-.Lb)>>32` is."""
    offset: int = 0
    relocation: str = ""
    """Such as `rel32@lo`."""


class Placeholder(NamedTuple):
    """Inline assembly's `$N`, where it stands for a register that is not chosen yet."""

    number: int
    like: Register
    """Any register of its bank and size, which is all that decides the opcode."""


Value: TypeAlias = Register | Placeholder | int | Symbol | str | None
"""A constant is its bits, as a signed number of the operand's width. A `str` is a wait in MIR's symbolic
spelling, for when the processor is not known. None is a source that an export leaves `off`."""


class MisfitError(Exception):
    """A word is not what its place takes. This never leaves the package: callers get an `Unreadable`."""
