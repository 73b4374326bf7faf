"""Unknown names in MIR that the target must define: opcodes, registers, classes and sub-registers."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain, count

from amdgpu_ls.isa import registers
from amdgpu_ls.isa.opcodes import layouts, mir_opcode_names, opcode_in_tables
from amdgpu_ls.isa.versions import NameKind, Versions, described, versions_with
from amdgpu_ls.machine.function import MachineBlock, opcodes_in, operands_in
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import OperandKind
from amdgpu_ls.memo import analysis
from amdgpu_ls.readers.mir.function import BlockHeader, MirFunction
from amdgpu_ls.readers.mir.source_map import syntax_of
from amdgpu_ls.rules.finding import Finding
from amdgpu_ls.rules.mir_slips import stray_word
from amdgpu_ls.rules.respelling import no_such
from amdgpu_ls.syntax.mir.fields import Node
from amdgpu_ls.syntax.mir.operand import MirOperand
from amdgpu_ls.syntax.nearest import MOST_SEARCHES, nearest
from amdgpu_ls.text.span import Span

_NAMES: dict[str, Callable[[], Sequence[str]]] = {
    "opcode": mir_opcode_names,
    "register": registers.register_names,
    "register class": lambda: [*registers.register_class_names(), *registers.register_bank_names()],
    "sub-register": registers.subregister_names,
    "register mask": registers.register_mask_names,
}
_KINDS: dict[str, NameKind] = {"register": "register", "register class": "class"}
_FIELDS_WITH_REGISTERS = {"registers", "liveins", "machineFunctionInfo", "stack", "fixedStack"}


def unknown_machine_names(function: MirFunction, versions: Versions) -> Iterator[Finding]:
    searches = count()
    for what, name, span in _unknown_names(function):
        sigil = "$" if what == "register" else ""
        bare = name.removeprefix(sigil)
        if others := _versions_with(what, bare):
            if not others & versions:
                yield Finding(span, f"only {described(others)} had the {what} `{name}`")
            continue
        instruction = function.instruction_at(span.line) if what == "register mask" else None
        slip = stray_word(function, instruction, name, span) if instruction else None
        yield slip or no_such(
            what, bare, span, _nearest(what, bare) if next(searches) < MOST_SEARCHES else None, sigil
        )


def _versions_with(what: str, name: str) -> Versions | None:
    if what == "opcode":
        return frozenset().union(*(each.versions for each in layouts(name)))
    return versions_with(_KINDS[what], name) if what in _KINDS else None


def _unknown_names(function: MirFunction) -> Iterator[tuple[str, str, Span]]:
    for instruction in chain.from_iterable(map(_with_unknown_names, function.blocks)):
        yield from _in_instruction(instruction)
    for header in filter(_has_unknown_livein, function.headers.values()):
        yield from (("register", name, span) for name, span in header.liveins if not _is_register(name))
    yield from _in_fields(function)


@analysis
def _with_unknown_names(block: MachineBlock) -> list[MachineInstr]:
    if all(map(opcode_in_tables, opcodes_in(block))) and not any(map(_faults_of, operands_in(block))):
        return []
    return [each for each in block.instructions if any(_in_instruction(each))]


@analysis
def _has_unknown_livein(header: BlockHeader) -> bool:
    return not all(_is_register(name) for name, _ in header.liveins)


def _in_instruction(instruction: MachineInstr) -> Iterator[tuple[str, str, Span]]:
    if not opcode_in_tables(instruction.name):
        yield "opcode", instruction.name, instruction.name_span
    for index, operand in enumerate(syntax_of(instruction).operands):
        for what, name, offset in _faults_of(operand):
            column = instruction.operand_span(index).column + offset
            yield what, name, Span.on_line(instruction.line, column, column + len(name))


def has_unknown_operand(instruction: MachineInstr) -> bool:
    return any(map(_faults_of, syntax_of(instruction).operands))


@lru_cache(maxsize=1 << 14)
def _faults_of(operand: MirOperand) -> tuple[tuple[str, str, int], ...]:
    return tuple(_each_fault_of(operand))


def _each_fault_of(operand: MirOperand) -> Iterator[tuple[str, str, int]]:
    """What is unknown, its name, and where that is in the operand."""
    name, text = operand.name, operand.text
    if operand.kind is OperandKind.REGISTER:
        after = operand.name_offset + len(name)
        if operand.registers and not operand.is_virtual and not operand.physical:
            yield "register", name, operand.name_offset
        if operand.subregister and not registers.subregister(operand.subregister):
            yield "sub-register", operand.subregister, text.find(operand.subregister, after)
        if operand.class_name and not _is_class(operand.class_name):
            yield "register class", operand.class_name, text.find(operand.class_name, text.find(":"))
    elif operand.kind is OperandKind.SUBREGISTER_INDEX and not registers.subregister(name):
        yield "sub-register", name, text.rfind(name)
    elif operand.kind is OperandKind.REGISTER_MASK and "(" not in text and not _is_mask(name):
        yield "register mask", name, text.rfind(name)


def _in_fields(function: MirFunction) -> Iterator[tuple[str, str, Span]]:
    for key in function.fields.keys() & _FIELDS_WITH_REGISTERS:
        line, root = function.fields[key]
        yield from (("register", node.text, node.span.shifted(line)) for node in _unknown_registers(root))
        for node in _unknown_classes(root) if key == "registers" else ():
            yield ("register class", node.text, node.span.shifted(line))


@analysis
def _unknown_registers(root: Node) -> list[Node]:
    nodes = [root]
    for node in nodes:
        nodes += node.children
    return [node for node in nodes if node.text.startswith("$") and not _is_register(node.text)]


@analysis
def _unknown_classes(listed: Node) -> list[Node]:
    return [name for item in listed.children if (name := item.get("class")) and not _is_class(name.text)]


def _is_register(name: str) -> bool:
    return name == "$noreg" or registers.register(name[1:]) is not None


def _is_class(name: str) -> bool:
    return name == "_" or registers.is_class_or_bank(name)


def _is_mask(name: str) -> bool:
    return registers.preserved_by(name) is not None


@lru_cache(maxsize=1024)
def _nearest(what: str, name: str) -> str | None:
    return nearest(name, _all(what))


@cache
def _all(what: str) -> frozenset[str]:
    return frozenset(_NAMES[what]())
