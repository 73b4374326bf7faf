"""Where a register lives, and how wide it is."""

from functools import cache, partial

from amdgpu_ls.isa.registers import Bank, register_class, subregister
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.low_level_types import low_level_type
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.memo import analysis

_VECTOR_BANKS = (Bank.VGPR, Bank.AGPR)


def bits_of(function: MachineFunction, operand: Operand) -> int:
    """A register's width, or 0 if it is not known."""
    if operand.physical:
        return operand.physical.bits
    if operand.subregister and (index := subregister(operand.subregister)):
        return index.bits
    if found := register_class(function.register_classes.get(operand.name, "")):
        return found.bits
    generic = low_level_type(function.register_types.get(operand.name, ""))
    return generic.bits if generic else 0


def is_sgpr(function: MachineFunction, operand: Operand) -> bool:
    if operand.physical:
        return operand.physical.bank is Bank.SGPR
    found = register_class(function.register_classes.get(operand.name, ""))
    return found is not None and found.banks == {Bank.SGPR}


def is_scalar(function: MachineFunction, operand: Operand) -> bool:
    """Also special registers such as SCC, and generic ones in the scalar bank."""
    if operand.physical:
        return operand.physical.bank in (Bank.SGPR, Bank.SPECIAL)
    name = function.register_classes.get(operand.name, "")
    found = register_class(name)
    return name == "sgpr" or bool(found and found.banks.isdisjoint(_VECTOR_BANKS))


def is_lane_mask(function: MachineFunction, operand: Operand) -> bool:
    """A boolean for each lane, before `si-i1-copies` puts it into scalar registers."""
    return function.register_classes.get(operand.name) == "vreg_1"


def is_vector(function: MachineFunction, operand: Operand) -> bool:
    """A VGPR or an AGPR. A generic register is neither."""
    if operand.physical:
        return operand.physical.bank in _VECTOR_BANKS
    found = register_class(function.register_classes.get(operand.name, ""))
    return found is not None and bool(found.banks) and found.banks.issubset(_VECTOR_BANKS)


class Banks:
    """The banks as uniformity sees them, in which a lane mask of GlobalISel is a vector.

    A generic register with no bank is neither scalar nor vector.
    """

    def __init__(self, function: MachineFunction) -> None:
        self._classes = function.register_classes
        self.types = function.register_types
        self._is_vector = cache(partial(_look_up, self._classes, self.types))

    def is_scalar(self, operand: Operand) -> bool:
        return self._is_vector(operand) is False

    def is_vector(self, operand: Operand) -> bool:
        return self._is_vector(operand) is True

    def holds_lanes(self, operand: Operand) -> bool:
        """Whether it is a VGPR or an AGPR."""
        is_boolean = self.types.get(operand.name) == "s1" or self._classes.get(operand.name) == "vreg_1"
        return self.is_vector(operand) and not is_boolean


def _look_up(classes: dict[str, str], types: dict[str, str], operand: Operand) -> bool | None:
    if operand.physical:
        return operand.physical.bank in _VECTOR_BANKS
    return _is_vector_class(classes.get(operand.name, ""), types.get(operand.name) == "s1")


@cache
def _is_vector_class(name: str, is_boolean: bool) -> bool | None:
    if found := register_class(name):
        return is_boolean or not found.banks.isdisjoint(_VECTOR_BANKS)
    return {"sgpr": False, "vgpr": True, "agpr": True, "vcc": True}.get(name)


@analysis
def banks_of(function: MachineFunction) -> Banks:
    return Banks(function)
