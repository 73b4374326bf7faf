"""What the runtime gives a kernel: its kernarg segment, the dispatch packet, the queue and its ids."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from amdgpu_ls.isa.address_spaces import LDS, PRIVATE
from amdgpu_ls.isa.semantics.bits import Array, Bits, constant
from amdgpu_ls.machine.function_info import AXES
from amdgpu_ls.simulator.conventions import CALLABLE
from amdgpu_ls.simulator.launch import Launch
from amdgpu_ls.simulator.layout import in_memory
from amdgpu_ls.simulator.memory.addresses import APERTURES, SCRATCH_DESCRIPTOR, symbol_address
from amdgpu_ls.simulator.noise import noise
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.run import Run, UnsupportedError
from amdgpu_ls.simulator.signature import Parameter, Signature
from amdgpu_ls.simulator.types import Type, aligned
from amdgpu_ls.simulator.values import Value, fitted, literal, repacked

KERNARG, _PACKET, _QUEUE, _IMPLICIT_BUFFER = (
    symbol_address(f"the {name}") for name in ("kernarg segment", "packet", "queue", "implicit buffer")
)
HIDDEN = "amdgpu-hidden-argument"
STATED_OFFSET = "kernarg offset"
"""The attribute of a parameter that is made from a kernel's metadata."""
_GRID_BYTES = 36
"""With no OS, the grid's sizes come before the arguments."""
_MOST_KERNARG_BYTES = 1 << 22
_PADDING = 0xA5C3_96E1_A5C3_96E1

_Field = tuple[int, int, Bits]
"""An offset in bytes, a width in bits, and the value."""


class KernargLayout(NamedTuple):
    offsets: list[int]
    """For each parameter."""
    start: int
    implicit: int
    """Where the hidden arguments start."""


def os_of(program: Program) -> str:
    """`amdhsa`, `amdpal`, `mesa3d`, or "" for any other."""
    triple = program.context.configuration.triple or program.image.module.triple
    return next((name for name in ("amdhsa", "amdpal", "mesa3d") if name in triple), "")


def is_wanted(name: str, attributes: Mapping[str, str]) -> bool:
    """Whether a function does not disclaim a special input."""
    return f"amdgpu-no-{name.replace('_', '-')}" not in attributes


def kernarg_layout(program: Program, signature: Signature | None) -> KernargLayout:
    system, end, offsets = os_of(program), 0, []
    parameters = signature.parameters if signature and signature.is_kernel else ()
    start = 0 if system else _GRID_BYTES
    explicit_end = None
    for parameter in parameters:
        attributes, type_ = parameter.attributes, memory_type(program, parameter)
        if HIDDEN in attributes and explicit_end is None:
            explicit_end = end = aligned(end, 8 if system == "amdhsa" else 4)
        alignment = int(attributes.get("align") or 0) if "byref" in attributes else 0
        end = int(attributes.get(STATED_OFFSET) or aligned(end, alignment or type_.alignment))
        offsets.append(start + end)
        end += type_.size
    if end > _MOST_KERNARG_BYTES:
        raise UnsupportedError(f"its arguments take {end:,} bytes, and the most is {_MOST_KERNARG_BYTES:,}")
    end = end if explicit_end is None else explicit_end
    return KernargLayout(offsets, start, start + aligned(end, 8 if system == "amdhsa" else 4))


def memory_type(program: Program, parameter: Parameter) -> Type:
    """What a `byref` or `byval` pointer stands for, and otherwise the parameter's own type."""
    held = parameter.attributes.get("byref") or parameter.attributes.get("byval")
    return program.image.type(held) if held else parameter.type


class Dispatch:
    """A structure is put in memory when its address is first asked for."""

    def __init__(self, run: Run, program: Program, signature: Signature | None) -> None:
        self._run, self._program, self._signature = run, program, signature
        self.layout = kernarg_layout(program, signature)
        self._placed: set[str] = set()

    def is_given(self, name: str, function: Program) -> bool:
        """Whether IR may ask for a special input in a function that the dispatch has reached."""
        signature, system = function.signature, os_of(function)
        if signature and signature.is_kernel and name in ("workitem_id_x", "workgroup_id_x"):
            return True
        if signature is None or not is_wanted(name, signature.attributes):
            return False
        if name == "kernarg_segment_ptr":
            return signature.is_kernel
        if name == "implicit_buffer_ptr":
            return signature.is_shader and system == "mesa3d"
        if name.startswith("workgroup_id") and function.context.target.has("architected-sgprs"):
            return True
        is_compute = signature.is_kernel or signature.calling_convention in CALLABLE
        return is_compute and (name not in ("dispatch_ptr", "queue_ptr") or system in ("amdhsa", "mesa3d"))

    def value_of(self, name: str) -> list[Bits] | None:
        """The words of a special input, by its name in `FunctionInfo.inputs`."""
        launch = self._run.launch
        kind, axis = name[:-2], AXES.find(name[-1])
        if kind in ("workitem_id", "workgroup_id"):
            ids = launch.workitem_id if kind == "workitem_id" else launch.workgroup_id
            return [Bits(ids[axis].astype(np.uint32, copy=False))]
        if name == "lds_kernel_id":
            return self._lds_kernel_id()
        if name == "dispatch_id":
            return [Bits(noise(launch.seeds, name).astype(np.uint32)), constant(0)]
        address = self.address_of(name)
        return None if address is None else [constant(address), constant(address >> 32)]

    def address_of(self, name: str) -> int | None:
        is_compute = self._signature is not None and self._signature.calling_convention == "amdgpu_cs"
        addresses = {
            "kernarg_segment_ptr": KERNARG,
            "implicitarg_ptr": KERNARG + self.layout.implicit,
            "dispatch_ptr": _PACKET,
            "queue_ptr": _QUEUE,
            # Mesa gives a compute shader the start of the scratch descriptor, and others its address.
            "implicit_buffer_ptr": SCRATCH_DESCRIPTOR[1] << 32 if is_compute else _IMPLICIT_BUFFER,
        }
        if name in addresses and name not in self._placed:
            self._placed.add(name)
            self._place(name)
        return addresses.get(name)

    def _lds_kernel_id(self) -> list[Bits] | None:
        """`amdgpu-lower-module-lds` numbers the kernels whose callees look their variables up."""
        number = self._program.image.attached_number(self._program.name, "llvm.amdgcn.lds.kernel.id")
        return None if number is None else [constant(number)]

    def _place(self, name: str) -> None:
        if name == "kernarg_segment_ptr":
            self._place_arguments()
            self.address_of("implicitarg_ptr")
        elif name == "implicitarg_ptr":
            self._preset(KERNARG + self.layout.implicit, self._hidden_arguments())
            self._preset(KERNARG + self.layout.implicit + 192, _numbers(*_HIDDEN_ADDRESSES))
            self.address_of("queue_ptr")
        elif name == "dispatch_ptr":
            sizes = _in_turn(4, 16, self._run.launch.workgroup_size)
            self._preset(_PACKET, [*sizes, (10, 16, literal(0, 16)), *_in_turn(12, 32, self._grid_size())])
        elif name == "implicit_buffer_ptr":
            self._preset(_IMPLICIT_BUFFER, _numbers(*SCRATCH_DESCRIPTOR))
        elif name == "queue_ptr":
            self._preset(_QUEUE + 64, _numbers(APERTURES[LDS], APERTURES[PRIVATE]))

    def _place_arguments(self) -> None:
        """What `byref` points at is left to the launch's fill."""
        launch, signature = self._run.launch, self._signature
        grid = (
            [*self._block_counts(), *self._grid_size(), *launch.workgroup_size] if self.layout.start else []
        )
        fields = _in_turn(0, 32, grid)
        parameters = signature.parameters if signature and signature.is_kernel else ()
        for parameter, offset, value in zip(parameters, self.layout.offsets, launch.arguments, strict=False):
            if "byref" in parameter.attributes:
                self._preset(KERNARG, fields)
                fields = []
            else:
                fields += _fields_of(value, parameter.type, offset)
        self._preset(KERNARG, fields)

    def _hidden_arguments(self) -> list[_Field]:
        """As code object 5 has them. Every workgroup is whole, so the remainders are 0."""
        launch = self._run.launch
        sizes = _in_turn(12, 16, [*launch.workgroup_size, *[np.zeros((1, 1), np.uint32)] * 3])
        return [*_in_turn(0, 32, self._block_counts()), *sizes]

    def _block_counts(self) -> list[Array]:
        return block_counts(self._run.launch)

    def _grid_size(self) -> list[Array]:
        return [*map(np.multiply, self._block_counts(), self._run.launch.workgroup_size)]

    def _preset(self, base: int, fields: Sequence[_Field]) -> None:
        if fields:
            start = fields[0][0] // 4 * 4
            self._run.memory.preset(base + start, _words_of(fields, start))


_HIDDEN_ADDRESSES = APERTURES[PRIVATE], APERTURES[LDS], _QUEUE, _QUEUE >> 32


def block_counts(launch: Launch) -> list[Array]:
    """A workgroup with the id 0 is alone on its axis, as in a kernel of fewer dimensions."""
    return [(ids + 1 + (ids > 0) * (ids & 1)).astype(np.uint32) for ids in launch.workgroup_id]


def _fields_of(value: Value, type_: Type, offset: int) -> list[_Field]:
    widths = [min(8 * (type_.store_size - at), 32) for at in range(0, type_.store_size, 4)]
    words = zip(widths, in_memory(value, type_), strict=True)
    return [(offset + 4 * index, bits, fitted(word, bits)) for index, (bits, word) in enumerate(words)]


def _words_of(fields: Iterable[_Field], start: int) -> list[Bits]:
    """The padding between fields is not zero, so that code which forgets to mask it goes wrong."""
    pieces, widths, end = [], [], start
    for offset, bits, value in [*fields, (-1, 0, literal(0, 8))]:
        gap = -end % 4 if offset < 0 else offset - end
        for size in [4] * (gap // 4) + [gap % 4] * (gap % 4 > 0):
            pieces.append(literal(_PADDING, 8 * size))
            widths.append(8 * size)
        if bits:
            pieces.append(value)
            widths.append(bits)
        end = offset + bits // 8
    return repacked(pieces, widths, [32] * (sum(widths) // 32))


def _in_turn(offset: int, bits: int, values: Iterable[Array]) -> list[_Field]:
    return [(offset + index * bits // 8, bits, fitted(Bits(each), bits)) for index, each in enumerate(values)]


def _numbers(*words: int) -> list[_Field]:
    return [(4 * index, 32, constant(word)) for index, word in enumerate(words)]
