"""Unknown names in MIR that the function or its module must define."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain

from amdgpu_ls.analysis.operands.operand_slots import missing_implicit_operands
from amdgpu_ls.isa.opcodes import OperandType
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import MirContext, acceptable_versions
from amdgpu_ls.model.ir.mentions import local_name_from, name_from
from amdgpu_ls.model.module import Module
from amdgpu_ls.readers.mir.function import MirFunction, Named
from amdgpu_ls.readers.mir.source_map import mentions_in, register_span, syntax_of
from amdgpu_ls.rules.finding import Basis, Finding
from amdgpu_ls.rules.respelling import no_such, respelling
from amdgpu_ls.rules.unknown_name.machine import unknown_machine_names
from amdgpu_ls.rules.unknown_name.symbols import is_known, unknown_symbol
from amdgpu_ls.syntax.names import spelt
from amdgpu_ls.syntax.nearest import nearest, sparing_nearest
from amdgpu_ls.text.span import Span

_NUMBERED = re.compile(r"(%(?:bb|stack|fixed-stack))\.0*(\d+)\.?(.*)")
_LISTS = {"%stack": "stack", "%fixed-stack": "fixedStack"}
_PLAIN_RESULT = re.compile(r"\s*(?:\$\w+|%\w+:\w+) =")
_METADATA_ID = re.compile(r"!\d+")


def check_mir(context: MirContext) -> Iterator[Finding]:
    if context.target.is_amdgcn:
        yield from unknown_machine_names(context.function, acceptable_versions(context))
    yield from _Scope(context).unknown_names()
    if len(context.function.problems) == len(context.function.unread_lines):  # its fields can be read
        yield from (each.resting_on(Basis.BODY) for each in _undefined_registers(context.function))


class _Scope:
    def __init__(self, context: MirContext) -> None:
        self.function, self.module = context.function, context.module

    def unknown_names(self) -> Iterator[Finding]:
        function = self.function
        if function.name and not self.module.ask(Module.defines, "@" + function.name):
            meant = self.module.ask(Module.nearest, "@" + function.name)
            missing = no_such("IR function", function.name, function.span, meant and meant[1:])
            yield missing.resting_on(Basis.DECLARATIONS)
            return
        headers = function.headers.values()
        in_headers = [each for header in headers for each in (*(header.successors or ()), *header.mentions)]
        texts = set(chain.from_iterable(map(_mentioned_in, function.blocks))).union(
            text for text, _ in in_headers
        )
        # Most names repeat, so each is judged once before any is placed.
        wrong = {
            text for text in texts - self._numbered_names.keys() if any(self._mention(text, function.span))
        }
        for text, span in chain(in_headers, self._in_code(wrong)) if wrong else ():
            if text in wrong:
                yield from self._mention(text, span)
        for block, header in function.headers.items():
            if header.ir_name:
                start = block.span._replace(column=block.span.end_column - len(header.ir_name))
                yield from self._ir_local("", header.ir_name, start)

    def _in_code(self, wanted: set[str]) -> Iterator[Named]:
        """All names of the instructions that have one of these."""
        for instruction in self.function.instructions:
            if not wanted.isdisjoint(syntax_of(instruction).mentioned):
                # A `blockaddress` names a block of another function.
                is_foreign = "blockaddress(" in self.function.lines[instruction.line]
                named = mentions_in(instruction)
                yield from (each for each in named if not (is_foreign and each[0].startswith("%ir-block")))

    def _mention(self, text: str, span: Span) -> Iterator[Finding]:
        if numbered := _NUMBERED.fullmatch(text):
            yield from self._numbered(f"{numbered[1]}.{numbered[2]}", numbered[3], span)
        elif text.startswith(("%ir.", "%ir-block.")):
            prefix, _, name = text.partition(".")
            yield from self._ir_local(prefix + ".", local_name_from(name), span)
        elif text[0] in "@!" and text not in self._own_metadata:
            symbol = text[0] + name_from(text[1:])
            if not is_known(symbol, self.module) and not (text[0] == "!" and self.function.problems):
                yield unknown_symbol(symbol, span, self.module)

    def _numbered(self, number: str, name: str, span: Span) -> Iterator[Finding]:
        """Such as `%bb.1` and `%stack.0`. The name after the number may be left out, but not be wrong."""
        is_block = number.startswith("%bb.")
        basis = Basis.BODY if is_block else Basis.DECLARATIONS
        actual = self._numbered_names.get(number)
        is_all_known = not (self.function.opaque_blocks if is_block else self.function.problems)
        if actual is None and is_all_known and self.function.blocks:
            yield no_such("block" if is_block else "stack object", number, span).resting_on(basis)
        elif actual is not None and name and name != actual and is_all_known:
            right = f"{number}.{actual}" if actual else number
            yield Finding(span, f"`{number}` is not named `{name}`", fix=respelling(span, right), basis=basis)

    def _ir_local(self, prefix: str, name: str, span: Span) -> Iterator[Finding]:
        names = self.module.ask(Module.locals_of, self.function.name)
        if names is None or not self.function.name:
            return
        known = names.values if prefix == "%ir." else names.blocks
        if name not in known and name not in names.blocks:
            meant = nearest(name, known)
            what = "IR value" if prefix == "%ir." else "IR block"
            yield no_such(what, name, span, meant and spelt(meant), prefix).resting_on(Basis.DECLARATIONS)

    @cached_property
    def _numbered_names(self) -> dict[str, str]:
        function = self.function
        names = {f"%{block.name}": header.ir_name for block, header in function.headers.items()}
        for prefix, key in _LISTS.items():
            names |= {f"{prefix}.{item.text_of('id')}": item.text_of("name") for item in function.items(key)}
        return names

    @cached_property
    def _own_metadata(self) -> set[str]:
        nodes = self.function.items("machineMetadataNodes")
        return {found[0] for node in nodes if (found := _METADATA_ID.search(node.text))}


@analysis
def _mentioned_in(block: MachineBlock) -> tuple[str, ...]:
    return tuple({text for each in block.instructions for text in syntax_of(each).mentioned})


def _undefined_registers(function: MirFunction) -> Iterator[Finding]:
    """LLVM takes a virtual register that nothing writes if it has a class, and is `undef` or untracked."""
    distinct = function.operands
    defined = {operand.name for operand in distinct if operand.is_def and operand.is_virtual}
    suspects = {operand for operand in distinct if operand.is_virtual and operand.name not in defined}
    if suspects:
        classed = {operand.name for operand in suspects if operand.type}.union(function.register_classes)
        lost = [function.lines[line] for line in function.unread_lines]
        suspects = {each for each in suspects if not any(_may_define(text, each.name) for text in lost)}
        is_tracked = function.tracks_liveness
        suspects = {
            each for each in suspects if each.name not in classed or (is_tracked and not each.is_undef)
        }
    suggest = sparing_nearest()
    for instruction in function.instructions if suspects else ():
        for index, operand in enumerate(instruction.operands):
            if operand in suspects and not instruction.is_debug and not _is_misplaced(instruction, index):
                span = register_span(instruction, index)
                message = f"nothing defines `{operand.name}`"
                meant = None if operand.name[1:].isdigit() else suggest(operand.name, defined)
                yield no_such("register", operand.name, span, meant) if meant else Finding(span, message)


def _may_define(unread_line: str, name: str) -> bool:
    """Unless it plainly has other results, the name may be what is being typed."""
    return name in unread_line or not _PLAIN_RESULT.match(unread_line)


def _is_misplaced(instruction: MachineInstr, index: int) -> bool:
    """The `operand` rule reports the half-typed `S_BRANCH %b` and `G_ADD %su`."""
    slots = instruction.opcode.operands
    takes_none = index < len(slots) and slots[index].accepts in (OperandType.BLOCK, OperandType.IMMEDIATE)
    is_short = len(instruction.operands) < len(slots)
    return takes_none or is_short or bool(missing_implicit_operands(instruction.opcode, instruction.operands))
