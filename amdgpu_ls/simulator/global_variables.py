"""Where a file's globals are, and what they hold at the start."""

import numpy as np

from amdgpu_ls.isa.address_spaces import GLOBAL, LDS, REGION
from amdgpu_ls.isa.semantics.bits import Bits
from amdgpu_ls.simulator import signature
from amdgpu_ls.simulator.constants import Constant
from amdgpu_ls.simulator.ir.evaluation import evaluate
from amdgpu_ls.simulator.layout import escaped, in_memory
from amdgpu_ls.simulator.memory.addresses import OWN_BYTES, symbol_address
from amdgpu_ls.simulator.memory.variables import DYNAMIC_LDS, Variable
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.run import Run, UnsupportedError

_MOST_INITIALISED = 1 << 22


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
    start = program.image.attached_number(name, "absolute_symbol")
    if start is None:
        start = run.memory.variables.next_address(space, size, variable.alignment) if size else DYNAMIC_LDS
    if not size:
        size = OWN_BYTES - start if run.launch.dynamic_lds is None else run.launch.dynamic_lds
    run.memory.variables.add(name, Variable(f"@{name}", space, start, size))
    run.memory.reserve(space, start, size + -size % 4)
    return start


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
