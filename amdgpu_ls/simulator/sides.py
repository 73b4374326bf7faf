"""One function before and after a change, each as IR or as machine code."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from amdgpu_ls.isa.address_spaces import BUFFER_FAT_POINTER
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.simulator.errors import UnsupportedError
from amdgpu_ls.simulator.ir.execution import run_ir
from amdgpu_ls.simulator.launch import Launch
from amdgpu_ls.simulator.machine.abi.interface import input_registers, signature_of
from amdgpu_ls.simulator.machine.abi.running import run_machine
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.run import KEPT_AT_END, Run, Watcher
from amdgpu_ls.simulator.signature import Signature
from amdgpu_ls.simulator.values import repacked

_BLURS_POISON = re.compile(
    r"\b(?:freeze|undef|alloca|asm|addrspace\([35]\))|@(?!llvm\.)|@llvm\.amdgcn\.(?!work)|\bcall\b[^@\n]*$",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Sides:
    """To run a function alone, give it as both."""

    before: Program
    after: Program

    @property
    def programs(self) -> tuple[Program, Program]:
        return self.before, self.after

    @cached_property
    def declarer(self) -> Program:
        """The side that says what both take and give."""
        return self.after if self.after.is_ir and not self.before.is_ir else self.before

    @cached_property
    def signature(self) -> Signature | None:
        return signature_of(self.declarer)

    @cached_property
    def input_registers(self) -> list[str]:
        return [] if self.signature else input_registers(self.declarer)

    @cached_property
    def wave_size(self) -> int:
        functions = [each.context.function for each in self.programs]
        sizes = {each.wave_size for each in functions if isinstance(each, MachineFunction)}
        if len(sizes) > 1:
            raise UnsupportedError("one side is for wave32 and the other for wave64")
        return sizes.pop() if sizes else self.before.context.target.wave_size or 64

    @cached_property
    def hidden_events(self) -> tuple[str, ...]:
        """The kinds that one side cannot show."""
        functions = (each.context.function for each in self.programs)
        is_mir = all(isinstance(each, MachineFunction) and each.names_all_operands for each in functions)
        return () if is_mir else (KEPT_AT_END,)

    @cached_property
    def counts_poison(self) -> bool:
        """Whether a result that the second side marks undefined surely is. Most marks may say too much."""
        return self.after.is_ir and not _BLURS_POISON.search("\n".join(self.after.context.function.lines[1:]))

    def run_before(self, launch: Launch, watcher: Watcher | None = None) -> Run:
        return self._run(self.before, launch, watcher, is_source=True)

    def run_after(self, launch: Launch, watcher: Watcher | None = None) -> Run:
        return self._run(self.after, launch, watcher, is_source=False)

    def _run(self, program: Program, launch: Launch, watcher: Watcher | None, *, is_source: bool) -> Run:
        if program.is_ir:
            launch = launch if program is self.declarer else self._for_later_ir(launch)
            return run_ir(program, launch, is_source=is_source, watcher=watcher)
        source = None if program is self.declarer else self.declarer
        compiled = self.after if is_source else None
        return run_machine(
            program, launch, source=source, compiled=compiled, is_source=is_source, watcher=watcher
        )

    def _for_later_ir(self, launch: Launch) -> Launch:
        """Lowering splits each buffer fat pointer into a resource and an offset."""
        assert self.signature
        later = self.after.signature.parameters if self.after.signature else ()
        if len(later) != len(self.signature.parameters):
            raise UnsupportedError("the two sides take different arguments")
        arguments = []
        for old, new, value in zip(self.signature.parameters, later, launch.arguments, strict=True):
            if old.type.widths == new.type.widths:
                arguments.append(value)
            elif (
                old.type.scalar.address_space == BUFFER_FAT_POINTER and sum(new.type.widths) == old.type.bits
            ):
                offsets, resources = zip(
                    *(repacked([each], (160,), (32, 128)) for each in value), strict=True
                )
                arguments.append([*resources, *offsets])
            else:
                raise UnsupportedError(f"`%{old.name}` has another type on the second side")
        return replace(launch, arguments=arguments)
