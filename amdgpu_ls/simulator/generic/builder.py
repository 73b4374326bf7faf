"""Finds what a generic opcode does, and gives it IR's operations to say that with."""

from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from itertools import islice
from typing import Any, TypeVar

from amdgpu_ls.discovery import module_names
from amdgpu_ls.isa.families import Family
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.operands import Operand, OperandKind
from amdgpu_ls.memo import analysis
from amdgpu_ls.simulator import types
from amdgpu_ls.simulator.errors import UnsupportedError
from amdgpu_ls.simulator.generic.registers import I1, I64, Typed, immediate, read, retyped, type_of, write
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.registry import handler_of
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.types import Type

Meaning = Callable[..., Typed | Sequence[Typed] | None]
"""`f(builder, *inputs)` gives the results. The inputs are the registers that it reads and its immediates."""
_Meaning = TypeVar("_Meaning", bound=Meaning)

_OPS = "amdgpu_ls.simulator.generic.ops"
_MEANINGS: list[tuple[Family, Meaning]] = []


class Builder:
    def __init__(self, waves: Waves, at: DecodedInstr) -> None:
        if not waves.frame.program:
            raise UnsupportedError("generic code is run apart from its file")
        self.waves, self.at, self.program = waves, at, waves.frame.program
        self.name = at.name.removeprefix("G_")
        self.types = [type_of(waves, each) for each in at.explicit if each.is_def]
        """Of its results."""

    @property
    def type(self) -> Type:
        return self.types[0]

    def operand(self, kind: OperandKind) -> Operand:
        if (found := next((each for each in self.at.explicit if each.kind is kind), None)) is None:
            raise UnsupportedError(f"`{self.at.name}` lacks an operand")
        return found

    def ir(
        self, name: str, type_: Type, *inputs: Typed, flags: tuple[str, ...] = (), **details: Any
    ) -> Typed:
        """`details` are further fields of the `Operation`."""
        shapes, numbers = tuple([each.type for each in inputs]), tuple([each.number for each in inputs])
        known, key = _operations(self.program), (name, type_, shapes, flags, numbers, *details.items())
        if (op := known.get(key)) is None:
            op = known[key] = Operation(name, type_, shapes, self.program, flags, numbers, **details)
        return Typed(type_, handler_of(name, False)(self.waves, op, *[each.value for each in inputs]) or ())

    def several(self, name: str, results: tuple[Type, ...], *inputs: Typed, **details: Any) -> list[Typed]:
        """For an operation with any number of results, which IR gives as a struct."""
        type_ = types.struct(results, False) if len(results) > 1 else results[0] if results else types.VOID
        scalars = iter(self.ir(name, type_, *inputs, **details).value)
        return [Typed(each, list(islice(scalars, len(each.scalars)))) for each in results]

    def binary(self, name: str, a: Typed, b: Typed | int) -> Typed:
        return self.ir(name, a.type, a, immediate(b, a.type) if isinstance(b, int) else b)

    def compare(self, predicate: str, a: Typed, b: Typed) -> Typed:
        return self.ir("icmp", types.shaped_like(a.type, I1), a, b, flags=(predicate,))

    def resized(self, given: Typed, bits: int, extension: str = "zext") -> Typed:
        """Each element. The extension may also be `sext` or `anyext`."""
        old, scalar = given.type.scalar, types.integer(bits)
        type_ = types.shaped_like(given.type, scalar)
        if extension == "anyext" or old.bits >= bits:
            return Typed(type_, [retyped(Typed(old, [each]), scalar).value[0] for each in given.value])
        return self.ir(extension, type_, given)


def generic(*patterns: str) -> Callable[[_Meaning], _Meaning]:
    """For opcodes without their `G_`."""

    def register(meaning: _Meaning) -> _Meaning:
        _MEANINGS.append((Family(*patterns), meaning))
        return meaning

    return register


def run_generic(waves: Waves, at: DecodedInstr) -> None:
    builder = Builder(waves, at)
    inputs = [
        read(waves, each) if each.registers else immediate(each.value or 0, I64)
        for each in at.explicit
        if not each.is_def and (each.registers or each.kind is OperandKind.IMMEDIATE)
    ]
    try:
        given = _meaning_of(at.name)(builder, *inputs) or ()
        results = [given] if isinstance(given, Typed) else given
        outputs = list(zip(builder.at.explicit[: len(builder.types)], builder.types, results, strict=True))
    except (TypeError, ValueError, IndexError) as error:
        raise UnsupportedError(f"`{at.name}` has other operands than it takes") from error
    for operand, type_, result in outputs:
        if sum(result.type.widths) != type_.bits:
            result = builder.resized(
                result, type_.scalar.bits, "zext" if result.type.scalar is I1 else "anyext"
            )
        write(waves, operand, retyped(result, type_))


@cache
def _meaning_of(name: str) -> Meaning:
    for module in module_names(_OPS):
        import_module(f"{_OPS}.{module}")
    if found := next((meaning for family, meaning in _MEANINGS if name[2:] in family), None):
        return found
    raise UnsupportedError(f"`{name}` has no semantics")


@analysis
def _operations(program: Program) -> dict[object, Operation]:
    return {}
