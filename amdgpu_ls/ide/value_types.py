"""The types of IR values and virtual registers, as the user would write them."""

from amdgpu_ls.model.ir.function import IrFunction
from amdgpu_ls.readers.mir.function import MirFunction


def ir_type(function: IrFunction, name: str) -> str:
    """A use spells out the type where the definition does not, as for a field of a named type."""
    if (value := function.values.get(name)) and value.type:
        return value.type
    uses = (operand for user in function.users(name) for operand in user.operands if operand.is_local)
    return next((operand.type for operand in uses if operand.name == name), "")


def register_type(function: MirFunction, name: str) -> str:
    """Its class or bank, and a generic register's type: `vgpr_32`, `sgpr(s32)`."""
    generic = function.register_types.get(name)
    return function.register_classes.get(name, "") + (f"({generic})" if generic else "")
