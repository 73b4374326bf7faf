"""Finds the handler of an opcode."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import TypeVar

from amdgpu_ls.discovery import module_names
from amdgpu_ls.isa.families import Family
from amdgpu_ls.isa.opcodes import Opcode
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.simulator.machine.waves import Waves

Handler = Callable[[Waves, DecodedInstr], None]
"""It runs the instruction for the waves that are at it, or raises `UnsupportedError`."""
Test = Callable[[Opcode], object]

_Handler = TypeVar("_Handler", bound=Handler)

_OPS = "amdgpu_ls.simulator.machine.ops"
_HANDLERS: list[tuple[Test, Handler]] = []
_FALLBACKS: list[tuple[Test, Handler]] = []


def handles(*which: str | Family | Test) -> Callable[[_Handler], _Handler]:
    """For patterns of whole names, families and tests of the opcode. One that is named beats a test."""

    def register(handler: _Handler) -> _Handler:
        family = Family(*(each for each in which if isinstance(each, str | Family)))
        _HANDLERS.append((lambda opcode: opcode.name and opcode.name in family, handler))
        _FALLBACKS.extend((each, handler) for each in which if not isinstance(each, str | Family))
        return handler

    return register


@cache
def handler_of(opcode: Opcode) -> Handler | None:
    _load()
    return next((handler for test, handler in (*_HANDLERS, *_FALLBACKS) if test(opcode)), None)


@cache
def _load() -> None:
    for name in module_names(_OPS):
        import_module(f"{_OPS}.{name}")
