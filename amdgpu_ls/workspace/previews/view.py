"""What a preview shows."""

from collections.abc import Sequence
from typing import NamedTuple

from amdgpu_ls.syntax.section import Language
from amdgpu_ls.text.span import Edit

SUFFIXES = {Language.IR: ".ll", Language.MIR: ".mir", Language.ASM: ".s", None: ".s"}


class View(NamedTuple):
    title: str
    suffix: str
    """Editors pick the highlighting by it."""
    text: str
    left: str | None = None
    """What a client that shows diffs puts beside `text`."""
    alone: tuple[str, str] | None = None
    """The suffix and text for any other client, where `text` by itself would not say enough."""
    edits: Sequence[Edit] | None = None
    """Where `text` is the source after these edits."""
    notes: Sequence[tuple[int, str]] = ()
    """Remarks, each for a line of `text`."""
