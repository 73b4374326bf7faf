"""Builds an instruction's form as the parser reduces it. Each public method is a rule of the grammar."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from lark import Token

from amdgpu_ls.syntax.ir import types
from amdgpu_ls.syntax.ir.entities import Entities, pointer_among
from amdgpu_ls.syntax.ir.forms import (
    MalformedError,
    Operation,
    Value,
    ValueKind,
)
from amdgpu_ls.syntax.ir.keywords import (
    ATOMIC_OPERATIONS,
    FLAGS,
    OPERAND_COUNTS,
    PREDICATES,
)
from amdgpu_ls.syntax.ir.parts import Children, extent, label_of, with_type
from amdgpu_ls.syntax.nearest import one_edit_away
from amdgpu_ls.text.wording import counted, did_you_mean

_OPERATIONS = ATOMIC_OPERATIONS | {"add", "sub", "and", "or", "xor", "fadd", "fsub"}
_LONGEST_INDEX = 10


def _flags(*words: Token | None) -> tuple[str, ...]:
    return tuple(word.value for word in words if word)


def _exactly(opcode: str, operands: list[Value], count: int) -> tuple[Value, ...]:
    if len(operands) != count:
        culprit = operands[min(count, len(operands) - 1)]
        message = f"`{opcode}` takes {counted(count, 'operand')}, not {len(operands)}"
        raise MalformedError(message, culprit.start, culprit.end)
    return tuple(operands)


def _ordered(operation: Operation, ordering: list[Token], count: int) -> Operation:
    operation.orderings = tuple(word.value for word in ordering if word.type == "ORDERING")
    if ordering and ordering[0].type == "SYNCSCOPE":
        operation.syncscope = ordering[0].split('"')[1]
    if not count and ordering:
        raise MalformedError(f"only `{operation.opcode} atomic` takes an ordering", *extent(ordering[0]))
    if len(operation.orderings) != count:
        wanted = "one ordering" if count == 1 else "two orderings"
        raise MalformedError(f"this `{operation.opcode}` takes {wanted}, such as `seq_cst`")
    return operation


def _plain_type(opcode: str, operands: Sequence[Value], indices: Sequence[int]) -> str:
    first = operands[0].type
    match opcode:
        case "resume":
            return "void"
        case "select":
            return operands[1].type
        case "extractelement":
            return types.scalar_of(first)
        case "shufflevector":
            return types.shaped_like(operands[2].type, types.scalar_of(first))
        case "extractvalue":
            for index in indices:
                first = types.member_of(first, index)
    return first


class Builder(Entities):
    def instruction(self, children: Children) -> Operation:
        name, operation, *trailers = children
        assert isinstance(operation, Operation)
        if name and operation.type == "void":
            raise MalformedError(f"this `{operation.opcode}` has no result to name", *extent(name))
        operation.is_named = bool(name)
        operation.attachments = tuple(word[1:] for word in trailers if word.type == "METADATA_NAME")
        if operation.opcode == "alloca":
            operation.type = pointer_among(trailers)
        return operation

    def binary(self, children: Children) -> Operation:
        opcode, words, left, right = children
        return Operation(opcode.value, left.type, (left, with_type(right, left.type)), flags=_flags(*words))

    def compare(self, children: Children) -> Operation:
        opcode, words, constant, left, right = children
        flags = _flags(*words, constant)
        if not flags or flags[-1] not in PREDICATES[opcode]:
            message = f"`{opcode}` needs one of its predicates: {', '.join(sorted(PREDICATES[opcode]))}"
            raise MalformedError(message, *extent(constant or [opcode, *words][-1]))
        operands = left, with_type(right, left.type)
        return Operation(opcode.value, types.shaped_like(left.type, "i1"), operands, flags=flags)

    def cast(self, children: Children) -> Operation:
        opcode, words, source, type_ = children
        return Operation(opcode.value, type_.text, (source,), flags=_flags(*words))

    def plain(self, children: Children) -> Operation:
        opcode, words, *items = children
        indices = [item for item in items if isinstance(item, int)]
        values = list(takewhile(lambda item: isinstance(item, Value), items))
        operands = _exactly(opcode, values, OPERAND_COUNTS[opcode])
        if bool(indices) != opcode.endswith("value"):
            message = "an operand needs its type" if indices else f"`{opcode}` needs an index"
            raise MalformedError(message)
        type_ = _plain_type(opcode, operands, indices)
        return Operation(opcode.value, type_, operands, flags=_flags(*words), indices=tuple(indices))

    def index(self, children: Children) -> int:
        (number,) = children
        if not number.isdigit() or len(number) > _LONGEST_INDEX:
            raise MalformedError(f"unexpected `{number[:40]}`; expected a type or an index", *extent(number))
        number.type = "INDEX"
        return int(number)

    def address(self, children: Children) -> Operation:
        opcode, words, element, operands = children
        vector = next((operand.type for operand in operands if types.is_vector(operand.type)), "")
        type_ = types.shaped_like(vector, types.scalar_of(operands[0].type))
        return Operation(opcode.value, type_, tuple(operands), (), _flags(*words), element_type=element.text)

    def phi(self, children: Children) -> Operation:
        words, type_, *pairs = children
        values = tuple(with_type(value, type_.text) for value, _ in pairs)
        return Operation("phi", type_.text, values, tuple(label for _, label in pairs), _flags(*words))

    def incoming(self, children: Children) -> tuple[Value, Value]:
        return children[0], label_of(children[1])

    def alloca(self, children: Children) -> Operation:
        attributes, element, count = children
        operands = (count,) if count else ()
        return Operation("alloca", "ptr", operands, flags=tuple(attributes), element_type=element.text)

    def load(self, children: Children) -> Operation:
        words, type_, pointer, ordering = children
        load = Operation("load", type_.text, (pointer,), flags=_flags(*words))
        return _ordered(load, ordering, "atomic" in words)

    def store(self, children: Children) -> Operation:
        words, operands, ordering = children
        store = Operation("store", operands=_exactly("store", operands, 2), flags=_flags(*words))
        return _ordered(store, ordering, "atomic" in words)

    def cmpxchg(self, children: Children) -> Operation:
        words, values, ordering = children
        operands = _exactly("cmpxchg", values, 3)
        exchange = Operation("cmpxchg", f"{{ {operands[1].type}, i1 }}", operands, flags=_flags(*words))
        return _ordered(exchange, ordering, 2)

    def atomicrmw(self, children: Children) -> Operation:
        words, arithmetic, values, ordering = children
        operands, flags = _exactly("atomicrmw", values, 2), _flags(*words, arithmetic)
        if FLAGS.issuperset(flags):
            raise MalformedError("`atomicrmw` needs an operation, such as `add`")
        if flags[-1] not in _OPERATIONS and (meant := one_edit_away(flags[-1], _OPERATIONS)):
            raise MalformedError(
                f"unknown word `{flags[-1]}`{did_you_mean(meant)}", *extent(arithmetic or words[-1])
            )
        return _ordered(Operation("atomicrmw", operands[1].type, operands, flags=flags), ordering, 1)

    def fence(self, children: Children) -> Operation:
        return _ordered(Operation("fence"), children[0], 1)

    def va_arg(self, children: Children) -> Operation:
        return Operation("va_arg", children[1].text, (children[0],))

    def call(self, children: Children) -> Operation:
        before, space, type_, callee, arguments, after, *bundles = children
        callee = with_type(callee, types.pointer_in(space) if space else "")
        operands = [*arguments, *(value for bundle in bundles for value in bundle)]
        if callee.kind is ValueKind.LOCAL:
            operands.append(callee)
        return Operation(
            "call",
            type_.result or type_.text,
            tuple(operands),
            flags=tuple(word for word in before if word in FLAGS),
            callee=callee,
            argument_count=len(arguments),
            attributes=before | after,
        )

    def arguments(self, children: Children) -> list[Value]:
        return list(filter(None, children))

    def argument(self, children: Children) -> Value:
        type_, attributes, value = children
        return Value(value.kind, value.start, value.end, type_.text, attributes)

    def bundle(self, children: Children) -> list[Value]:
        return list(children[1])

    def plain_call(self, children: Children) -> Operation:
        tail, call = children
        assert isinstance(call, Operation)
        return replace(call, flags=_flags(tail) + call.flags)

    def invoke(self, children: Children) -> Operation:
        call, *labels = children
        assert isinstance(call, Operation)
        return replace(call, opcode="invoke", labels=tuple(labels))

    def callbr(self, children: Children) -> Operation:
        call, fallthrough, indirect = children
        assert isinstance(call, Operation)
        return replace(call, opcode="callbr", labels=(fallthrough, *indirect))

    def ret(self, children: Children) -> Operation:
        type_, value = children
        if value is None and type_.text != "void":
            raise MalformedError("the statement ends too early; expected a value")
        if value and type_.text == "void":
            raise MalformedError("`ret void` takes no value", value.start, value.end)
        return Operation("ret", operands=(with_type(value, type_.text),) if value else ())

    def jump(self, children: Children) -> Operation:
        return Operation("br", labels=tuple(children))

    def branch(self, children: Children) -> Operation:
        return Operation("br", operands=(children[0],), labels=tuple(children[1:]))

    def switch(self, children: Children) -> Operation:
        return Operation("switch", operands=tuple(children[::2]), labels=tuple(children[1::2]))

    def indirectbr(self, children: Children) -> Operation:
        return Operation("indirectbr", operands=(children[0],), labels=tuple(children[1]))

    def unreachable(self, children: Children) -> Operation:
        return Operation("unreachable")

    def landingpad(self, children: Children) -> Operation:
        return Operation("landingpad", children[0].text, tuple(children[2::2]))

    def pad(self, children: Children) -> Operation:
        opcode, parent, arguments = children
        return Operation(opcode.value, "token", (with_type(parent, "token"), *arguments))

    def catchswitch(self, children: Children) -> Operation:
        parent, handlers, unwind = children
        labels = tuple(filter(None, (*handlers, unwind)))
        return Operation("catchswitch", "token", (with_type(parent, "token"),), labels)

    def catchret(self, children: Children) -> Operation:
        return Operation("catchret", "void", (with_type(children[0], "token"),), (children[1],))

    def cleanupret(self, children: Children) -> Operation:
        pad, unwind = children
        return Operation("cleanupret", "void", (with_type(pad, "token"),), (unwind,) if unwind else ())
