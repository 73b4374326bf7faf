"""Rules, hovers and features are one file each, and adding the file is all that it takes."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any


def module_names(package: str) -> list[str]:
    return sorted(module.name for module in iter_modules(import_module(package).__path__))


@cache
def collect(package: str, attribute: str) -> tuple[Any, ...]:
    """`attribute` of each module in the package that has it, in the order of their names."""
    modules = (import_module(f"{package}.{name}") for name in module_names(package))
    return tuple(getattr(module, attribute) for module in modules if hasattr(module, attribute))
