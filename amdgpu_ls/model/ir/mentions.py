"""Where names are defined and used."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from amdgpu_ls.syntax.ir.cutter import Cut, Mark
from amdgpu_ls.syntax.ir.forms import NameKind
from amdgpu_ls.syntax.ir.statement import Statement
from amdgpu_ls.syntax.names import unquoted
from amdgpu_ls.text.span import Span


class Mention(NamedTuple):
    kind: NameKind
    name: str
    """Without its sigil or quotes."""
    span: Span
    """With its sigil and quotes. A label's definition has no sigil, and its colon is left out."""
    is_definition: bool

    @property
    def symbol(self) -> str:
        """As `Module` takes it: `@f`, `%T`, `#0`, `!5`, `$c`."""
        return self.kind.sigil + self.name


def name_from(spelling: str) -> str:
    """The name that a spelling without its sigil means."""
    if spelling[0] == '"':
        return unquoted(spelling)
    return spelling.lstrip("0") or "0" if spelling[0] == "0" and spelling.isdigit() else spelling


def local_name_from(spelling: str) -> str:
    """`%"0"` is not `%0`, so it keeps its quotes."""
    if spelling[0] not in '"0':
        return spelling
    name = name_from(spelling)
    return f'"{name}"' if spelling[0] == '"' and name.isdigit() else name


def label_mention(cut: Cut) -> Mention:
    label, colon = cut.text.lstrip()[:-1], len(cut.text) - 1
    return Mention(NameKind.LABEL, local_name_from(label), cut.span_of(colon - len(label), colon), True)


def mentions_in(cuts: Iterable[Cut]) -> Iterator[Mention]:
    for cut in cuts:
        if cut.reading is Mark.LABEL:
            yield label_mention(cut)
        elif isinstance(cut.reading, Statement):
            for kind, start, end, is_definition in cut.reading.template.names:
                name = mentioned_name(cut.reading, kind, start, end)
                yield Mention(kind, name, cut.place(start, end), is_definition)


def mentioned_name(statement: Statement, kind: NameKind, start: int, end: int) -> str:
    spelling = statement.after_sigil(start, end)
    is_local = kind is NameKind.LOCAL or kind is NameKind.LABEL or kind is NameKind.FOREIGN_LABEL
    return local_name_from(spelling) if is_local else name_from(spelling)
