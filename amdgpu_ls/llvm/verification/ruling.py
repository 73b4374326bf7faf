"""What LLVM's verifiers made of a file."""

from dataclasses import dataclass, field
from typing import NamedTuple

from amdgpu_ls.llvm.verification.llvm_errors import Origin
from amdgpu_ls.text.span import Span


class Objection(NamedTuple):
    span: Span
    """In the file."""
    message: str
    origin: Origin
    related: tuple[Span, ...] = ()
    is_placed: bool = True
    """False where LLVM names no more than a function or a block."""
    names_operand: bool = False


class Ruling(NamedTuple):
    """With no objections and not `accepted`, LLVM never got to it."""

    objections: tuple[Objection, ...] = ()
    accepted: bool = False
    status: str = ""
    accepted_by_another: bool = False
    """The chosen LLVM refuses it, but one that the file may be for does not."""


@dataclass
class Verification:
    module: Ruling = field(default_factory=Ruling)
    """On all that lies outside functions."""
    functions: dict[str, Ruling] = field(default_factory=dict)
