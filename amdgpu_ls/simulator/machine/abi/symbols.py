"""What a linker would put in the place of a symbol."""

from collections.abc import Iterable

import numpy as np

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
        if name in self._addresses:
            return self._addresses[name]
        signature, own = self.source.signature, self._name_in_ir(name)
        if (
            name.startswith("llvm.amdgcn.")
            and name.endswith(".table")
            and not (signature and signature.is_kernel)
        ):
            raise UnsupportedError("where its LDS variables are depends on the kernel that calls it")
        address = self._addresses[name] = symbol_address(own)
        sides = (self._program, self.source)
        if owner := next((each for each in sides if each.image.module.defines("@" + own)), None):
            (value,) = evaluate(waves, owner, Constant(pointer(0), "global", name=own))
            self._addresses[name] = int(value.value[0, 0])
        elif data := self._program.image.module.data(name):
            self._preset(waves, address, data)
        elif self.source.is_ir and not self._program.image.program(name):
            raise UnsupportedError(f"what `{name}` stands for is not known")
        return self._addresses[name]

    def _name_in_ir(self, name: str) -> str:
        """A private global gets a prefix. Those with no name are numbered as they are met."""
        module = self.source.image.module
        if module.defines("@" + name):
            return name
        name = name.removeprefix(".L")
        if name.startswith("__unnamed_"):
            unnamed = [each for each in self.source.image.global_names if each.isdigit()]
            return unnamed[0] if len(unnamed) == 1 else name
        return name

    def _preset(self, waves: Waves, address: int, data: Iterable[tuple[int, int, str]]) -> None:
        contents = b"".join(
            ((number + (self.address_of(waves, symbol) if symbol else 0)) & (1 << 8 * size) - 1).to_bytes(
                size, "little"
            )
            for size, number, symbol in data
        )
        waves.memory.preset(address, Bits(np.frombuffer(contents + bytes(-len(contents) % 4), "<u4")[None]))

    def function_at(self, address: int) -> str | None:
        names = (*map(self._name_in_ir, self._addresses), *self.source.image.global_names)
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


def adds_number_to_pc(get_pc: MachineInstr) -> bool:
    """What lies there is not known, as instructions have no addresses here."""
    below = get_pc.block.instructions[get_pc.index + 1 : get_pc.index + _LONGEST_SEQUENCE]
    low = get_pc.explicit[0].registers[0]
    first = next((each for each in below if any(low in operand.registers for operand in each.operands)), None)
    sources = first.explicit[1:] if first and first.name == "S_ADD_U32" else ()
    return any(low in each.registers for each in sources) and any(each.value is not None for each in sources)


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
