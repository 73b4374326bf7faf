"""Builds an IR function from its section's code."""

import re
from bisect import bisect_left
from dataclasses import replace
from operator import attrgetter

from amdgpu_ls.blocks import Block
from amdgpu_ls.memo import carry_over
from amdgpu_ls.model.ir.function import Argument, IrBlock, IrFunction
from amdgpu_ls.model.ir.globals import problem_of, read_entities
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.model.ir.mentions import label_mention, local_name_from, name_from
from amdgpu_ls.syntax.ir.cutter import Cut, Cutter, Mark
from amdgpu_ls.syntax.ir.forms import Header, Operation
from amdgpu_ls.syntax.ir.keywords import CONVENTIONS, TERMINATORS
from amdgpu_ls.syntax.ir.lexer import NAME
from amdgpu_ls.syntax.ir.parser import Failure
from amdgpu_ls.syntax.ir.statement import Statement
from amdgpu_ls.text.problem import Problem
from amdgpu_ls.text.span import Position, Span

_RESULT = re.compile(rf"\s*%({NAME})(?:\s*=|\s+\S)")
_NAME_BEING_TYPED = re.compile(r'\s*%?"?([^\s"=]*)"?')
_GLOBAL = re.compile(rf"@({NAME})")
_LONGEST_NUMBER = 10
_LINE = attrgetter("line")


def read_ir_function(lines: tuple[str, ...], earlier: IrFunction | None = None) -> IrFunction:
    """`earlier` is the function before an edit. It saves work, and is spent unless it is returned."""
    if earlier and earlier.lines == lines:
        return earlier
    if earlier and (edited := _with_one_block_reread(earlier, lines)):
        return edited
    known = _by_text(earlier.instructions) if earlier else None
    return _Reader(IrFunction("", Span(0, 0, 0, 0), lines, [], []), Cutter(lines, known=known)).read()


def _with_one_block_reread(earlier: IrFunction, lines: tuple[str, ...]) -> IrFunction | None:
    """None if the edit may change how any other block reads, or where this one leads."""
    closing = (cut.line for cut in reversed(earlier.cuts) if cut.reading is Mark.CLOSING_BRACE)
    if earlier.has_clashing_names or not (edit := earlier.edited_block(lines, next(closing, 0))):
        return None
    old, cuts = edit.block, earlier.cuts
    first, stop = (bisect_left(cuts, line, key=_LINE) for line in (edit.lines.start, edit.lines.stop))
    has_own_lines = cuts[first].span.start == old.span.start and not (cuts[first].column or cuts[stop].column)
    if not (has_own_lines and _is_terminated(old)):
        return None

    function = _without_definitions(earlier, old, lines)
    cutter = Cutter(lines, edit.lines.start, known=_by_text(old.instructions))
    reader = _Reader(function, cutter, earlier.next_numbers[old.index])
    if not reader.read_up_to(edit.new_lines.stop) or len(function.blocks) != 1 or function.has_clashing_names:
        return None
    (new,) = function.blocks
    if not _is_terminated(new) or (new.name, _targets(new)) != (old.name, _targets(old)):
        return None
    if reader.next_number != earlier.next_numbers[old.index + 1]:
        return None

    function.other_cuts += [each for each in earlier.other_cuts if each.line not in edit.lines]
    function.blocks, function.next_numbers = edit.blocks_with(new), earlier.next_numbers
    function.labels = earlier.labels
    function.cuts = cuts[:first] + function.cuts + cuts[stop:]
    for cut in cuts[stop:] if edit.shift else ():
        cut.line += edit.shift
    carry_over(earlier, function)
    return function


def _by_text(instructions: list[IrInstruction]) -> dict[str, Statement]:
    return {each.statement.text: each.statement for each in instructions}


def _without_definitions(function: IrFunction, block: IrBlock, lines: tuple[str, ...]) -> IrFunction:
    """Its header and the other blocks' names, for that block to be read into."""
    values, labels = function.values.copy(), function.labels.copy()
    del labels[block.name]
    for instruction in block.instructions:
        values.pop(instruction.name, None)
    emptied = replace(function, blocks=[], cuts=[], other_cuts=[], problems=[], next_numbers=[], memo={})
    return replace(
        emptied, lines=lines, values=values, labels=labels, damaged_names=set(), unfinished_names=()
    )


def _is_terminated(block: IrBlock) -> bool:
    return bool(block.instructions) and block.instructions[-1].is_terminator


def _targets(block: IrBlock) -> list[str]:
    return [target.name for target in block.instructions[-1].targets] if block.instructions else []


class _Reader:
    def __init__(self, function: IrFunction, cutter: Cutter, next_number: int = 0) -> None:
        self.function, self.cutter, self.next_number = function, cutter, next_number
        self.block: IrBlock | None = None
        """The block that has not met its terminator yet."""

    def read(self) -> IrFunction:
        function = self.function
        if header := self.cutter.header():
            function.cuts.append(header)
            function.other_cuts.append(header)
            self._header(header)
            self._body()
        function.next_numbers.append(self.next_number)
        for block in function.blocks:
            for name in _targets(block):
                if successor := function.labels.get(name):
                    block.link_to(successor)
        return function

    def read_up_to(self, line: int) -> bool:
        """Within the body. Whether a statement starts there."""
        cutter, stop = self.cutter, Position(line, 0)
        while cutter.position < stop:
            if not (cut := cutter.body()) or not self._take(cut):
                return False
        return cutter.position == stop

    def _header(self, cut: Cut) -> None:
        function, statement = self.function, cut.reading
        if not isinstance(statement, Statement) or not isinstance(header := statement.template.form, Header):
            self._damaged_header(cut)
            return
        function.name = name_from(statement.after_sigil(header.name.start, header.name.end))
        function.span = cut.place(header.name.start, header.name.end)
        function.calling_convention, function.result_type = header.calling_convention, header.result
        function.attributes = header.attributes
        for index, (type_, attributes, start, end, is_named) in enumerate(header.parameters):
            name = local_name_from(statement.after_sigil(start, end)) if is_named else ""
            span = cut.place(start, end)
            argument = Argument(self._numbered(name, span), index, type_, attributes, span)
            function.arguments.append(argument)
            self._define(argument)

    def _damaged_header(self, cut: Cut) -> None:
        function = self.function
        function.has_damaged_header, function.span = True, cut.span
        if isinstance(cut.reading, Failure):
            function.problems.append(problem_of(cut, cut.reading))
        if name := _GLOBAL.search(cut.text):
            function.name, function.span = name_from(name[1]), cut.span_of(*name.span())
        function.calling_convention = next((word for word in cut.text.split() if word in CONVENTIONS), "ccc")

    def _body(self) -> None:
        function = self.function
        while cut := self.cutter.body():
            if not self._take(cut):
                self._after_body()
                return
        if not isinstance(function.cuts[-1].reading, Failure) and not function.has_damaged_header:
            message = "this function is never closed; expected `}` after this"
            function.problems.append(Problem(function.cuts[-1].span, message))
            if self.block:
                self.block.has_parse_error = True

    def _take(self, cut: Cut) -> bool:
        """False for the closing brace."""
        self.function.cuts.append(cut)
        reading = cut.reading
        if isinstance(reading, Statement):
            if isinstance(form := reading.template.form, Operation):
                self._instruction(IrInstruction(cut, reading, form))
            else:
                self.function.other_cuts.append(cut)
        elif isinstance(reading, Failure):
            self.function.other_cuts.append(cut)
            self._damaged(cut, reading)
        elif reading is Mark.LABEL:
            label = label_mention(cut)
            self._open_block(label.name, label.span)
        else:
            return False
        return True

    def _after_body(self) -> None:
        rest = read_entities(self.cutter)
        self.function.cuts += rest.cuts
        self.function.other_cuts += rest.cuts
        self.function.problems += rest.problems

    def _instruction(self, instruction: IrInstruction) -> None:
        block = self.block or self._open_block("", instruction.span)
        block.append(instruction)
        if instruction.type != "void":
            if not instruction.name or instruction.name.isdigit():
                instruction.name = self._numbered(instruction.name, instruction)
            self._define(instruction)
        if instruction.opcode in TERMINATORS:
            self.block = None

    def _damaged(self, cut: Cut, failure: Failure) -> None:
        function = self.function
        function.problems.append(problem_of(cut, failure))
        block = self.block or self._open_block("", cut.span)
        block.has_parse_error = True
        if result := _RESULT.match(cut.text):
            function.damaged_names.add(local_name_from(result[1]))
        elif start := _NAME_BEING_TYPED.fullmatch(cut.text):
            function.unfinished_names += (start[1],)

    def _open_block(self, label: str, span: Span) -> IrBlock:
        function = self.function
        function.next_numbers.append(self.next_number)
        block: IrBlock = Block(self._numbered(label, span), len(function.blocks), span)
        self.block = block
        function.blocks.append(block)
        if self._is_new(block.name, span):
            function.labels[block.name] = block
        return block

    def _define(self, value: IrInstruction | Argument) -> None:
        name, values = value.name, self.function.values
        if (name not in values and name not in self.function.labels) or self._is_new(name, value):
            values[name] = value

    def _is_new(self, name: str, place: IrInstruction | Argument | Span) -> bool:
        function = self.function
        first = function.values.get(name) or function.labels.get(name)
        function.has_clashing_names |= first is not None
        if first is None or (name.isdigit() and function.problems):
            return True  # after a damaged line the count is a guess, and a written number overrides it
        function.redefinitions.append((name, _name_span(place), _name_span(first)))
        return False

    def _numbered(self, name: str, place: IrInstruction | Span) -> str:
        """What has no name gets the next number. A written number may skip ahead, but not go back."""
        name = name or str(self.next_number)
        if not name.isdigit() or len(name) > _LONGEST_NUMBER:
            return name
        function, number = self.function, int(name)
        if number >= self.next_number:
            self.next_number = number + 1
            return name
        function.has_clashing_names = True
        if name not in function.values and name not in function.labels and not function.problems:
            message = f"numbers must rise: this must be `%{self.next_number}` or higher"
            function.problems.append(Problem(_name_span(place), message))
        return name


def _name_span(place: IrInstruction | Argument | IrBlock | Span) -> Span:
    return place.name_span if isinstance(place, IrInstruction) else place.span
