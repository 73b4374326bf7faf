"""What a handler knows of the instruction that it runs, be that IR, a constant expression or generic MIR."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from amdgpu_ls.machine.memory import MemoryAccess
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.simulator.program import ALIGNMENT, Program
from amdgpu_ls.simulator.run import UnsupportedError
from amdgpu_ls.simulator.types import VOID, Type


@dataclass(eq=False, slots=True)
class Operation:
    name: str
    """An opcode, or an intrinsic without the suffix for its types. Or `asm`, `call` for a callee that is not
    in the file, and `global` for the address of one."""
    type: Type
    """Of its result."""
    operand_types: tuple[Type, ...]
    program: Program
    flags: tuple[str, ...] = ()
    """Such as `nsw` and `contract`. A comparison's predicate and an `atomicrmw`'s operation come last."""
    constants: tuple[int | None, ...] = ()
    """For each operand that is a constant integer or float, its bits."""
    symbol: str = ""
    """What it calls, in full, or the global that it names. Empty where the last operand is the callee."""
    element_type: Type = VOID
    """What a `getelementptr` counts in, or an `alloca` holds."""
    instruction: IrInstruction | None = None
    """None in a constant expression and in generic MIR."""
    access: MemoryAccess | None = None
    """Generic MIR's memory operand."""
    memo: dict[object, Any] = field(default_factory=dict)

    def immediate(self, index: int) -> int:
        """An operand that must be a constant, unsigned."""
        if index >= len(self.constants) or (number := self.constants[index]) is None:
            raise UnsupportedError(f"operand {index + 1} of `{self.name}` is not a constant")
        return number

    @property
    def alignment(self) -> int | None:
        """That which a load, a store, an atomic or an `alloca` states."""
        if self.access:
            return self.access.alignment
        found = self.instruction and ALIGNMENT.search(self.instruction.text)
        return int(found[1]) if found else None

    @property
    def ordering(self) -> str:
        """Empty if it is not atomic."""
        stated = self.access or self.instruction
        return stated.ordering if stated else ""

    @property
    def attributes(self) -> Mapping[str, str]:
        """Of a call: its callee's, and its own with those of its result."""
        module = self.program.image.module
        own = module.resolved(self.instruction.attributes) if self.instruction else {}
        return {**module.function_attributes(self.symbol), **own} if self.symbol else own

    def metadata(self, name: str) -> str | None:
        """The node that is attached by this name, as in `!{float 2.5}` for `fpmath`."""
        if not self.instruction or name not in self.instruction.form.attachments:
            return None
        found = re.search(rf"!{re.escape(name)}\s+(!\d+|!\{{[^}}]*\}})", self.instruction.text)
        node = found and self.program.image.module.declaration(found[1])
        return node.text.partition("=")[2].strip() if node else found[1] if found else ""
