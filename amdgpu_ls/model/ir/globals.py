"""The IR between functions: declarations, variables, types, attribute groups and metadata."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from amdgpu_ls.model.ir.mentions import Mention, mentions_in
from amdgpu_ls.syntax.ir.cutter import Cut, Cutter, Mark
from amdgpu_ls.syntax.ir.forms import Header
from amdgpu_ls.syntax.ir.parser import Failure
from amdgpu_ls.syntax.ir.statement import Statement
from amdgpu_ls.text.problem import Problem
from amdgpu_ls.text.span import Span


@dataclass(eq=False, repr=False)
class IrGlobals:
    cuts: list[Cut]
    problems: list[Problem]
    memo: dict[object, Any] = field(default_factory=dict)

    @cached_property
    def mentions(self) -> list[Mention]:
        """Every name that is written in the statements that parse, in order."""
        return list(mentions_in(self.cuts))


def read_ir_globals(lines: tuple[str, ...]) -> IrGlobals:
    return read_entities(Cutter(lines))


def read_entities(cutter: Cutter) -> IrGlobals:
    cuts = []
    while cut := cutter.entity():
        cuts.append(cut)
        if _may_open_body(cut):
            cuts += _failures_in_body(cutter)
    return IrGlobals(cuts, [problem_of(cut, cut.reading) for cut in cuts if isinstance(cut.reading, Failure)])


def problem_of(cut: Cut, failure: Failure) -> Problem:
    return Problem(cut.span_of(failure.start, failure.end), failure.message)


def failures_in(cuts: Iterable[Cut]) -> dict[Span, Failure]:
    """By the span of their problems."""
    return {
        problem_of(cut, cut.reading).span: cut.reading for cut in cuts if isinstance(cut.reading, Failure)
    }


def _may_open_body(cut: Cut) -> bool:
    """A `define` has no section of its own if it is misspelt, or starts in the middle of a line."""
    if not isinstance(cut.reading, Statement):
        return True
    return isinstance(form := cut.reading.template.form, Header) and form.has_body


def _failures_in_body(cutter: Cutter) -> Iterator[Cut]:
    while cutter.is_at_body() and (cut := cutter.body()) and cut.reading is not Mark.CLOSING_BRACE:
        if isinstance(cut.reading, Failure):
            yield cut
