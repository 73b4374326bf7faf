"""What a linker would put in the place of a symbol."""

from amdgpu_ls.isa import families
from amdgpu_ls.isa.semantics.bits import Bits, constant
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand, OperandKind
from amdgpu_ls.simulator.constants import Constant
from amdgpu_ls.simulator.ir.evaluation import evaluate
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.memory.addresses import SCRATCH_DESCRIPTOR, symbol_address
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.run import UnsupportedError
from amdgpu_ls.simulator.types import pointer
from amdgpu_ls.syntax.names import unquoted

PROGRAM_COUNTER = 0x7F00_C0DE_0000
"""What `S_GETPC_B64` gives, wherever it is. Offsets from it allow for that."""
_LONGEST_SEQUENCE = 8
_SCRATCH_RSRC = {f"SCRATCH_RSRC_DWORD{index}": word for index, word in enumerate(SCRATCH_DESCRIPTOR)}


class Linker:
    def __init__(self, program: Program, source: Program) -> None:
        self._program, self.source = program, source
        self._addresses: dict[str, int] = {}
        self._entries: set[str] = set()

    def address_of(self, waves: Waves, name: str) -> int:
        """Assembly declares nothing, so what it names is looked up in the source too."""
        if name not in self._addresses:
            sides = (self._program, self.source)
            owner = next((each for each in sides if each.image.module.defines("@" + name)), self._program)
            (address,) = evaluate(waves, owner, Constant(pointer(0), "global", name=name))
            self._addresses[name] = int(address.value[0, 0])
        return self._addresses[name]

    def function_at(self, address: int) -> str | None:
        names = (
            *self._addresses,
            *(symbol[1:] for symbol in self.source.image.module.symbols() if symbol[0] == "@"),
        )
        return next((name for name in names if symbol_address(name) == address), None)

    def target_of(self, waves: Waves, operand: Operand) -> int:
        """The symbol's address, or that of its entry in the GOT, with the operand's offset."""
        name = unquoted(operand.name.removeprefix("@"))
        if name in _SCRATCH_RSRC:
            return _SCRATCH_RSRC[name]
        if operand.kind not in (OperandKind.GLOBAL, OperandKind.STRING):
            raise UnsupportedError(f"the value of `{operand.text}` is not known")
        address = self.address_of(waves, name)
        if "got" not in operand.target_flag:
            return address + operand.offset
        entry = symbol_address(f"{name} in the GOT")
        if name not in self._entries:
            self._entries.add(name)
            waves.memory.preset(entry, [constant(address), constant(address >> 32)])
        return entry + operand.offset

    def words_of(self, waves: Waves, operand: Operand, count: int) -> list[Bits]:
        if operand.kind is OperandKind.STACK:
            if (address := waves.frame.stack_objects.get(operand.name)) is None:
                raise UnsupportedError(f"there is no stack object `{operand.name}`")
            return [address, *[constant(0)] * (count - 1)]
        value, flag = self.target_of(waves, operand), operand.target_flag
        if "rel" in flag or (not flag and operand.kind is OperandKind.GLOBAL and _follows_pc(waves)):
            value -= PROGRAM_COUNTER + _bytes_from_pc(waves)
        value >>= 32 * flag.endswith("-hi")
        return [constant(value >> 32 * index) for index in range(count)]


def _follows_pc(waves: Waves) -> bool:
    at = waves.at
    return isinstance(at, MachineInstr) and at.name in families.CARRY_WRITER and _since_pc(at) is not None


def _since_pc(at: MachineInstr) -> list[MachineInstr] | None:
    above = at.block.instructions[max(at.index - _LONGEST_SEQUENCE, 0) : at.index]
    starts = [index for index, each in enumerate(above) if each.name in families.GET_PC]
    return above[starts[-1] + 1 :] if starts else None


def _bytes_from_pc(waves: Waves) -> int:
    """To this instruction's literal, from which the linker counts. Those between are scalar."""
    if not isinstance(waves.at, MachineInstr) or (between := _since_pc(waves.at)) is None:
        raise UnsupportedError("an offset from the program counter is far from its `S_GETPC_B64`")
    code = [each for each in between if not each.is_annotation and not each.opcode.is_meta]
    literals = sum(any(operand.kind is OperandKind.GLOBAL for operand in each.explicit) for each in code)
    return 4 * (len(code) + literals + 1)
