"""A type is its spelling as LLVM prints it: `<4 x i32>`, `ptr addrspace(1)`, `%T`. Unknown is ""."""

import re

from amdgpu_ls.syntax.ir.keywords import FLOAT_TYPES

FLOAT_WIDTHS = {"half": 16, "bfloat": 16, "float": 32, "double": 64, "fp128": 128}
FLOAT_SUFFIXES = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64"}
"""As in the name of an overloaded intrinsic."""

_SEQUENCE = re.compile(r"[<\[]((?:vscale x )?\w+) x (.*)[>\]]", re.DOTALL)
_STRUCTURE = re.compile(r'[<\[{(]|[>\]})]|,|"[^"]*"')
_POINTER = re.compile(r"ptr(?: addrspace\((\d{1,9})\))?")
_INDIRECT = re.compile(r'[%"]|\bb\d|x86_mmx')
_INTEGER = re.compile(r"i(\d{1,9})")


def is_vector(type_: str) -> bool:
    return type_.startswith("<") and not type_.startswith("<{")


def scalar_of(type_: str) -> str:
    """A vector's element, or the type itself."""
    return member_of(type_, 0) if is_vector(type_) else type_


def shaped_like(model: str, scalar: str) -> str:
    """A vector of `scalar` if `model` is a vector, and as long."""
    found = _SEQUENCE.fullmatch(model) if is_vector(model) else None
    return f"<{found[1]} x {scalar}>" if found and scalar else scalar


def member_of(type_: str, index: int) -> str:
    if found := _SEQUENCE.fullmatch(type_):
        return found[2]
    members = members_of(type_)
    return members[index] if 0 <= index < len(members) else ""


def members_of(type_: str) -> list[str]:
    """The fields of a literal structure."""
    if not type_.startswith(("{ ", "<{ ")):
        return []
    inner = type_[type_.index("{") + 1 : type_.rindex("}")]
    members, start, depth = [], 0, 0
    for mark in _STRUCTURE.finditer(inner):
        depth += (mark[0] in "<[{(") - (mark[0] in ">]})")
        if mark[0] == "," and not depth:
            members.append(inner[start : mark.start()].strip())
            start = mark.end()
    return [*members, inner[start:].strip()]


def integer_width(type_: str) -> int | None:
    found = _INTEGER.fullmatch(type_)
    return int(found[1]) if found else None


def width_of(type_: str) -> int | None:
    """In bits, of an integer, a float, or a vector of a fixed number of them."""
    scalar = scalar_of(type_)
    width = integer_width(scalar) or FLOAT_WIDTHS.get(scalar)
    count = type_[1:].partition(" ")[0] if is_vector(type_) else "1"
    return width * int(count) if width and count.isdigit() and len(count) < 10 else None


def is_float(type_: str) -> bool:
    return type_ in FLOAT_TYPES


def is_pointer(type_: str) -> bool:
    return type_ == "ptr" or type_.startswith("ptr addrspace(")


def is_plain(type_: str) -> bool:
    """Whether its spelling says all about it. A name may stand for any type, and bytes are after LLVM 22."""
    return bool(type_) and not _INDIRECT.search(type_)


def address_space_of(type_: str) -> int | None:
    """Of a pointer or a vector of pointers."""
    found = _POINTER.fullmatch(scalar_of(type_))
    return int(found[1] or 0) if found else None


def pointer_in(spelling: str) -> str:
    """The pointer type for a text that may hold `addrspace(N)`."""
    space = spelling.partition("(")[2].rpartition(")")[0].strip().lstrip("0")
    return f"ptr addrspace({space})" if space else "ptr"
