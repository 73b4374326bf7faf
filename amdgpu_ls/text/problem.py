"""What a reader leaves on a function in place of raising."""

from typing import NamedTuple

from amdgpu_ls.text.span import Span


class Problem(NamedTuple):
    """A syntax error."""

    span: Span
    message: str
