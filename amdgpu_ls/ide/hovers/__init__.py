"""One module per topic. Each has a `TOPIC`, and a hover shows all that have something to say."""

from collections.abc import Callable
from typing import NamedTuple

from amdgpu_ls.discovery import collect
from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.prose import Paragraph


class Topic(NamedTuple):
    rank: int
    """Lower comes first: the word under the cursor 10, the instruction's state 20, the rest 30."""
    describe: Callable[[Cursor], list[Paragraph]]
    leads: Callable[[Cursor], bool] = lambda _: False
    """Where it comes first, whatever its rank."""


def hover(cursor: Cursor) -> list[list[Paragraph]]:
    topics: list[Topic] = sorted(collect(__name__, "TOPIC"), key=lambda t: (not t.leads(cursor), t.rank))
    return [paragraphs for topic in topics if (paragraphs := topic.describe(cursor))]
