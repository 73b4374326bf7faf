"""Builds a machine function from the code lines of its YAML document."""

import re
from dataclasses import replace
from itertools import pairwise

from amdgpu_ls.blocks import Block, BlockEdit
from amdgpu_ls.isa.target import Target
from amdgpu_ls.machine.decoded import DecodedInstr, decode
from amdgpu_ls.machine.function import MachineBlock, branch_targets, falls_through
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.layout import fitting_opcode
from amdgpu_ls.machine.patch import Patch
from amdgpu_ls.memo import analysis, carry_over
from amdgpu_ls.readers.mir.function import BlockHeader, DecodedLine, Field, MirFunction
from amdgpu_ls.readers.mir.inline_asm import classes_in_asm, inline_asm_in, read_inline_asm
from amdgpu_ls.readers.mir.parse_recovery import opaque_blocks
from amdgpu_ls.readers.mir.patching import (
    declarations,
    is_above_terminators,
    is_named_by_others,
    keep_unchanged,
)
from amdgpu_ls.readers.mir.source_map import placed, syntax_of
from amdgpu_ls.syntax.comments import yaml_keys
from amdgpu_ls.syntax.mir.fields import Node, parse_field
from amdgpu_ls.syntax.mir.parser import Label, LiveIns, Successors, number_in
from amdgpu_ls.syntax.mir.statement import Brace, Operation, Statement, parse_line
from amdgpu_ls.syntax.problem import Unreadable
from amdgpu_ls.text.problem import Problem
from amdgpu_ls.text.span import Span

_LABEL_START = re.compile(r"\s*(bb\.\d+|bb\.\w*|bb?\.?(?=:?$))")
_BODY_START = re.compile(r" *body\s*:\s*\|[-+\d]*\s*(#.*)?$")
# Nobody needs to write these, and llc prints them even under `-simplify-mir`.
_ALWAYS_PRINTED = (("alignment",), ("frameInfo", "maxAlignment"), ("machineFunctionInfo", "maxKernArgAlign"))


def read_mir_function(
    lines: tuple[str, ...],
    target: Target,
    *,
    is_dump: bool = False,
    is_from_llc: bool | None = None,
    earlier: MirFunction | None = None,
) -> MirFunction:
    """Where the caller does not know who made it, its form tells.

    `earlier` is the function before an edit, for the same target. It is spent unless it is returned.
    """
    if earlier and earlier.lines == lines:
        return earlier
    function = earlier and _with_one_block_reread(earlier, lines)
    function = function or _read_whole(lines, target, is_dump, earlier.decoded_lines if earlier else {})
    function.opaque_blocks = opaque_blocks(function)
    is_in_full = all(function.setting(*path) for path in _ALWAYS_PRINTED)
    function.is_from_llc = is_dump or is_in_full if is_from_llc is None else is_from_llc
    return function


def _read_whole(
    lines: tuple[str, ...], target: Target, is_dump: bool, known: dict[str, DecodedLine]
) -> MirFunction:
    function = MirFunction("", Span(0, 0, 0, 0), lines, [], [], target=target, is_dump=is_dump)
    end = next((i for i, line in enumerate(lines) if line.startswith("...")), len(lines))
    keys = list(yaml_keys(lines[:end]).items())
    for (start, key), (stop, _) in pairwise([*keys, (end, "")]):
        if key == "body":
            function.body = range(start + 1, stop)
            if function.body and not _BODY_START.match(lines[start]):
                function.problems.append(Problem(_whole_line(function, start), "expected `body: |`"))
            _BodyReader(function, known).read(function.body)
        elif key != "callSites":  # LLVM writes block lists inside its braces, which is not YAML
            _read_field(function, key, start, stop)
    _name(function, keys[0][0] if keys else 0)
    _link_blocks(function)
    _state_properties(function)
    read_inline_asm(function, inline_asm_in(function))
    return function


def _with_one_block_reread(earlier: MirFunction, lines: tuple[str, ...]) -> MirFunction | None:
    """None if the edit may change how any other block or field reads, or where this one leads."""
    body = earlier.body
    if not (earlier.name and (edit := earlier.edited_block(lines, body.stop))):
        return None
    old, own, reach = edit.block, edit.new_lines, _reach(earlier)
    is_last_field = old.span.line in body and all(each.line < body.start for each in earlier.fields.values())
    has_own_lines = edit.lines.stop == body.stop or _LABEL_START.match(lines[own.stop])
    if not (is_last_field and has_own_lines and all(lines[line][:reach].isspace() for line in own)):
        return None

    function = replace(earlier, lines=lines, blocks=[], headers={}, problems=[], unread_lines=[], memo={})
    _BodyReader(function, earlier.decoded_lines).read(own)
    if len(function.blocks) != 1:
        return None
    (new,) = function.blocks
    if (new.name, _exits(function, new)) != (old.name, _exits(earlier, old)):
        return None
    return _spliced(function, earlier, edit)


def _spliced(
    function: MirFunction, earlier: MirFunction, edit: BlockEdit[MachineInstr]
) -> MirFunction | None:
    """`function` has only the edited block so far. It gets the rest, and the analyses that still hold."""
    block, (new,), body = edit.block, function.blocks, earlier.body
    went, came = keep_unchanged(block, new)
    # Of `earlier`, while it is still whole:
    was_above, declared = is_above_terminators(block, went), declarations(earlier, went + came)
    outline, asm_classes = (earlier.wave_size, earlier.headers[block].live_names), classes_in_asm(earlier)

    function.blocks, function.body = edit.blocks_with(new), range(body.start, body.stop + edit.shift)
    function.headers = earlier.headers | {block: function.headers[new]}
    for below in function.blocks[block.index + 1 :] if edit.shift else ():
        function.headers[below].move(edit.shift)
    if any(function.register_classes.get(name) != each for name, each in asm_classes.items()):
        return None
    read_inline_asm(function, came)

    redeclared = {name for name, _, _ in declared ^ declarations(function, went + came)}
    is_patch = (
        was_above
        and is_above_terminators(block, came)
        and outline == (function.wave_size, function.headers[block].live_names)
        and not is_named_by_others(function, redeclared, came)
    )
    carry_over(earlier, function, Patch(function, block, went + came) if is_patch else None)
    return function


def _reach(function: MirFunction) -> int:
    """How far a line of the body must be indented."""
    return function.lines[function.body.start - 1].index("body") + 1


def _decode_line(line: str, target: Target) -> DecodedLine:
    return tuple(
        [(each, _decode(each, target) if type(each) is Operation else None) for each in parse_line(line)]
    )


def _decode(syntax: Operation, target: Target) -> DecodedInstr:
    opcode = fitting_opcode(syntax.name, syntax.operands, target.llvm_version)
    return decode(syntax.name, opcode, syntax.operands, target, syntax.memory, syntax.flags)


def _state_properties(function: MirFunction) -> None:
    if listed := function.fields.get("registers"):
        function.declared_classes = _classes_in(listed.value)
    is_entry = function.setting("machineFunctionInfo", "isEntryFunction")
    function.is_entry_function = {"true": True, "false": False}.get(is_entry)
    function.is_from_global_isel = function.setting("legalized") == "true"


@analysis
def _classes_in(registers: Node) -> dict[str, str]:
    return {f"%{item.text_of('id')}": item.text_of("class") for item in registers.children}


def _read_field(function: MirFunction, key: str, start: int, stop: int) -> None:
    value = parse_field("\n".join(function.lines[start:stop]))
    if isinstance(value, Problem):
        function.problems.append(value._replace(span=value.span.shifted(start)))
    else:
        function.fields[key] = Field(start, value)


def _name(function: MirFunction, first_key: int) -> None:
    if name := function.fields.get("name"):
        function.name, function.span = name.value.text, name.value.span.shifted(name.line)
    elif function.lines:
        function.span = _whole_line(function, first_key)
        if not function.problems:
            function.problems.append(Problem(function.span, "this function has no `name:`"))


def _whole_line(function: MirFunction, line: int) -> Span:
    text = function.lines[line]
    return Span.on_line(line, len(text) - len(text.lstrip()), len(text))


class _BodyReader:
    def __init__(self, function: MirFunction, known: dict[str, DecodedLine]) -> None:
        self.function, self.known = function, known
        self.block: MachineBlock | None = None
        self.bundle: MachineInstr | None = None
        self.open_brace: Span | None = None

    def read(self, rows: range) -> None:
        lines, known, kept = self.function.lines, self.known, self.function.decoded_lines
        reach = _reach(self.function)
        for line in rows:
            problems = len(self.function.problems)
            text = lines[line]
            statements = kept[text] = (
                known.get(text) or kept.get(text) or _decode_line(text, self.function.target)
            )
            for statement, decoded in statements:
                if decoded and type(statement) is Operation:
                    instruction = MachineInstr(decoded, statement, line, self.bundle)
                    (self.block or self._unlabelled(line)).append(instruction)
                else:
                    self._take(statement, line)
            is_at_margin = not lines[line][:reach].isspace() and not self.function.is_dump
            if is_at_margin and problems == len(self.function.problems):
                self._complain(_whole_line(self.function, line), "a line of the body must be indented")
        self._end_block()

    def _take(self, statement: Statement, line: int) -> None:
        match statement:
            case Label(number, mention, attributes, mentions):
                name, span = placed(mention, line)
                header = self._start_block(f"bb.{number}", span)
                header.ir_name, header.attributes = "".join(name.split(".", 2)[2:]), attributes
                header.mentions = [placed(other, line) for other in mentions]
            case Successors(blocks):
                header = self._header(line)
                header.successors = [*(header.successors or []), *(placed(block, line) for block in blocks)]
                header.successors_span = _whole_line(self.function, line)
            case LiveIns(registers):
                self._header(line).liveins += [placed(register, line) for register in registers]
            case Brace(column, opens):
                self._brace(Span.on_line(line, column, column + 1), opens)
            case Unreadable(start, end, message):
                self._skip(Span.on_line(line, start, end), message)

    def _skip(self, span: Span, message: str) -> None:
        self._complain(span, message)
        self.function.unread_lines.append(span.line)
        if label := _LABEL_START.match(self.function.lines[span.line]):
            self._start_block(label[1], Span.on_line(span.line, *label.span(1)))
        elif self.block is None:
            self._start_block("", span)
        self.function.blocks[-1].has_parse_error = True

    def _brace(self, span: Span, opens: bool) -> None:
        last = self.block.instructions[-1] if self.block and self.block.instructions else None
        has_parse_error = bool(self.block and self.block.has_parse_error)
        if opens and self.open_brace:
            self._complain(self.open_brace, "this bundle is never closed")
        elif opens and not (last and last.line == span.line) and not has_parse_error:
            self._complain(span, "a bundle's `{` must follow its first instruction")
        elif not opens and not self.open_brace and not has_parse_error:
            self._complain(span, "this `}` closes no bundle")
        self.bundle, self.open_brace = (last, span) if opens else (None, None)

    def _header(self, line: int) -> BlockHeader:
        block = self.block or self._unlabelled(line)
        header = self.function.headers[block]
        if block.instructions:
            self._complain(_whole_line(self.function, line), "this belongs above the block's instructions")
        else:
            header.last_line = line
        return header

    def _unlabelled(self, line: int) -> MachineBlock:
        self._complain(_whole_line(self.function, line), "expected a label such as `bb.0:` above this")
        self._start_block("", _whole_line(self.function, line))
        self.function.blocks[-1].has_parse_error = True
        return self.function.blocks[-1]

    def _start_block(self, name: str, span: Span) -> BlockHeader:
        self._end_block()
        self.block = Block(name, len(self.function.blocks), span)
        self.function.blocks.append(self.block)
        header = self.function.headers[self.block] = BlockHeader(last_line=span.line)
        return header

    def _end_block(self) -> None:
        if self.open_brace:
            self._complain(self.open_brace, "this bundle is never closed")
        self.bundle = self.open_brace = None

    def _complain(self, span: Span, message: str) -> None:
        self.function.problems.append(Problem(span, message))


def _link_blocks(function: MirFunction) -> None:
    for block in function.blocks:
        names, runs_on = _exits(function, block)
        for name in names:
            if successor := function.blocks_by_name.get(name):
                block.link_to(successor)
        if runs_on and block.index + 1 < len(function.blocks):
            block.link_to(function.blocks[block.index + 1])


def _exits(function: MirFunction, block: MachineBlock) -> tuple[list[str], bool]:
    """The blocks that it lists or else branches to, and whether the next one is a successor besides."""
    if (listed := function.headers[block].successors) is not None or function.is_dump:
        return [f"bb.{number_in(name)}" for name, _ in listed or ()], False
    mentioning = (each for each in block.instructions if syntax_of(each).mentioned)
    return [name for each in mentioning for name in branch_targets(each)], falls_through(block)
