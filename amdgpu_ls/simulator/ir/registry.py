"""Finds the handler of an IR instruction or intrinsic. Generic MIR runs by the same handlers.

A handler is `f(run, operation, *operands) -> result`. Operands and result are `Value`s, and None stands for
no result. It computes every lane; `run.exec` has those that are on, and only they keep the result.

Where it can, it takes any `Run`, and reads the `Operation` rather than its `instruction`. One that needs an
`IrRun` says `only_ir`.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from itertools import repeat
from typing import NamedTuple, TypeVar

from amdgpu_ls.discovery import module_names
from amdgpu_ls.isa.families import Family
from amdgpu_ls.isa.semantics.bits import Bits
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.run import Run, UnsupportedError
from amdgpu_ls.simulator.values import Value

Handler = Callable[..., Value | None]
_Handler = TypeVar("_Handler", bound=Handler)
_Scalar = TypeVar("_Scalar", bound=Callable[..., Bits])


class _Entry(NamedTuple):
    handler: Handler
    only_ir: bool


_OPS = "amdgpu_ls.simulator.ir.ops"
_NAMED: dict[str, _Entry] = {}
_PATTERNS: list[tuple[Family, _Entry]] = []


def operation(*names: str, only_ir: bool = False) -> Callable[[_Handler], _Handler]:
    """For names such as `add` and `llvm.ctpop`, and patterns of whole names. A name beats a pattern."""

    def register(handler: _Handler) -> _Handler:
        _NAMED.update(dict.fromkeys(names, _Entry(handler, only_ir)))
        if patterns := [name for name in names if not set(name).isdisjoint("|*+?[(")]:
            _PATTERNS.append((Family(*patterns), _Entry(handler, only_ir)))
        return handler

    return register


def elementwise(*names: str) -> Callable[[_Scalar], _Scalar]:
    """For `f(run, operation, *scalars) -> Bits`. A scalar operand goes with each element of a vector, and
    a metadata operand is left out."""

    def register(compute: _Scalar) -> _Scalar:
        @operation(*names)
        def handler(run: Run, op: Operation, *operands: Value) -> Value:
            if op.type.count == 1:
                return [compute(run, op, *[each[0] for each in operands if each])]
            columns = [each if len(each) > 1 else repeat(each[0], op.type.count) for each in operands if each]
            return [compute(run, op, *scalars) for scalars in zip(*columns, strict=True)]

        return compute

    return register


@cache
def handler_of(name: str, is_ir: bool = True) -> Handler:
    """For what has none, one that says so when it is reached."""
    _load()
    entry = _NAMED.get(name) or next((entry for family, entry in _PATTERNS if name in family), None)
    return entry.handler if entry and (is_ir or not entry.only_ir) else _unsupported


def _unsupported(run: Run, op: Operation, *operands: Value) -> None:
    raise UnsupportedError(f"`{op.name}` has no semantics")


@cache
def _load() -> None:
    for name in module_names(_OPS):
        import_module(f"{_OPS}.{name}")
