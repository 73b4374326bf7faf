"""Inputs that can be taken apart by trial, changed and put together again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from amdgpu_ls.isa.semantics.bits import Array, Bits, Flags, in_quads
from amdgpu_ls.simulator.inputs.contents import Contents
from amdgpu_ls.simulator.inputs.slots import Slot
from amdgpu_ls.simulator.launch import Launch


@dataclass(frozen=True)
class Trials:
    frame: Launch
    """All but the arguments, the registers and memory."""
    slots: Sequence[Slot]
    values: Sequence[Array]
    """For each slot, with a row for each wave."""
    contents: Contents
    parameters: Sequence[str] = ()
    """The arguments' names with `%`. One of an empty type has no slot."""
    is_kernel: bool = False
    """Its lanes are on because of the workgroup's size, and cannot be turned off one by one."""

    has_helpers: bool = False
    """The other lanes of a pixel shader's quads have inputs too."""

    @property
    def lanes_with_inputs(self) -> Flags:
        return in_quads(self.frame.lanes) if self.has_helpers else self.frame.lanes

    @cached_property
    def launch(self) -> Launch:
        named: dict[str, list[Bits]] = {name: [] for name in self.parameters}
        for slot, value in zip(self.slots, self.values, strict=True):
            named.setdefault(slot.name, []).append(Bits(value))
        return replace(
            self.frame,
            arguments=[named.pop(name) for name in self.parameters],
            registers={name: word for name, (word,) in named.items()},
            fill=self.contents,
        )

    def with_lanes(self, lanes: Flags) -> "Trials":
        return replace(self, frame=replace(self.frame, lanes=lanes))

    def with_values(self, changed: Mapping[int, Array]) -> "Trials":
        """By the index of the slot."""
        return replace(self, values=[changed.get(*each) for each in enumerate(self.values)])

    def with_slot(self, slot: Slot, values: Array) -> "Trials":
        """A register that is no input yet becomes one."""
        for index, each in enumerate(self.slots):
            if (each.name, each.element) == (slot.name, slot.element):
                return self.with_values({index: values})
        return replace(self, slots=[*self.slots, slot], values=[*self.values, values])

    def with_words(self, given: Mapping[int, Array]) -> "Trials":
        """By their keys, as a `Fill` takes them."""
        return replace(self, contents=replace(self.contents, given={**self.contents.given, **given}))

    def only(self, trial: int) -> "Trials":
        waves = np.flatnonzero(self.frame.trial == trial)
        return self._of_waves(waves, np.zeros(len(waves), np.intp))

    def repeated(self, times: int) -> "Trials":
        """Of one trial."""
        waves = np.arange(len(self.frame.trial))
        return self._of_waves(np.tile(waves, times), np.repeat(np.arange(times), len(waves)))

    def _of_waves(self, waves: Array, trial: Array) -> "Trials":
        def taken(arrays: Sequence[Array]) -> list[Array]:
            return [each[waves % len(each)] for each in arrays]

        old, given = self.frame, self.contents.given
        frame = replace(
            old,
            lanes=old.lanes[waves],
            trial=trial,
            seeds=old.seeds[waves],
            workgroup_size=taken(old.workgroup_size),
            workgroup_id=taken(old.workgroup_id),
            workitem_id=taken(old.workitem_id),
        )
        contents = replace(self.contents, given=dict(zip(given, taken([*given.values()]), strict=True)))
        return replace(self, frame=frame, values=taken(self.values), contents=contents)
