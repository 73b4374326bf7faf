"""The YAML fields around a body. Each is read alone, so a broken one costs only itself."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import yaml

from amdgpu_ls.syntax.problem import DEEPEST_NESTING, TOO_DEEP
from amdgpu_ls.text.problem import Problem
from amdgpu_ls.text.span import Span

_LOADER = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader


@dataclass(eq=False)
class Node:
    """A scalar, a list or a mapping. Its span counts lines from its top-level key."""

    span: Span
    text: str = ""
    children: list["Node"] = field(default_factory=list)
    """A list's items, or a mapping's keys and values in turn."""

    @cached_property
    def memo(self) -> dict[object, Any]:
        """A field outlives edits of the body, and a real kernel's lists have thousands of items."""
        return {}

    @property
    def number(self) -> int | None:
        try:
            return int(self.text, 0)
        except ValueError:
            return None

    def get(self, key: str) -> "Node | None":
        children = self.children
        for index in range(0, len(children) - 1, 2):
            if children[index].text == key:
                return children[index + 1]
        return None

    def text_of(self, key: str) -> str:
        value = self.get(key)
        return value.text if value else ""


def number_at(mapping: Node | None, key: str) -> int | None:
    value = mapping.get(key) if mapping else None
    return value.number if value else None


@lru_cache(maxsize=1 << 9)
def parse_field(text: str) -> Node | Problem:
    """The value of one top-level `key: value`."""
    # LLVM's YAML reader takes tabs as spaces in more places than the standard does.
    text = text.replace("\t", " ")
    open_nodes = [Node(Span(0, 0, 0, 0))]
    try:
        for event in yaml.parse(text, _LOADER):
            if isinstance(event, yaml.ScalarEvent):
                open_nodes[-1].children.append(Node(_span_of(event), event.value))
            elif isinstance(event, yaml.CollectionStartEvent):
                if len(open_nodes) >= DEEPEST_NESTING:
                    return Problem(_span_of(event), TOO_DEEP)
                open_nodes[-1].children.append(Node(_span_of(event)))
                open_nodes.append(open_nodes[-1].children[-1])
            elif isinstance(event, yaml.CollectionEndEvent):
                open_nodes.pop()
    except yaml.YAMLError as error:
        return _problem(error, text.split("\n"))
    mapping = open_nodes[0].children[0]
    return mapping.children[1] if len(mapping.children) > 1 else _problem(None, text.split("\n"))


def _span_of(event: yaml.Event) -> Span:
    """A scalar's span leaves out its quotes."""
    start, end = event.start_mark, event.end_mark
    assert start is not None
    assert end is not None
    quote = int(getattr(event, "style", None) in ("'", '"'))
    return Span(start.line, start.column + quote, end.line, end.column - quote)


def _problem(error: yaml.YAMLError | None, lines: list[str]) -> Problem:
    line, column, message = 0, 0, "expected `key: value`, with a space after the colon"
    if isinstance(error, yaml.MarkedYAMLError) and (mark := error.problem_mark):
        line = min(mark.line, len(lines) - 1)
        column = min(mark.column, len(lines[line]) - 1)
        message = f"this is not valid YAML: {error.problem}"
    elif error:
        message = "this is not valid YAML: it holds a control character"
    return Problem(Span.on_line(line, column, len(lines[line])), message)
