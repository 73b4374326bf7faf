"""Finds the LDS accesses that leave their variable, or in machine code the kernel's allocation."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from amdgpu_ls.blocks import Instruction
from amdgpu_ls.isa.address_spaces import LDS
from amdgpu_ls.isa.semantics.bits import NO_LANES, Array, Flags
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.model.ir.function import IrFunction
from amdgpu_ls.model.ir.instruction import IrInstruction, Operand, ValueKind
from amdgpu_ls.model.ir.mentions import name_from
from amdgpu_ls.simulator.memory.addresses import OWN_BYTES
from amdgpu_ls.simulator.memory.log import Access
from amdgpu_ls.simulator.memory.variables import FIRST_ALLOCATED, MARGIN, Variable
from amdgpu_ls.simulator.workgroup.trace import Event, Trace
from amdgpu_ls.syntax.ir.lexer import NAME

_GLOBAL = re.compile(f"@({NAME})")
_DYNAMIC = re.compile(r"addrspace\(3\)\s+global\s+\[0\s*x")
_KEEPS_OBJECT = ("getelementptr", "addrspacecast", "bitcast", "freeze")


class Overrun(NamedTuple):
    trial: int
    event: Event
    wave: int
    lane: int
    variable: Variable
    """With no name for a kernel's whole allocation."""
    offset: int
    """Of the lane's access."""
    has_grown: bool = False
    """An earlier trip of a loop went less far."""

    @property
    def key(self) -> object:
        return self.event.access.at


class Bounds:
    def __init__(self, trace: Trace) -> None:
        self._trace, function = trace, trace.program.context.function
        self._variables = [each for each in trace.run.memory.variables.by_key.values() if each.space == LDS]
        self._roots: dict[Instruction | None, Variable | None] = {}
        self._has_more: bool | None = False
        self._allocation = None
        # Early generic MIR still names its variables.
        if isinstance(function, MachineFunction) and all(
            each.start < FIRST_ALLOCATED for each in self._variables
        ):
            static, dynamic = function.info.lds_bytes or 0, trace.run.launch.dynamic_lds
            self._allocation = Variable("", LDS, 0, static + (dynamic or 0)) if static or dynamic else None
            self._has_more = dynamic is None and _has_dynamic_lds(trace, function)
        self.taken_for_dynamic: Instruction | None = None
        """An access beyond the static LDS, where the file does not say whether there is more."""
        self.outside: dict[int, Flags] = {}
        """By the number of the event."""
        for number, event in enumerate(trace.events):
            if event.access.space == LDS and (lanes := self._outside(event)).any():
                self.outside[number] = lanes

    def overruns(self) -> Iterator[Overrun]:
        """For each instruction and trial, the lane that goes furthest."""
        found: dict[tuple[object, int], Overrun] = {}
        trials = self._trace.run.launch.trial
        for number, lanes in self.outside.items():
            event = self._trace.events[number]
            address = np.broadcast_to(event.access.address, lanes.shape)
            for trial in np.unique(trials[lanes.any(axis=1)]).tolist():
                waves, columns = np.nonzero(lanes & (trials == trial)[:, None])
                variable = self.variable_of(event.access, int(address[waves[0], columns[0]]))
                assert variable
                offsets = _offsets(address[waves, columns], variable)
                row = int(np.abs(2 * offsets - variable.size).argmax())
                new = Overrun(trial, event, int(waves[row]), int(columns[row]), variable, int(offsets[row]))
                old = found.setdefault((new.key, trial), new)
                if abs(2 * new.offset - variable.size) > abs(2 * old.offset - old.variable.size):
                    found[new.key, trial] = new._replace(has_grown=True)
        return iter(found.values())

    def variable_of(self, access: Access, address: int) -> Variable | None:
        near = (each for each in self._variables if -MARGIN <= address - each.start <= each.size + MARGIN)
        by_distance = sorted(near, key=lambda each: not 0 <= address - each.start < each.size)
        return self._root(access.at) or next(iter(by_distance), None)

    def _outside(self, event: Event) -> Flags:
        access = event.access
        lanes = access.lanes if access.is_unknown is None else access.lanes & ~access.is_unknown
        # llc may widen a load past the end.
        size = access.size if self._trace.program.is_ir or access.written else 1
        if not (root := self._root(access.at)):
            beside = self._trace.run.memory.variables.outside(LDS, access.address, size)
            return NO_LANES if beside is None else lanes & beside
        if root.start + root.size >= OWN_BYTES:
            return NO_LANES
        offsets = _offsets(access.address, root)
        outside = (offsets < 0) | (offsets + size > root.size)
        if root is self._allocation:
            outside &= offsets < OWN_BYTES  # and not by an argument's pointer
            if self._has_more is not False and not (lanes & ~outside).any():
                if self._has_more is None and lanes.any():
                    self.taken_for_dynamic = self.taken_for_dynamic or self._trace.site(event.step)
                return NO_LANES
        return lanes & outside

    def _root(self, at: Instruction | None) -> Variable | None:
        """The variable that its pointer is made from, where the text shows that."""
        if not isinstance(at, IrInstruction):
            return self._allocation
        if at not in self._roots:
            function = self._trace.holders[at].context.function
            assert isinstance(function, IrFunction)
            names = _globals_under(function, at.pointer) if at.pointer else set()
            named = (each for each in self._variables if names == {each.name[1:]})
            self._roots[at] = next(named, None)
        return self._roots[at]


def _offsets(address: Array, variable: Variable) -> Array:
    return (address - np.uint64(variable.start)).astype(np.int32).astype(np.int64)


def _globals_under(function: IrFunction, pointer: Operand) -> set[str]:
    """With "" for any other source."""
    names, seen, pending = set(), set(), [pointer]
    while pending:
        operand = pending.pop()
        source = function.definition(operand)
        if operand.kind is not ValueKind.LOCAL:
            names |= {*map(name_from, _GLOBAL.findall(operand.text))} or {""}
        elif not isinstance(source, IrInstruction) or source.opcode not in (*_KEEPS_OBJECT, "phi", "select"):
            names.add("")
        elif source not in seen:
            seen.add(source)
            pending += (
                source.operands[:1]
                if source.opcode in _KEEPS_OBJECT
                else source.operands[source.opcode == "select" :]
            )
    return names


def _has_dynamic_lds(trace: Trace, function: MachineFunction) -> bool | None:
    """None if the file does not say. An access that lies wholly beyond the static LDS is taken to mean it."""
    if function.kernel:
        # Its absence says nothing: GlobalISel never lists it.
        return any(each.kind == "hidden_dynamic_lds_size" for each in function.kernel.arguments or ()) or None
    if not trace.program.signature:
        return None
    image = trace.program.image
    declarations = (image.module.declaration("@" + name) for name in image.global_names)
    return any(each and _DYNAMIC.search(each.text) for each in declarations)
