"""The values of constants."""

from amdgpu_ls.simulator.constants import Constant
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.registry import handler_of
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.run import Run, UnsupportedError
from amdgpu_ls.simulator.values import Value, literal, poison

_MOST_ALIASES = 16


def plain_value(constant: Constant) -> Value | None:
    """None if it takes a run to tell, as with an address."""
    type_ = constant.type
    match constant.form:
        case "number":
            return [literal(constant.number, type_.bits)]
        case "zeroinitializer":
            return [literal(0, bits) for bits in type_.widths]
        case "undef":
            return poison(type_)
        case "aggregate" | "splat":
            parts = [value for part in constant.parts if (value := plain_value(part)) is not None]
            return _joined(constant, parts) if len(parts) == len(constant.parts) else None
    return None


def evaluate(run: Run, program: Program, constant: Constant, aliases: int = 0) -> Value:
    if (value := plain_value(constant)) is not None:
        return value
    if constant.form == "global" and (aliasee := program.image.aliasee(constant.name)):
        if aliases > _MOST_ALIASES:
            raise UnsupportedError(f"the alias `@{constant.name}` stands for itself")
        return evaluate(run, program, aliasee, aliases + 1)
    parts = [evaluate(run, program, part, aliases) for part in constant.parts]
    if constant.form in ("aggregate", "splat"):
        return _joined(constant, parts)
    op = Operation(
        constant.form,
        constant.type,
        tuple(part.type for part in constant.parts),
        program,
        constant.flags,
        tuple(map(number_of, constant.parts)),
        constant.name,
        constant.element_type,
    )
    return handler_of(op.name)(run, op, *parts) or ()


def number_of(constant: Constant) -> int | None:
    is_number = constant.form in ("number", "zeroinitializer") and not constant.type.members
    return constant.number if is_number else None


def _joined(constant: Constant, parts: list[Value]) -> Value:
    scalars = [scalar for part in parts for scalar in part]
    return scalars * len(constant.type.scalars) if constant.form == "splat" else scalars
