"""The registers, classes and sub-registers that fit an operand."""

from collections.abc import Sequence
from functools import cache
from itertools import chain

from amdgpu_ls.ide.completion.offer import Category, Offer
from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.reference import class_summary, subregister_summary
from amdgpu_ls.ide.targets import may_be_amdgcn, target_at
from amdgpu_ls.ide.value_types import register_type
from amdgpu_ls.isa import registers as table
from amdgpu_ls.isa.registers import RegisterClass
from amdgpu_ls.memo import analysis
from amdgpu_ls.readers.mir.function import MirFunction

Wanted = Sequence[RegisterClass]
"""The classes that the operand may have. With none, any register fits."""

_COMMON_REGISTERS = "exec exec_lo exec_hi vcc vcc_lo vcc_hi scc m0 mode"
_COMMON_CLASSES = "vgpr_32 sreg_32 sreg_64 vreg_64 sgpr_32 sgpr_64 sgpr_128 vreg_128 sreg_64_xexec agpr_32"
_HALF = 16


def has_tables(cursor: Cursor) -> bool:
    return may_be_amdgcn(target_at(cursor))


def physical_registers(cursor: Cursor, wanted: Wanted) -> list[Offer]:
    """Those that the function has already come first."""
    function = cursor.function
    used = _physical_in(function) if isinstance(function, MirFunction) else []
    if not has_tables(cursor):
        return [Offer(Category.VALUE, used)]
    known = ((name, table.register(name[1:])) for name in used)
    fitting = [name for name, each in known if each and (not wanted or any(c.contains(each) for c in wanted))]
    rest = [_members(each) for each in wanted] or [_all_registers()]
    return [Offer(Category.VALUE, names, _register_summary) for names in (fitting, *rest)]


def virtual_registers(function: MirFunction, wanted: Wanted, line: int) -> Offer:
    """The nearest above the line come first. A wider register is offered by its sub-registers."""
    firsts, classes_of = _first_lines(function), function.register_classes
    above = [name for name, first in firsts.items() if first < line][::-1]
    below = [name for name, first in firsts.items() if first > line]
    suffixes = {name: _fitting_suffixes(name, wanted) for name in {"", *classes_of.values()}}
    names = [name + suffix for name in (*above, *below) for suffix in suffixes[classes_of.get(name, "")]]
    return Offer(Category.VALUE, names, lambda name: register_type(function, name.partition(".")[0]))


def classes(cursor: Cursor, wanted: Wanted) -> list[Offer]:
    function = cursor.function
    used = function.register_classes.values() if isinstance(function, MirFunction) else ()
    if not has_tables(cursor):
        return [Offer(Category.TYPE, list(dict.fromkeys(used)))]
    names = dict.fromkeys([*(each.name for each in wanted), *used, *_COMMON_CLASSES.split(), *_class_names()])
    fitting = [
        name
        for name in names
        if (known := table.register_class(name)) and known.allocatable
        if not wanted or any(map(known.is_subclass_of, wanted))
    ]
    banks = Offer(
        Category.TYPE, [] if wanted else ["_", *table.register_bank_names()], lambda _: "register bank"
    )
    return [banks, Offer(Category.TYPE, fitting, _class_summary)]


def subregisters(class_name: str, prefix: str = "") -> Offer:
    """Those that a register of the class has, or all if the class is not known."""
    known = table.register_class(class_name)
    names = [
        prefix + index.name
        for index in _subregisters()
        if not known or (index.offset + index.bits <= known.bits and index.bits < known.bits)
    ]
    return Offer(Category.KEY, names, lambda name: _subregister_summary(name.removeprefix(prefix)))


def _fitting_suffixes(class_name: str, wanted: Wanted) -> list[str]:
    known = table.register_class(class_name)
    if not known or not wanted or known.bits == 1:  # a lane mask takes the wave's size
        return [""]
    sizes = {each.bits for each in wanted if each.banks & known.banks}
    if known.bits in sizes:
        return [""]
    return [
        f".{index.name}"
        for index in _subregisters()
        if index.bits in sizes and index.offset % index.bits == 0 and index.offset + index.bits <= known.bits
    ]


@analysis
def _first_lines(function: MirFunction) -> dict[str, int]:
    firsts: dict[str, int] = {}
    for instruction in function.instructions:
        for operand in instruction.defs:
            if operand.is_virtual:
                firsts.setdefault(operand.name, instruction.line)
    return {name: -1 for name in function.register_classes if name not in firsts} | firsts


@analysis
def _physical_in(function: MirFunction) -> list[str]:
    names = [name for header in function.headers.values() for name, _ in header.liveins]
    operands = dict.fromkeys(chain.from_iterable([each.operands for each in function.instructions]))
    names += [each.name for each in operands if each.registers and not each.is_virtual]
    return list(dict.fromkeys(names))


@cache
def _members(register_class: RegisterClass) -> list[str]:
    """Shortest first, so that a list that is cut has some of each bank."""
    return sorted((f"${each.name}" for each in register_class.members()), key=len)


@cache
def _all_registers() -> list[str]:
    names = [*_COMMON_REGISTERS.split(), *sorted(table.register_names(), key=len), "noreg"]
    return [f"${name}" for name in dict.fromkeys(names)]


@cache
def _class_names() -> list[str]:
    return sorted(table.register_class_names(), key=len)


@cache
def _subregisters() -> list[table.SubRegister]:
    known = filter(None, map(table.subregister, table.subregister_names()))
    return sorted(known, key=lambda index: (index.bits == _HALF, index.bits, index.offset))


def _register_summary(name: str) -> str:
    known = table.register(name[1:])
    return f"{known.bits}-bit {known.bank.value}" if known else ""


def _class_summary(name: str) -> str:
    return class_summary(known) if (known := table.register_class(name)) else ""


def _subregister_summary(name: str) -> str:
    return subregister_summary(index) if (index := table.subregister(name)) else ""
