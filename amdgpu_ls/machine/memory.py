"""What is known of the memory that an instruction accesses."""

from dataclasses import dataclass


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
