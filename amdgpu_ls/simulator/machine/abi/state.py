"""Waves that run a function of a file, and so can call others and name its symbols."""

from amdgpu_ls.isa.semantics.bits import Bits
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.simulator.launch import Launch
from amdgpu_ls.simulator.machine.abi.interface import Interface
from amdgpu_ls.simulator.machine.abi.symbols import Linker
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.run import UnsupportedError, Watcher


class LinkedWaves(Waves):
    def __init__(
        self,
        program: Program,
        source: Program,
        interface: Interface,
        launch: Launch,
        *,
        is_source: bool,
        watcher: Watcher | None,
    ) -> None:
        super().__init__(launch, is_source=is_source, watcher=watcher)
        self.source, self.interface = source, interface
        self.linker = Linker(program, source)
        self.registers_on_entry: dict[str, Bits] = {}

    def symbol(self, operand: Operand, count: int) -> list[Bits]:
        return self.linker.words_of(self, operand, count)


def linked(waves: Waves) -> LinkedWaves:
    if not isinstance(waves, LinkedWaves):
        raise UnsupportedError("it names a function or a symbol, and is run apart from its file")
    return waves
