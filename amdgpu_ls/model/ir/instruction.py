"""An IR instruction and its operands. Types are text, as in `syntax/ir/types.py`."""

import re

from amdgpu_ls.blocks import Instruction
from amdgpu_ls.isa.intrinsics import Intrinsic, intrinsic
from amdgpu_ls.model.ir.mentions import local_name_from, name_from
from amdgpu_ls.syntax.ir.cutter import Cut
from amdgpu_ls.syntax.ir.forms import Attributes, InlineAsm, Operation, Value, ValueKind
from amdgpu_ls.syntax.ir.keywords import TERMINATORS
from amdgpu_ls.syntax.ir.statement import Statement
from amdgpu_ls.syntax.ir.types import address_space_of, integer_width
from amdgpu_ls.text.span import Span

__all__ = ["UNDEFINED", "InlineAsm", "IrInstruction", "Operand", "ValueKind"]

UNDEFINED = ("undef", "poison")
_INTEGER = re.compile(r"-?[0-9]{1,100}|u0x[0-9A-Fa-f]+")
_NAMED_INTEGERS = {"true": 1, "false": 0, "zeroinitializer": 0}
_POINTER_OPERANDS = {"load": 0, "store": 1, "atomicrmw": 0, "cmpxchg": 0, "getelementptr": 0}


class Operand:
    __slots__ = ("_cut", "_value", "kind", "name", "type")

    def __init__(self, cut: Cut, statement: Statement, value: Value) -> None:
        self._cut, self._value = cut, value
        self.kind = kind = value.kind
        self.type = value.type
        """As written at this use."""
        self.name = ""
        """Of a local, a label or a global, without sigil or quotes."""
        if kind is ValueKind.LOCAL or kind is ValueKind.LABEL:
            self.name = local_name_from(statement.after_sigil(value.start, value.end))
        elif kind is ValueKind.GLOBAL:
            self.name = name_from(statement.after_sigil(value.start, value.end))

    @property
    def span(self) -> Span:
        """The value alone, without its type."""
        return self._cut.place(self._value.start, self._value.end)

    @property
    def text(self) -> str:
        assert isinstance(self._cut.reading, Statement)
        return self._cut.reading.spelling(self._value.start, self._value.end)

    @property
    def attributes(self) -> Attributes:
        return self._value.attributes

    @property
    def is_local(self) -> bool:
        return self.kind is ValueKind.LOCAL

    @property
    def is_undefined(self) -> bool:
        return self.kind is ValueKind.CONSTANT and self.text in UNDEFINED

    @property
    def integer(self) -> int | None:
        """The value of an integer constant, as written: `i32 -1` is -1 and `i1 true` is 1."""
        if self.kind is not ValueKind.CONSTANT or integer_width(self.type) is None:
            return None
        text = self.text
        if not _INTEGER.fullmatch(text):
            return _NAMED_INTEGERS.get(text)
        return int(text[1:], 16) if text[0] == "u" else int(text)

    def __repr__(self) -> str:
        return f"<operand {self.type} {self.text}>"


class IrInstruction(Instruction):
    __slots__ = (
        "_labels",
        "_operands",
        "callee",
        "cut",
        "form",
        "intrinsic",
        "name",
        "opcode",
        "statement",
        "type",
    )

    def __init__(self, cut: Cut, statement: Statement, form: Operation) -> None:
        self.cut, self.statement, self.form = cut, statement, form
        self.line = cut.line
        self.opcode = form.opcode
        self.type = form.type
        """Of its result: "void" with none, and "" where it depends on a named type."""
        self.name = local_name_from(statement.slots[0]) if form.is_named else ""
        """Of its result, without `%`. A result with no name has its number, and "" means no result."""
        self.callee = Operand(cut, statement, form.callee) if form.callee else None
        self.intrinsic: Intrinsic | None = None
        if self.callee and self.callee.kind is ValueKind.GLOBAL:
            self.intrinsic = intrinsic(self.callee.name)
        self._operands: tuple[Operand, ...] | None = None
        self._labels: tuple[Operand, ...] | None = None

    @property
    def span(self) -> Span:
        return self.cut.span

    @property
    def name_span(self) -> Span:
        """Its result's name, or all of it when no name is written."""
        if not self.form.is_named:
            return self.span
        name = self.statement.template.names[0]
        return self.cut.place(name.start, name.end)

    @property
    def text(self) -> str:
        return self.cut.text.lstrip()

    @property
    def operands(self) -> tuple[Operand, ...]:
        """The values that it reads, in order. A call's arguments, then its bundles and an indirect callee."""
        if self._operands is None:
            self._operands = self._placed(self.form.operands)
        return self._operands

    @property
    def arguments(self) -> tuple[Operand, ...]:
        return self.operands[: self.form.argument_count]

    @property
    def callee_name(self) -> str:
        """The function that it calls directly, or ""."""
        return self.callee.name if self.callee and self.callee.kind is ValueKind.GLOBAL else ""

    @property
    def asm(self) -> InlineAsm | None:
        return self.form.callee.asm if self.form.callee else None

    @property
    def attributes(self) -> Attributes:
        """A call's own attributes. A group is a key such as `#0`."""
        return self.form.attributes

    @property
    def is_terminator(self) -> bool:
        return self.opcode in TERMINATORS

    @property
    def labels(self) -> tuple[Operand, ...]:
        if self._labels is None:
            self._labels = self._placed(self.form.labels)
        return self._labels

    @property
    def targets(self) -> tuple[Operand, ...]:
        """A terminator's labels as written: true before false, and a switch's default first."""
        return () if self.opcode == "phi" else self.labels

    @property
    def incoming(self) -> list[tuple[Operand, Operand]]:
        """A phi's values, each with its label."""
        if self.opcode != "phi":
            return []
        return list(zip(self.operands, self.labels, strict=True))

    @property
    def flags(self) -> tuple[str, ...]:
        """Such as `nsw` and `tail`. A comparison's predicate and an `atomicrmw`'s operation come last."""
        return self.form.flags

    @property
    def pointer(self) -> Operand | None:
        """The address of a load, a store, an atomic or a `getelementptr`."""
        index = _POINTER_OPERANDS.get(self.opcode)
        return None if index is None else self.operands[index]

    @property
    def address_space(self) -> int | None:
        """Of `pointer`, or of an `alloca`."""
        if self.opcode == "alloca":
            return address_space_of(self.type)
        return address_space_of(pointer.type) if (pointer := self.pointer) else None

    @property
    def ordering(self) -> str:
        """Such as `acquire`, or "" if it is not atomic. For a `cmpxchg`, the one on success."""
        return self.form.orderings[0] if self.form.orderings else ""

    @property
    def syncscope(self) -> str:
        """Such as `workgroup`, or "" for the whole system."""
        return self.form.syncscope

    @property
    def is_volatile(self) -> bool:
        return "volatile" in self.form.flags

    def _placed(self, values: tuple[Value, ...]) -> tuple[Operand, ...]:
        return tuple([Operand(self.cut, self.statement, value) for value in values])

    def __repr__(self) -> str:
        return f"<{self.text}>"
