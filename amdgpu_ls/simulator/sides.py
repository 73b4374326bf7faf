"""One function before and after a change, each as IR or as machine code."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from amdgpu_ls.isa.address_spaces import BUFFER_FAT_POINTER
from amdgpu_ls.isa.semantics.bits import Bits
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.model.context import is_assembly, is_hand_written
from amdgpu_ls.simulator.errors import UnsupportedError
from amdgpu_ls.simulator.inputs.notation import register_name
from amdgpu_ls.simulator.ir.execution import run_ir
from amdgpu_ls.simulator.launch import Launch
from amdgpu_ls.simulator.machine.abi.interface import input_registers, machine_function, signature_of
from amdgpu_ls.simulator.machine.abi.results import shared_results
from amdgpu_ls.simulator.machine.abi.running import run_machine
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.run import IMPLICIT_USE, Event, Run, Watcher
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
        """The side that says what both take and give. IR says the most, and assembly the least."""
        if self.before.is_ir or is_assembly(self.after.context):
            return self.before
        if self.after.is_ir:
            return self.after
        says_more = is_assembly(self.before.context) and (
            signature_of(self.after) or not signature_of(self.before)
        )
        return self.after if says_more else self.before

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
        return () if is_mir else (IMPLICIT_USE,)

    @cached_property
    def counts_poison(self) -> bool:
        """Whether a result that the second side marks undefined surely is. Most marks may say too much."""
        return self.after.is_ir and not _BLURS_POISON.search("\n".join(self.after.context.function.lines[1:]))

    @cached_property
    def open_results(self) -> dict[str, int]:
        """Between two compilations with no IR, the bits of each result register that may be leftovers."""
        contexts = [each.context for each in self.programs]
        if self.signature or not all(is_assembly(each) and not is_hand_written(each) for each in contexts):
            return {}
        shared = shared_results(*map(machine_function, self.programs))
        return {name: bits ^ 0xFFFFFFFF for name, bits in shared.items()}

    def spelt(self, name: str) -> str:
        """A register or an argument, as the first side would write it."""
        return register_name(name) if is_assembly(self.before.context) else name

    def run_before(self, launch: Launch, watcher: Watcher | None = None) -> Run:
        run = self._run(self.before, launch, watcher, is_source=True)
        if any(masks := [np.uint32(each) for each in self.open_results.values()]):
            run.events = [_left_open(each, masks) if each.kind == "return" else each for each in run.events]
        return run

    def run_after(self, launch: Launch, watcher: Watcher | None = None) -> Run:
        if self.counts_poison and self.before.is_ir:
            launch = replace(launch, shows_undefined_behaviour=True)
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


def _left_open(event: Event, masks: list[np.uint32]) -> Event:
    pairs = zip(event.values, masks, strict=True)
    return event._replace(values=[Bits(each.value, each.undefined_bits | mask) for each, mask in pairs])
