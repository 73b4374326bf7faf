"""A machine function: its blocks, its virtual registers, and what its source states of it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from amdgpu_ls.blocks import Block, Function
from amdgpu_ls.isa.target import Target
from amdgpu_ls.machine.function_info import FunctionInfo
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.kernel import Kernel
from amdgpu_ls.machine.operands import Operand, OperandKind
from amdgpu_ls.machine.registers import RegisterSet
from amdgpu_ls.memo import analysis
from amdgpu_ls.text.span import Span

MachineBlock = Block[MachineInstr]


@dataclass(eq=False, repr=False, kw_only=True)
class MachineFunction(Function[MachineInstr]):
    """Its reader sets the fields."""

    target: Target
    declared_classes: dict[str, str] = field(default_factory=dict)
    """Of the virtual registers that are declared apart from the code."""
    is_entry_function: bool | None = None
    """None if it does not say."""
    is_from_llc: bool = False
    """llc made it, so it leaves out nothing that people do, such as `dead` and `killed`."""
    is_from_global_isel: bool = False
    opaque_blocks: frozenset[MachineBlock] = frozenset()
    """Those with a line that did not parse, and that may change masks, exec, waits or branches."""
    names_all_operands: bool = True
    """False in assembly, where a call or a return does not list the registers that it passes."""
    with_asm_comments: "Callable[[], MachineFunction] | None" = None
    """Where its source has inline assembly as mere comments, gives it with an INLINEASM for each."""
    kernel: Kernel | None = None
    """Only assembly has a descriptor."""

    @cached_property
    def info(self) -> FunctionInfo:
        """Read when it is first asked for, as no keystroke needs it."""
        return FunctionInfo()

    @cached_property
    def live_ins(self) -> dict[MachineBlock, list[RegisterSet]] | None:
        """What the blocks list. None unless the function promises that the lists are whole."""
        return None

    @cached_property
    def ir_blocks(self) -> dict[MachineBlock, str]:
        """The name or number of the IR block that a block comes from, where it says."""
        return {}

    @cached_property
    def blocks_by_name(self) -> dict[str, MachineBlock]:
        return {block.name: block for block in reversed(self.blocks)}

    @cached_property
    def opcodes(self) -> frozenset[str]:
        """The names that occur, so that an analysis with nothing to do can leave at once."""
        return frozenset(chain.from_iterable(map(opcodes_in, self.blocks)))

    @cached_property
    def operands(self) -> list[Operand]:
        """Each spelling once, in the order of their last occurrences. Most operands repeat."""
        return [*_each_once(map(operands_in, self.blocks))]

    @cached_property
    def register_classes(self) -> dict[str, str]:
        """The class or bank of each virtual register that has one. `_` is a generic one's."""
        return self.declared_classes | {
            each.name: each.class_name for each in self.operands if each.class_name
        }

    @cached_property
    def register_types(self) -> dict[str, str]:
        """Of generic registers: `s32`, `p1`, `<2 x s16>`."""
        return {each.name: each.type for each in self.operands if each.type and each.is_virtual}

    @cached_property
    def virtual_registers(self) -> frozenset[str]:
        """Those that instructions name."""
        return frozenset([operand.name for operand in self.operands if operand.is_virtual])

    @cached_property
    def wave_size(self) -> int:
        """With no processor known, the one that the function is written for."""
        if self.target.wave_size:
            return self.target.wave_size
        names = {operand.name for operand in self.operands if not operand.is_implicit}
        return 32 if names & {"$exec_lo", "$vcc_lo"} and not names & {"$exec", "$vcc", "$vcc_hi"} else 64

    def line_span(self, line: int) -> Span:
        return Span.on_line(line, 0, len(self.lines[line]))

    def header_end(self, block: MachineBlock) -> Span:
        """The last line above the block's instructions."""
        return self.line_span(block.span.end_line)

    def fresh_register(self, stem: str, taken: set[str]) -> str:
        """A virtual register's name that is in no use yet. It is added to `taken`."""
        name, count = f"%{stem}", 1
        while name in taken or name in self.virtual_registers:
            count += 1
            name = f"%{stem}{count}"
        taken.add(name)
        return name


@analysis
def opcodes_in(block: MachineBlock) -> tuple[str, ...]:
    return tuple({instruction.name for instruction in block.instructions})


@analysis
def operands_in(block: MachineBlock) -> tuple[Operand, ...]:
    """As `MachineFunction.operands`."""
    return _each_once([instruction.operands for instruction in block.instructions])


def _each_once(groups: Iterable[tuple[Operand, ...]]) -> tuple[Operand, ...]:
    return tuple(dict.fromkeys(reversed([*chain.from_iterable(groups)])))[::-1]


def first_terminator(block: MachineBlock) -> MachineInstr | None:
    """Or the head of its bundle, which LLVM takes as one instruction."""
    return next((each.bundle or each for each in block.instructions if each.opcode.is_terminator), None)


def branch_targets(instruction: MachineInstr) -> list[str]:
    blocks = [operand.name for operand in instruction.explicit if operand.kind is OperandKind.BLOCK]
    return [] if instruction.is_phi else blocks


def falls_through(block: MachineBlock) -> bool:
    for instruction in reversed(block.instructions):
        if instruction.opcode.is_barrier:
            return False
        if not instruction.is_debug and instruction.bundle is None:
            break
    return True
