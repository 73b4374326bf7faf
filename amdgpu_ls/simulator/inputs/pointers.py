"""Valid pointers and buffer descriptors: apart or aliasing, shared by the lanes or each lane's own."""

import numpy as np

from amdgpu_ls.isa.address_spaces import BUFFER_FAT_POINTER, BUFFER_RESOURCE, FLAT, GLOBAL, LDS, PRIVATE
from amdgpu_ls.isa.semantics.bits import Array, Bits
from amdgpu_ls.simulator.inputs.hints import Hints
from amdgpu_ls.simulator.inputs.numbers import Style
from amdgpu_ls.simulator.inputs.slots import Slot
from amdgpu_ls.simulator.launch import Launch
from amdgpu_ls.simulator.memory.addresses import APERTURES, generated_pointer, null_pointer
from amdgpu_ls.simulator.memory.buffers import descriptor
from amdgpu_ls.simulator.noise import noise
from amdgpu_ls.simulator.values import cut, repacked

_BETWEEN_LANES = np.uint64(0x1000)
_PROMISES_AN_OBJECT = frozenset({"nonnull", "dereferenceable", "byval", "byref", "sret", "noalias"})
_IS_APART = frozenset({"noalias", "byval", "byref", "sret"})
_RECORDS = np.array([0xFFFFFFFF, 0x7FFFFFFF, 0xFFFFFFFF, 1 << 20, 0xFFFFFFFF, 4096, 64, 18], np.uint32)


class Pointers:
    def __init__(self, launch: Launch, styles: Array, hints: Hints, is_kernel: bool) -> None:
        self._launch, self._styles, self._hints, self._is_kernel = launch, styles, hints, is_kernel
        self._is_plain = styles <= Style.SIZES
        self._aliases = (launch.trial[:, None] % 5 == 2) & (not hints.rules_out_aliasing)
        self._first_shared: int | None = None

    def pointer(self, slot: Slot, number: int) -> Array:
        """`number` tells it from the others."""
        space, bits = slot.type.address_space, slot.type.bits
        if bits <= 64:
            return cut(self._address(slot, number, space), bits)
        offsets = [] if space == BUFFER_RESOURCE else [0] if space == BUFFER_FAT_POINTER else [0, 0]
        words = [*(np.full((1, 1), each, np.uint32) for each in offsets), *self.descriptor(slot, number)]
        return repacked([Bits(word) for word in words], (32,) * len(words), (bits,))[0].value

    def descriptor(self, slot: Slot, number: int) -> list[Array]:
        """One that differs between lanes takes two values, as each costs a turn of a waterfall loop."""
        chance = noise(self._launch.seeds, number, "descriptor")
        base = generated_pointer(GLOBAL, self._bits(slot, number))
        if not slot.is_uniform:
            base = base + (self._launch.lane % 3 == 1) * (chance >> 8 & 1) * np.uint64(1 << 24)
        records = np.where(self._is_plain, _RECORDS[0], _RECORDS[chance >> 61])
        return descriptor(base, records, np.array([0, 16, 4, 64], np.uint32)[chance & 3])

    def _bits(self, slot: Slot, number: int) -> Array:
        """Those that an address is made from."""

        def of(number: int) -> Array:
            plain = np.uint64((number + 1) << 32 | (number + 1) % 64 << 22)
            return np.where(self._is_plain, plain, noise(self._launch.seeds, number, "pointer"))

        if not _IS_APART.isdisjoint(slot.attributes):
            return of(number)
        if self._first_shared is None:
            self._first_shared = number
            return of(number)
        return np.where(self._aliases, of(self._first_shared), of(number))

    def _address(self, slot: Slot, number: int, space: int) -> Array:
        launch, is_edge = self._launch, self._styles == Style.EDGES
        chance, bits = noise(launch.seeds, number, "address"), self._bits(slot, number)
        # An offset from here carries into the high word.
        address = generated_pointer(space, bits | is_edge * (bits >> 2 & 1) * np.uint64(0xFFFFFF00))
        if (alignment := slot.attributes.get("align", "")).isdecimal() and len(alignment) < 8:
            address = address + -address % max(int(alignment), 1)
        if not slot.is_uniform:
            is_own = (chance & 7 != 0) | self._aliases | self._is_plain
            address = address + is_own * _BETWEEN_LANES * (
                launch.wave_in_trial * launch.wave_size + launch.lane
            )
        if not _PROMISES_AN_OBJECT.isdisjoint(slot.attributes):
            return address
        each = chance >> 8 if slot.is_uniform else noise(chance, launch.lane)
        if space == FLAT and not self._is_kernel:
            for index, aperture in enumerate((LDS, PRIVATE)):
                inside = generated_pointer(aperture, bits) + (address & 0xFFFFF) | np.uint64(
                    APERTURES[aperture] << 32
                )
                address = np.where((self._styles == Style.MIXED) & (each & 3 == index), inside, address)
        if self._hints.tests_pointers:
            address = np.where(is_edge & (each & 3 == 0), np.uint64(null_pointer(space)), address)
        return address
