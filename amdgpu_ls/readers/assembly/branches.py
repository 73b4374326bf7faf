"""Where branches lead: to a label, to an address in a listing, or by way of the program counter."""

import re
from bisect import bisect_left, bisect_right

from amdgpu_ls.isa import families
from amdgpu_ls.readers.assembly.body import Body, ends_flow
from amdgpu_ls.syntax.asm.expressions import NAME, signed
from amdgpu_ls.syntax.asm.instruction import AsmInstruction
from amdgpu_ls.syntax.asm.listing import branch_address
from amdgpu_ls.syntax.asm.values import Symbol, Value

_LONG_BRANCH_LINES = 10
_FIRST_NAME = re.compile(rf"\W*?({NAME})")


def destinations_in(body: Body) -> dict[int, int | None]:
    """For the position of each branch, the position that it leads to. None if that is not in the function."""
    places, found = _Places(body), dict[int, int | None]()
    for position, (_, _, _, reading) in enumerate(body.code):
        if type(reading) is not AsmInstruction or not reading.opcode.is_branch:
            continue
        if not reading.opcode.is_indirect_branch:
            found[position] = places.named(position, reading.operand("simm16"))
        elif (far := places.computed(position)) is not None:
            found[position] = far
    return found


class _Places:
    def __init__(self, body: Body) -> None:
        self._code = body.code
        listed = enumerate(body.code if body.addresses else ())
        self._addresses = {n: at for n, each in listed if (at := body.addresses[each.line]) is not None}
        self._in_order = sorted((address, position) for position, address in self._addresses.items())
        self._labels: dict[str, list[int]] = {}
        for label in body.labels:
            self._labels.setdefault(label.name, []).append(label.position)

    def named(self, position: int, value: Value) -> int | None:
        if isinstance(value, int) and position in self._addresses:
            return self._at(branch_address(self._addresses[position], value))
        if value == 0:
            return position + 1
        if not isinstance(value, Symbol) or value.offset:
            return None
        if value.name[:-1].isdigit() and value.name not in self._labels:
            places = self._labels.get(value.name[:-1], [])
            after = bisect_right(places, position)
            nearest = places[after : after + 1] if value.name[-1] == "f" else places[:after][-1:]
        else:
            nearest = self._labels.get(value.name, [])
        return nearest[0] if nearest else None

    def computed(self, jump: int) -> int | None:
        """A long branch adds the distance of a label to the program counter, just above the jump."""
        offsets: list[int] = []
        for position in range(jump, max(jump - _LONG_BRANCH_LINES, -1), -1):
            reading = self._code[position].reading
            if position != jump and ends_flow(reading):
                break
            if not isinstance(reading, AsmInstruction) or (position != jump and reading.opcode.is_branch):
                continue
            if reading.opcode.name in families.GET_PC and len(offsets) == 1 and position in self._addresses:
                return self._at(self._addresses[position] + 4 + signed(offsets[0], 32), is_exact=True)
            for value in reading.operands:
                if isinstance(value, Symbol) and not value.relocation:
                    name = _FIRST_NAME.match(value.text)
                    if name and name[1] in self._labels:
                        return self._labels[name[1]][0]
                elif isinstance(value, int) and reading.opcode.name == "S_ADD_U32":
                    offsets.append(value)
        return None

    def _at(self, address: int, *, is_exact: bool = False) -> int | None:
        """People edit listings: a line that is gone leaves its place to the next, and new ones go with it."""
        index = bisect_left(self._in_order, (address, 0))
        if index == len(self._in_order):
            return None
        found, position = self._in_order[index]
        if found != address and (is_exact or not index):
            return None
        while position and position - 1 not in self._addresses:
            position -= 1
        return position
