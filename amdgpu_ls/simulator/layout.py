"""How the values of IR types lie in memory, and where a file's globals are."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np

from amdgpu_ls.isa.address_spaces import GLOBAL, LDS, REGION
from amdgpu_ls.isa.semantics.bits import Bits
from amdgpu_ls.simulator import signature
from amdgpu_ls.simulator.constants import Constant
from amdgpu_ls.simulator.ir.evaluation import evaluate
from amdgpu_ls.simulator.memory.addresses import OWN_BYTES, symbol_address
from amdgpu_ls.simulator.memory.variables import DYNAMIC_LDS, Variable
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.run import Run, UnsupportedError
from amdgpu_ls.simulator.types import Kind, Type
from amdgpu_ls.simulator.values import Value, repacked, undefined

_ABSOLUTE = re.compile(r"!absolute_symbol\s+(!\d+)")
_FIRST_NUMBER = re.compile(r"!\{\s*i\d+\s+(\d{1,9})\b")
_MOST_INITIALISED = 1 << 22


@cache
def _widths(type_: Type) -> tuple[tuple[int, bool], ...]:
    """The bits of each scalar and of each gap, and whether it is a scalar."""
    pieces, end = [], 0
    for offset, leaf in type_.leaves:
        pieces += [(8 * offset - end, False)] * (8 * offset > end) + [(bits, True) for bits in leaf.widths]
        end = 8 * offset + leaf.bits
    return (*pieces, *[(8 * type_.store_size - end, False)] * (8 * type_.store_size > end))


def in_memory(value: Value, type_: Type) -> list[Bits]:
    """The words that a store writes. Its padding is undefined."""
    scalars, pieces = iter(value), _widths(type_)
    parts = [next(scalars) if is_scalar else undefined(bits) for bits, is_scalar in pieces]
    return repacked(parts, tuple(bits for bits, _ in pieces), (32,) * -(-type_.store_size // 4))


def from_memory(words: Sequence[Bits], type_: Type) -> list[Bits]:
    pieces = _widths(type_)
    parts = repacked(words, (32,) * len(words), tuple(bits for bits, _ in pieces))
    return [part for part, (_, is_scalar) in zip(parts, pieces, strict=True) if is_scalar]


def loaded(run: Run, words: Sequence[Bits], type_: Type) -> Value:
    """LLVM takes the bits that fill up an integer's last byte to be zeros, as its stores leave them."""
    value = from_memory(words, type_)
    if not run.is_source or type_.is_aggregate or not type_.bits % 8:
        return value
    _, padding = repacked(words, (32,) * len(words), (type_.bits, -type_.bits % 8))
    is_foreign = padding.value & ~padding.undefined_bits != 0
    doubts = (
        np.where(is_foreign, undefined(bits).undefined_bits, each.undefined_bits)
        for each, bits in zip(value, type_.widths, strict=True)
    )
    return [Bits(each.value, doubt) for each, doubt in zip(value, doubts, strict=True)]


def escaped(run: Run, value: Value, type_: Type) -> Value:
    """What others may rely on in a source's value: not the addresses of its allocas and LDS variables."""
    variables = run.memory.variables
    if not run.is_source or not variables.by_key or "ptr" not in type_.text:
        return value
    return [
        variables.hidden(scalar.address_space, bits) if scalar.kind is Kind.POINTER else bits
        for bits, scalar in zip(value, type_.scalars, strict=True)
    ]


def global_address(run: Run, program: Program, name: str) -> int:
    """Of a function or a variable, without its `@`. A variable is set up when it is first met."""
    if known := run.memory.variables.by_key.get(name):
        return known.start
    if (variable := program.image.variable(name)) is None:
        if name.startswith("llvm.amdgcn.") and not program.image.signature(name):
            raise UnsupportedError(f"the contents of `@{name}` are not known")
        return symbol_address(name)
    if variable.address_space in (LDS, REGION):
        return _place_in_lds(run, program, variable)
    address = symbol_address(name)
    if variable.initializer:
        run.memory.variables.add(name, Variable(f"@{name}", GLOBAL, address, variable.type.size))
        if variable.is_constant or variable.initializer.form != "undef":
            run.memory.preset(address, _contents(run, program, variable.initializer))
    return address


def _place_in_lds(run: Run, program: Program, variable: signature.Variable) -> int:
    name, space, size = variable.name, variable.address_space, variable.type.size
    start = _stated_address(program, name)
    if start is None:
        start = run.memory.variables.next_address(space, size, variable.alignment) if size else DYNAMIC_LDS
    if not size:
        size = OWN_BYTES - start if run.launch.dynamic_lds is None else run.launch.dynamic_lds
    run.memory.variables.add(name, Variable(f"@{name}", space, start, size))
    run.memory.reserve(space, start, size + -size % 4)
    return start


def _stated_address(program: Program, name: str) -> int | None:
    module = program.image.module
    declaration = module.declaration("@" + name)
    attached = declaration and _ABSOLUTE.search(declaration.text)
    node = module.declaration(attached[1]) if attached else None
    found = node and _FIRST_NUMBER.search(node.text)
    return int(found[1]) if found else None


def _contents(run: Run, program: Program, initializer: Constant) -> Bits:
    size = initializer.type.size
    if size > _MOST_INITIALISED:
        raise UnsupportedError(f"a global's initialiser has more than {_MOST_INITIALISED:,} bytes")
    planes = np.zeros((2, size + -size % 4), np.uint8)
    pending = [(0, initializer)]
    while pending:
        offset, constant = pending.pop()
        type_ = constant.type
        there = planes[:, offset : offset + type_.store_size]
        if constant.form == "undef":
            there[1] = 0xFF
        elif constant.form == "number":
            there[0] = list(constant.number.to_bytes(type_.store_size, "little"))
        elif constant.form == "aggregate" and type_.is_aggregate:
            pending += [(offset + type_.offset_of(index), part) for index, part in enumerate(constant.parts)]
        elif constant.form != "zeroinitializer":
            words = in_memory(escaped(run, evaluate(run, program, constant), type_), type_)
            both = np.array([[word.value[0, 0], word.undefined_bits[0, 0]] for word in words], "<u4")
            there[:] = np.ascontiguousarray(both.T).view(np.uint8)[:, : type_.store_size]
    value, doubt = planes.view("<u4")
    return Bits(value[None], doubt[None] if doubt.any() else None)
