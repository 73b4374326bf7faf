"""What a rule reports."""

from collections.abc import Hashable, Iterable
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.text.span import Located, Span


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"
    HINT = "hint"

    @property
    def is_alarm(self) -> bool:
        return self in (Severity.ERROR, Severity.WARNING)


class Basis(Enum):
    """What a finding rests on, which decides what can overrule it."""

    BEHAVIOUR = auto()
    """What the instructions do. Nothing overrules that."""
    INTENT = auto()
    """A person would not mean it, but LLVM relies on it, so it is no evidence against LLVM's output."""
    GRAMMAR = auto()
    NAMES = auto()
    INTRINSICS = auto()
    OPERANDS = auto()
    """These four are our account of one LLVM, and another may accept more."""
    BODY = auto()
    """Something is missing from the function's body, so it takes all of that to tell."""
    DECLARATIONS = auto()
    """Something is missing from what surrounds the body, which a dump leaves out."""
    OPTIONS = auto()
    """The word that it marks is not in our lists of what llc and opt take, but a build may have more."""
    CRASH = auto()
    """LLVM died, and did not say why."""

    @property
    def is_spelling(self) -> bool:
        return self in (Basis.GRAMMAR, Basis.NAMES, Basis.INTRINSICS, Basis.OPERANDS)


class Related(NamedTuple):
    span: Span
    message: str


class Safety(StrEnum):
    SAFE = "safe"
    """It cannot change what the program computes, even if the finding is false. `--fix` applies it."""
    UNSAFE = "unsafe"
    """It is right only if the finding is. `--fix` applies it with `--unsafe-fixes`."""
    GUESS = "guess"
    """The author may have meant something else, so only the editor offers it."""


class Fix(NamedTuple):
    title: str
    rewrite: Rewrite
    safety: Safety = Safety.UNSAFE

    @property
    def label(self) -> str:
        return f"{self.title} ({self.safety})"


class Finding:
    """It keeps spans and not instructions, so a cached finding does not keep its function alive."""

    __slots__ = ("basis", "fix", "message", "pattern", "related", "severity", "span")

    def __init__(
        self,
        at: Located,
        message: str,
        *,
        related: Iterable[tuple[Located, str]] = (),
        fix: Fix | None = None,
        severity: Severity | None = None,
        basis: Basis | None = None,
        pattern: Hashable = None,
    ) -> None:
        self.span = at.span
        self.message = message
        self.related = tuple(Related(place.span, why) for place, why in related)
        self.fix = fix
        self.pattern = pattern
        """What it shares with its repeats, where its wording does not tell."""
        self.severity = severity
        self.basis = basis
        """Both are None for the rule's own."""

    def resting_on(self, basis: Basis) -> "Finding":
        self.basis = basis
        return self
