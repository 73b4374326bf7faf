"""The numbers that LLVM gives to what it reads. They go by position, whatever numbers are written.

So writing those numbers changes none of LLVM's output, and CHECK lines hold as they are.
"""

import re
from collections.abc import Mapping

from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.names.mir import BODY, field_at
from amdgpu_ls.ide.names.search import all_names, scope
from amdgpu_ls.ide.names.symbol import Found, Role, Space, Symbol
from amdgpu_ls.ide.rename.spelling import RenameError, respelt
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.ir.function import IrFunction
from amdgpu_ls.model.ir.globals import failures_in
from amdgpu_ls.model.module import Module
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.text.span import Edit

_READING_ORDER = ("registers", "liveins", BODY)
_LABEL = re.compile(r"\n\s*+bb\.([0-9]+)")
VIRTUAL_REGISTER = re.compile(
    r"%(?!(?:bb|ir|ir-block|stack|fixed-stack|subreg|const|jump-table)\.)(?P<name>[-\w$]+)"
)


@analysis
def is_out_of_order(function: IrFunction | MachineFunction) -> bool:
    """Whether there is something to renumber. Every move of the cursor asks, so it must be quick."""
    if isinstance(function, IrFunction):
        rows = [[name for name in _in_order(function) if name.isdecimal()]]
    else:
        text = "\n".join(function.lines)
        listed = [name[1:] for name in function.declared_classes]
        rows = [_LABEL.findall(text), list(dict.fromkeys(listed + VIRTUAL_REGISTER.findall(text)))]
    return any(name.isdecimal() and name != str(place) for row in rows for place, name in enumerate(row))


def renumber(cursor: Cursor) -> list[Edit]:
    """For the cursor's function, in the file's order. What has a name keeps it."""
    function, section, module = cursor.function, cursor.section, cursor.module
    if function is None:
        raise RenameError("There is no function here to renumber.")
    # A number that is out of order is among the problems of IR.
    unread = failures_in(function.cuts) if isinstance(function, IrFunction) else dict(function.problems)
    if unread:
        line = section.file_line(min(unread).line) + 1
        raise RenameError(f"Line {line} does not parse, so its numbers could not follow.")
    if isinstance(function, IrFunction):
        numbers = _ir_numbers(function)
        # MIR's `%ir.3` already goes by position.
        sections = [each for each in scope(cursor, Symbol(Space.LOCAL, "0", function.name)) if each.is_ir]
    else:
        numbers, sections = _machine_numbers(section, module), [section]
    found = [Found(each, name) for each in sections for name in all_names(each, module)]
    taken = set(numbers.values())
    for each in found:
        symbol = each.occurrence.symbol
        if symbol not in numbers and symbol in taken:
            raise RenameError(f"Nothing defines `{symbol}`, on line {each.span.line + 1}.")
    pairs = ((each, numbers.get(each.occurrence.symbol)) for each in found)
    return sorted(respelt(each, new.name) for each, new in pairs if new and new != each.occurrence.symbol)


def printed_registers(
    section: Section, module: Module, renamed: Mapping[str, str] | None = None
) -> dict[str, str]:
    """How llc prints each virtual register, by its name here, once some have been `renamed`."""
    renamed = renamed or {}
    by_field: dict[str, list[str]] = {key: [] for key in _READING_ORDER}
    for each in all_names(section, module):
        name = each.symbol.name
        loses_entry = each.role is Role.DECLARATION and not renamed.get(name, name).isdigit()
        if each.symbol.space is Space.VIRTUAL and not loses_entry:
            by_field.setdefault(field_at(section, each.span.line), []).append(name)
    in_order = dict.fromkeys(name for names in by_field.values() for name in names)
    spelt = ((name, renamed.get(name, name)) for name in in_order)
    return {name: str(number) if new.isdigit() else new for number, (name, new) in enumerate(spelt)}


def _machine_numbers(section: Section, module: Module) -> dict[Symbol, Symbol]:
    names = all_names(section, module)
    labels = [
        each.symbol for each in names if (each.symbol.space, each.role) == (Space.BLOCK, Role.DEFINITION)
    ]
    registers = printed_registers(section, module).items()
    return _by_position(labels) | {Symbol(Space.VIRTUAL, a): Symbol(Space.VIRTUAL, b) for a, b in registers}


def _ir_numbers(function: IrFunction) -> dict[Symbol, Symbol]:
    symbols = (Symbol(Space.LOCAL, name, function.name) for name in _in_order(function))
    return _by_position([symbol for symbol in symbols if symbol.is_numbered])


def _in_order(function: IrFunction) -> list[str]:
    names = [argument.name for argument in function.arguments]
    for block in function.blocks:
        names += [block.name, *(instruction.name for instruction in block.instructions)]
    return names


def _by_position(defined: list[Symbol]) -> dict[Symbol, Symbol]:
    numbers: dict[Symbol, Symbol] = {}
    for symbol in defined:
        if symbol in numbers:
            raise RenameError(f"`{symbol}` is defined twice, so it is not clear which one a use means.")
        numbers[symbol] = symbol._replace(name=str(len(numbers)))
    return numbers
