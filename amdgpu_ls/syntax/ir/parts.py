"""Builds the parts that all statements share: types, values, attributes and metadata.

Each public method is a rule of the grammar. Where a rule learns what a token stands for, it changes the
token's type to say so, and the parser reads that off afterwards.
"""

import re
from typing import Any, NamedTuple

from lark import Token

from amdgpu_ls.syntax.ir.forms import Attributes, InlineAsm, MalformedError, Parameter, Value, ValueKind
from amdgpu_ls.syntax.ir.types import pointer_in
from amdgpu_ls.syntax.names import unquoted

Children = list[Any]
_ATTRIBUTE = re.compile(r"(#?\w+)\s*[=(]?\s*(.*?)\s*\)?", re.DOTALL)
_VALUE_KINDS = {"LOCAL": ValueKind.LOCAL, "GLOBAL": ValueKind.GLOBAL}
_CLOSERS = {"[": "]", "<": ">", "{": "}"}


class Type(NamedTuple):
    text: str
    start: int
    end: int
    result: str = ""
    """What it returns, if it is a function type."""


class Parameters(NamedTuple):
    fixed: tuple[Parameter, ...]
    is_variadic: bool


def extent(first: Token, last: Token | None = None) -> tuple[int, int]:
    return first.start_pos or 0, (last or first).end_pos or 0


def with_type(value: Value, type_: str) -> Value:
    return value._replace(type=type_)


def label_of(name: Token) -> Value:
    name.type = "LABEL"
    return Value(ValueKind.LABEL, *extent(name), "label")


def _last(closing: list[Token], wanted: str) -> Token:
    """The grammar has one rule for all closing brackets, which keeps its tables small."""
    if "".join(closing) != wanted:
        raise MalformedError(f"unexpected `{closing[-1]}`; expected `{wanted}`", *extent(closing[-1]))
    return closing[-1]


class Parts:
    def _listed(self, children: Children) -> Children:
        return children

    types = typed_list = labels = words = closing = asm_head = ordering = _listed

    def _first(self, children: Children) -> Any:
        return children[0] if children else None

    opening = block_address_head = end_of_node = attachment = trailer = unwind = ellipsis = _first

    def simple_type(self, children: Children) -> Type:
        (word,) = children
        return Type(pointer_in(word) if word.startswith("ptr") else word.value, *extent(word))

    special_type = simple_type

    def named_type(self, children: Children) -> Type:
        (name,) = children
        name.type = "TYPE_NAME"
        return Type("%" + unquoted(name[1:]) if name[2:-1].isidentifier() else name.value, *extent(name))

    def pointer_type(self, children: Children) -> Type:
        pointee, star = children
        if pointee.text == "void":
            raise MalformedError("there is no pointer to `void`; write `ptr`", pointee.start, star.end_pos)
        return Type(pointer_in(star), pointee.start, star.end_pos)

    def function_type(self, children: Children) -> Type:
        result, parameters = children
        texts = [parameter.type for parameter in parameters.fixed] + ["..."] * parameters.is_variadic
        return Type(f"{result.text} ({', '.join(texts)})", result.start, result.end, result.text)

    def array_type(self, children: Children) -> Type:
        return self._sequence("[{} x {}]", *children)

    def vector_type(self, children: Children) -> Type:
        return self._sequence("<{} x {}>", *children)

    def _sequence(self, layout: str, count: Token, element: Type) -> Type:
        return Type(layout.format(" ".join(count[:-1].split()), element.text), extent(count)[0], element.end)

    def structure(self, children: Children) -> Type:
        opening, types, *closing = children
        text = "{ " + ", ".join(type_.text for type_ in types) + " }" if types else "{}"
        return Type(text if opening == "{" else f"<{text}>", *extent(opening, closing[-1]))

    def target_type(self, children: Children) -> Type:
        return Type(f"target({', '.join(children)})", *extent(children[0]))

    def target_parameter(self, children: Children) -> str:
        (parameter,) = children
        if isinstance(parameter, Type):
            return parameter.text
        parameter.type = "INDEX"
        return str(parameter)

    def parameters(self, children: Children) -> Parameters:
        if None in children[:-1]:
            raise MalformedError("`...` must be the last parameter")
        return Parameters(tuple(filter(None, children)), None in children)

    def parameter(self, children: Children) -> Parameter:
        type_, attributes, name = children
        if name is None:
            return Parameter(type_.text, attributes, type_.start, type_.end, is_named=False)
        name.type = "PARAMETER"
        return Parameter(type_.text, attributes, *extent(name), is_named=True)

    def value(self, children: Children) -> Value:
        return Value(_VALUE_KINDS.get(children[0].type, ValueKind.CONSTANT), *extent(*children))

    def aggregate(self, children: Children) -> Value:
        opening, _, closing = children
        return Value(ValueKind.CONSTANT, *extent(opening, _last(closing, _CLOSERS.get(opening, "}>"))))

    def expression(self, children: Children) -> Value:
        return Value(ValueKind.CONSTANT, *extent(children[0], _last(children[-1], ")")))

    def block_address(self, children: Children) -> Value:
        children[2].type = "FOREIGN_LABEL"
        return self.expression(children)

    def asm(self, children: Children) -> Value:
        (keyword, words, *_), text, constraints = children
        asm = InlineAsm(text[1:-1], constraints[1:-1], "sideeffect" in words)
        return Value(ValueKind.ASM, *extent(keyword, constraints), asm=asm)

    def typed(self, children: Children) -> Value:
        type_, value = children
        return with_type(value, type_.text)

    def label(self, children: Children) -> Value:
        return label_of(children[0])

    def attributes(self, children: Children) -> Attributes:
        return dict(children)

    def attribute(self, children: Children) -> tuple[str, str]:
        key, *rest = children
        if key.type == "STRING":
            return unquoted(key), unquoted(rest[0]) if rest else ""
        if rest:
            return key.value, rest[0].text
        found = _ATTRIBUTE.fullmatch(key)
        return (found[1], found[2]) if found else (key.value, "")

    def node(self, children: Children) -> Value:
        first, last = children[0], children[-1]
        for child in children:
            if isinstance(child, Token) and child.type == "STRING":
                child.type = "METADATA_STRING"
        if first.type != "METADATA_ID":
            _last([last], "}" if first.type == "TUPLE" else ")")
        return Value(ValueKind.METADATA, *extent(first, last), "metadata")

    def metadata(self, children: Children) -> Value:
        (held,) = children
        start, end = (held.start, held.end) if isinstance(held, Value) else extent(held)
        return Value(ValueKind.METADATA, start, end, "metadata")
