"""What a rule reports."""

from collections.abc import Iterable
from enum import StrEnum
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

    __slots__ = ("fix", "message", "related", "severity", "span")

    def __init__(
        self,
        at: Located,
        message: str,
        *,
        related: Iterable[tuple[Located, str]] = (),
        fix: Fix | None = None,
        severity: Severity | None = None,
    ) -> None:
        self.span = at.span
        self.message = message
        self.related = tuple(Related(place.span, why) for place, why in related)
        self.fix = fix
        self.severity = severity
        """None for the rule's own."""
