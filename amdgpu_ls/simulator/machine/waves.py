"""The registers of the waves that run machine code, and how operands read and write them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import repeat
from operator import is_

import numpy as np

from amdgpu_ls.isa.address_spaces import LDS, PRIVATE
from amdgpu_ls.isa.semantics.bits import (
    ALL_LANES,
    Array,
    Bits,
    Flags,
    all_ones,
    bit_and,
    blend,
    constant,
    has_all,
    mask_lanes,
    mask_of,
    mask_words,
    shifted,
)
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.operands import Operand, register_operand
from amdgpu_ls.simulator.lanes.widths import NO_WIDTHS, Widths
from amdgpu_ls.simulator.launch import Launch
from amdgpu_ls.simulator.machine.storage import HIGH, LOW, WHOLE, Key, Storage, storage_in
from amdgpu_ls.simulator.memory.addresses import APERTURES, SCRATCH_DESCRIPTOR
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.run import Run, UnsupportedError, Watcher

_ZERO, _HALF = constant(0), constant(0xFFFF)
_EXEC_HALVES = "$exec_lo", "$exec_hi"
_EXEC, _SCC = register_operand("$exec"), register_operand("$scc")
_FIXED = {
    "$private_rsrc_reg": sum(word << 32 * index for index, word in enumerate(SCRATCH_DESCRIPTOR)),
    **{
        f"$src_{name}_{end}{half}": APERTURES[space] << 32 | low
        for name, space in (("shared", LDS), ("private", PRIVATE))
        for end, low in (("base", 0), ("limit", 0xFFFFFFFF))
        for half in ("", "_lo")
    },
}
"""Registers that only stand for a number."""


@dataclass
class Frame:
    """One call of a function."""

    function: MachineFunction
    position: Array
    """For each wave, its next step. Negative outside the call."""
    widths: Widths = NO_WIDTHS
    next: int = 0
    """The step after the one that is running."""
    registers: dict[Key, Bits] = field(default_factory=dict)
    """The words of its virtual registers and spill slots."""
    program: Program | None = None
    depth: int = 0
    """How many calls it is inside."""
    stack_objects: Mapping[str, Bits] = field(default_factory=dict)
    """Their addresses."""

    def __post_init__(self) -> None:
        self.storage = storage_in(self.function)


class Waves(Run):
    """A write changes only the `running` waves, and in a vector register only the lanes in `exec`."""

    frame: Frame
    is_indexing = False
    """Between `S_SET_GPR_IDX_ON` and `S_SET_GPR_IDX_OFF`, which LLVM keeps in one block."""

    def __init__(self, launch: Launch, *, is_source: bool, watcher: Watcher | None = None) -> None:
        super().__init__(launch, is_source=is_source, watcher=watcher)
        self.registers: dict[Key, Bits] = dict(launch.registers.items())
        """The physical ones, by their 32 bits."""
        self.on_entry: Callable[[str], Bits | None] = lambda _: None
        """What a physical register holds that is read before it is written. With None, it is undefined."""
        for name, word in zip(_EXEC_HALVES, (*mask_words(launch.lanes), _ZERO.value), strict=False):
            self.registers.setdefault(name, Bits(word))
        self._exec_words: list[Bits] = []
        self.run_only(self.is_alive)

    def run_only(self, waves: Flags) -> None:
        self.running = waves
        self._wave_mask = None if has_all(waves) else all_ones(waves[:, None])
        self._exec_changed()

    def _exec_changed(self) -> None:
        words = [self.registers[name] for name in _EXEC_HALVES[: self.launch.wave_size // 32]]
        if not self._exec_words or not all(map(is_, words, self._exec_words)):
            self._exec_words, self._exec_lanes = words, _lanes_of(words)
        lanes, running = self._exec_lanes, self.running[:, None]
        if lanes.undefined is not None:
            self.undefined_behaviour(lanes.is_undefined & running, "exec is undefined")
        self.exec: Flags = lanes.value.view(np.bool_) & running
        """The lanes that are on, in the waves that are running."""
        self._lane_mask = None if has_all(self.exec) else all_ones(self.exec)

    def size_of(self, operand: Operand) -> int:
        """A register's words. One of 16 bits has one."""
        storage = self.frame.storage(operand)
        if storage.is_lane_mask:
            return self.launch.wave_size // 32
        if not (bits := storage.bits):
            raise UnsupportedError(f"`{operand.spelling}` has no register class")
        # In wave32, an implicit `$vcc` or `$exec` stands for its low half.
        return len(operand.registers) if operand.physical and operand.is_implicit else -(-bits // 32)

    def is_scalar(self, operand: Operand) -> bool:
        return self.frame.storage(operand).is_scalar

    def read(self, operand: Operand, count: int | None = None) -> list[Bits]:
        """Its words, the lowest first. A register of 16 bits is in the low half. A constant needs `count`."""
        count = count or self.size_of(operand)
        if not operand.registers or operand.name in _FIXED:
            return self._constant(operand, count)
        places = self.frame.storage(operand).words(count)
        if len(places) < count:
            raise UnsupportedError(f"`{operand.spelling}` is too narrow for its place")
        registers, words = self.registers if operand.physical else self.frame.registers, []
        for key, halves in places:
            word = _ZERO if key is None else registers.get(key) or self._first(operand, registers, key)
            if operand.is_undef and not operand.is_def and key is not None:
                word = Bits(word.value, constant(-1).value)
            if halves != WHOLE:
                word = bit_and(word, _HALF) if halves == LOW else shifted(word, -16)
            words.append(word)
        return words

    def write(self, operand: Operand, words: Sequence[Bits], lanes: Flags | None = None) -> None:
        """`lanes` takes the place of exec."""
        storage = self.frame.storage(operand)
        registers = self.registers if operand.physical else self.frame.registers
        masks = self._write_masks(storage, lanes, operand.name)
        for (key, halves), word, mask in zip(storage.words(len(words)), words, masks, strict=False):
            if key is None:
                continue
            if halves != WHOLE:
                word, own = (shifted(each, 16 * (halves == HIGH)) for each in (word, _HALF))
                mask = own.value if mask is None else own.value & mask
            registers[key] = (
                word if mask is None else blend(mask, word, self._stored(operand, registers, key))
            )
        if storage.is_exec:
            self._exec_changed()

    def _write_masks(self, storage: Storage, lanes: Flags | None, name: str) -> Iterable[Array | None]:
        """None for a word that is written whole."""
        if storage.is_lane_mask and (name, 0) in self.frame.registers:
            return mask_words(self.exec)
        if storage.is_scalar or lanes is ALL_LANES:
            return repeat(self._wave_mask)
        return repeat(self._lane_mask if lanes is None else all_ones(lanes & self.running[:, None]))

    def write_incoming(self, phi: Operand, words: Sequence[Bits]) -> None:
        """Into the register that carries a PHI's value along the edge."""
        name, registers = f"{phi.name} incoming", self.frame.registers
        masks = self._write_masks(self.frame.storage(phi), None, name)
        for index, (word, mask) in enumerate(zip(words, masks, strict=False)):
            old = self._stored(phi, registers, (name, index))
            registers[name, index] = word if mask is None else blend(mask, word, old)

    def read_incoming(self, phi: Operand) -> list[Bits]:
        keys = ((f"{phi.name} incoming", index) for index in range(self.size_of(phi)))
        return [self._stored(phi, self.frame.registers, key) for key in keys]

    def read_mask(self, operand: Operand) -> Bits:
        """A lane mask, with 0 or 1 for each lane."""
        return _lanes_of(self.read(operand, self.launch.wave_size // 32))

    def write_mask(self, operand: Operand, flags: Bits) -> None:
        """As a compare does: the lanes that are off get 0."""
        self.write(operand, mask_of(flags, self.exec))

    @property
    def scc(self) -> Bits:
        """0 or 1, in 32 bits."""
        return bit_and(self.read(_SCC, 1)[0], constant(1))

    def set_scc(self, flag: Bits) -> None:
        doubt = None if flag.undefined is None else flag.is_undefined.astype(np.uint32)
        self.write(_SCC, [Bits((flag.value != 0).astype(np.uint32), doubt)])

    def jump(self, waves: Flags, position: int) -> None:
        """Those of them that are running go there, and run no more of their block."""
        leaving = waves & self.running
        self.frame.position = np.where(leaving, position, self.frame.position)
        self.run_only(self.running & ~leaving)

    def words_of(self, names: Collection[str]) -> dict[object, Array]:
        """All that is kept for these registers, also on the edges to their PHIs."""
        return {
            key: word.value
            for key, word in (*self.registers.items(), *self.frame.registers.items())
            if (key if isinstance(key, str) else key[0].removesuffix(" incoming")) in names
        }

    def set_exec(self, lanes: Flags) -> None:
        self.write(_EXEC, [Bits(word) for word in mask_words(np.broadcast_to(lanes, self.exec.shape))])

    def turn_off(self, lanes: Flags) -> None:
        self.set_exec(self.exec & ~lanes)

    @contextmanager
    def lanes_on(self, lanes: Flags) -> Iterator[None]:
        usual = {name: self.registers[name] for name in _EXEC_HALVES}
        self.set_exec(lanes)
        yield
        self.registers.update(usual)
        self._exec_changed()

    def end(self, waves: Flags) -> None:
        """Those of them that are running."""
        self.is_alive = self.is_alive & ~(waves & self.running)
        self.run_only(self.running & ~waves)

    def _constant(self, operand: Operand, count: int) -> list[Bits]:
        if (value := _FIXED.get(operand.name) if operand.name else operand.value) is None:
            return self.symbol(operand, count)
        return [constant(value >> 32 * index) for index in range(count)]

    def symbol(self, operand: Operand, count: int) -> list[Bits]:
        """The words of a frame index or an address. It takes the function's file to know them."""
        raise UnsupportedError(f"the value of `{operand.text}` is not known")

    def _stored(self, operand: Operand, registers: dict[Key, Bits], key: Key) -> Bits:
        return registers.get(key) or self._first(operand, registers, key)

    def _first(self, operand: Operand, registers: dict[Key, Bits], key: Key) -> Bits:
        """What a word holds before it is written."""
        given = self.on_entry(key) if isinstance(key, str) else None
        word = registers[key] = given or self.junk(str(key), is_scalar=self.is_scalar(operand))
        return word


def _lanes_of(mask: Sequence[Bits]) -> Bits:
    if any(word.value.shape[1] > 1 for word in mask):
        raise UnsupportedError("a vector register is used as a lane mask")
    value = mask_lanes([word.value for word in mask]).view(np.uint8)
    if all(word.undefined is None for word in mask):
        return Bits(value)
    return Bits(value, mask_lanes([word.undefined_bits for word in mask]).view(np.uint8))
