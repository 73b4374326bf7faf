"""What is known of the memory that an instruction accesses."""

from dataclasses import dataclass, field


@dataclass(slots=True, eq=False)
class MemoryAccess:
    """LLVM's MachineMemOperand. Assembly has none, and there only the opcode tells."""

    loads: bool
    stores: bool
    flags: frozenset[str]
    """`volatile`, `invariant`, and a target's own without their quotes."""
    ordering: str
    scope: str
    type: str
    pointer: str
    address_space: int
    alignment: int | None = field(default=None, kw_only=True)
    """In bytes, where it is stated."""
    alias_scope: str | None = field(default=None, kw_only=True)
    """Its `!alias.scope` node. It is "" with only other alias information, and None with none."""
    ir_pointer: str = field(default="", kw_only=True)
    """The name in the IR of what it points at, without sigil or quotes, where `pointer` is such a value."""
