"""One module per topic. Each has a `TOPIC`, and a hover shows all that have something to say."""

from collections.abc import Callable
from typing import NamedTuple

from amdgpu_ls.discovery import collect
from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.prose import Paragraph, Quoted, Strong
from amdgpu_ls.syntax.asm.wording import respelt
from amdgpu_ls.syntax.section import Language


class Topic(NamedTuple):
    rank: int
    """Lower comes first: the word under the cursor 10, the instruction's state 20, the rest 30."""
    describe: Callable[[Cursor], list[Paragraph]]
    leads: Callable[[Cursor], bool] = lambda _: False
    """Where it comes first, whatever its rank."""


def hover(cursor: Cursor) -> list[list[Paragraph]]:
    topics: list[Topic] = sorted(collect(__name__, "TOPIC"), key=lambda t: (not t.leads(cursor), t.rank))
    if cursor.source.language is Language.FOREIGN:
        return []
    parts = [paragraphs for topic in topics if (paragraphs := topic.describe(cursor))]
    return [list(map(_for_assembly, part)) for part in parts] if cursor.is_in_assembly else parts


def _for_assembly(paragraph: Paragraph) -> Paragraph:
    """Topics quote registers and opcodes as MIR spells them."""
    if not isinstance(paragraph, list):
        return paragraph
    return [
        type(each)(respelt(each.text)) if isinstance(each, Quoted | Strong) else each for each in paragraph
    ]
