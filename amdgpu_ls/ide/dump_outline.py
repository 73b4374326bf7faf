"""A dump's outline: its passes, each with the functions that are printed under it."""

from collections.abc import Iterator
from typing import NamedTuple

from amdgpu_ls.ide.outline import Item, outline
from amdgpu_ls.model.dump import Dump, Dumps
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.text.span import Span


class Heading(NamedTuple):
    """Its spans are in the file. What comes before the first banner has no name."""

    name: str
    detail: str
    span: Span
    name_span: Span
    items: list[tuple[Section, Item]]


def dump_outline(dumps: Dumps) -> Iterator[Heading]:
    for dump in dumps.all:
        banner, first = dump.banner, dump.first
        if banner is None or banner.announces_code:
            last = dump.sections[-1] if dump.sections else first
            span = Span(first.start, 0, last.stop - 1, len(last.lines[-1]))
            name = banner.label.removeprefix("after ") if banner else ""
            items = list(outline(section for section in dump.sections if section.is_function))
            yield Heading(
                name, _detail(dumps, dump), span, Span.on_line(first.start, 0, len(first.lines[0])), items
            )


def _detail(dumps: Dumps, dump: Dump) -> str:
    printings = [dumps.printings[section] for section in dump.sections if section.is_function]
    words = [
        printings[0].section.name if len(printings) == 1 else "",
        dump.banner.title if dump.banner and dump.banner.argument else "",
        "unchanged" if printings and all(printing.is_unchanged for printing in printings) else "",
    ]
    return " · ".join(filter(None, words))
