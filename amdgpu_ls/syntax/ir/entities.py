"""Builds the forms of what stands outside function bodies. Each public method is a rule of the grammar."""

from dataclasses import replace

from lark import Token

from amdgpu_ls.syntax.ir import types
from amdgpu_ls.syntax.ir.forms import (
    Attributes,
    Definition,
    Header,
    MalformedError,
    Remark,
    Setting,
    Value,
    ValueKind,
)
from amdgpu_ls.syntax.ir.keywords import (
    CONVENTIONS,
    NUMBERED_CONVENTIONS,
)
from amdgpu_ls.syntax.ir.parts import Children, Parts, Type, extent
from amdgpu_ls.syntax.names import unquoted


def calling_convention(attributes: Attributes) -> str:
    """By its name also when it is spelt `cc 89`. The default is `ccc`."""
    for word, value in attributes.items():
        if word in CONVENTIONS:
            return word
        if word.startswith("cc") and (number := word[2:] or value).isdigit():
            return NUMBERED_CONVENTIONS.get(number, f"cc{number}")
    return "ccc"


def pointer_among(children: Children) -> str:
    spaces = (child for child in children if isinstance(child, Token) and child.type == "ADDRSPACE")
    return types.pointer_in(next(spaces, ""))


class Entities(Parts):
    def header(self, children: Children) -> Header:
        before, result, name, parameters, *rest = children
        name.type = "GLOBAL_DEF"
        attributes: Attributes = dict(child for child in rest if type(child) is tuple)
        own = Value(ValueKind.GLOBAL, *extent(name), pointer_among(rest))
        fixed, is_variadic = parameters
        return Header(own, calling_convention(before), result.text, fixed, is_variadic, attributes, before)

    def define(self, children: Children) -> Header:
        header: Header = children[0]
        return replace(header, has_body=True)

    def declare(self, children: Children) -> Header:
        header: Header = children[-1]
        return header

    def variable(self, children: Children) -> Definition:
        place = next(place for place, child in enumerate(children) if isinstance(child, Type))
        if children[place + 1] is None and not {"external", "extern_weak"} & set(children[:place]):
            raise MalformedError("a variable that is not `external` needs a value")
        return Definition(pointer_among(children), children[-1])

    def alias(self, children: Children) -> Definition:
        return Definition(next(child.type for child in children if isinstance(child, Value)))

    def type_definition(self, children: Children) -> Definition:
        name, *body = children
        name.type = "TYPE_DEF"
        return Definition(body[0].text if body else "opaque")

    def definition(self, children: Children) -> Definition:
        return Definition()

    def group(self, children: Children) -> Definition:
        children[0].type = "GROUP_DEF"
        return Definition(attributes=children[1])

    def setting(self, children: Children) -> Setting:
        key, value = children
        if key not in ("triple", "datalayout"):
            raise MalformedError(f"unexpected `{key[:40]}`; expected `triple` or `datalayout`", *extent(key))
        return Setting(key.value, unquoted(value))

    def remark(self, children: Children) -> Remark:
        return Remark()

    use_list_order = remark

    def block_order(self, children: Children) -> Remark:
        children[1].type = "FOREIGN_LABEL"
        return Remark()
