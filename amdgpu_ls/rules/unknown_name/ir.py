"""Unknown names in IR."""

from collections.abc import Container, Iterator
from itertools import count

from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import IrContext
from amdgpu_ls.model.ir.function import IrFunction
from amdgpu_ls.model.ir.globals import IrGlobals, failures_in
from amdgpu_ls.model.ir.mentions import mentioned_name
from amdgpu_ls.model.module import ModuleView
from amdgpu_ls.rules.finding import Basis, Finding
from amdgpu_ls.rules.respelling import no_such
from amdgpu_ls.rules.unknown_name.symbols import is_known, unknown_symbol
from amdgpu_ls.syntax.ir.cutter import Cut
from amdgpu_ls.syntax.ir.forms import NameKind
from amdgpu_ls.syntax.ir.keywords import OPCODES, TAILS
from amdgpu_ls.syntax.ir.statement import Statement, Template
from amdgpu_ls.syntax.names import spelt
from amdgpu_ls.syntax.nearest import MOST_SEARCHES, nearest, sparing_nearest
from amdgpu_ls.text.span import Span

# An attribute group that is never defined is an empty one to LLVM.
_SIGILS = {kind: kind.sigil for kind in (NameKind.GLOBAL, NameKind.TYPE, NameKind.METADATA, NameKind.COMDAT)}


def check_ir(context: IrContext) -> Iterator[Finding]:
    function = context.function
    if function.problems:
        yield from _unknown_opcodes(function)
    suggest, searches = sparing_nearest(), count()
    for cut, kind, name, start, end in _doubtful_uses(function.cuts, context.module, function):
        if kind is NameKind.LOCAL or kind is NameKind.LABEL:
            known = function.values if kind is NameKind.LOCAL else function.labels
            if name not in known and not _is_excused(function, name):
                yield _unknown_local(kind, name, cut.place(start, end), suggest(name, known))
        else:
            suggests = next(searches) < MOST_SEARCHES
            yield unknown_symbol(
                _SIGILS[kind] + name, cut.place(start, end), context.module, suggests=suggests
            )


def check_globals(entities: IrGlobals, module: ModuleView) -> Iterator[Finding]:
    searches = count()
    for cut, kind, name, start, end in _doubtful_uses(entities.cuts, module):
        if kind in _SIGILS:
            suggests = next(searches) < MOST_SEARCHES
            yield unknown_symbol(_SIGILS[kind] + name, cut.place(start, end), module, suggests=suggests)


def _doubtful_uses(
    cuts: list[Cut], module: ModuleView, function: IrFunction | None = None
) -> Iterator[tuple[Cut, NameKind, str, int, int]]:
    """The symbols that are unknown, and the locals that are not plainly defined."""
    symbols: dict[str, set[str]] = {kind.name: set() for kind in _SIGILS}
    right: dict[str, Container[str]] = {"LOCAL": (), "LABEL": (), **symbols}
    if function:
        right |= {"LOCAL": function.values, "LABEL": function.labels}
    for cut in cuts:
        if isinstance(statement := cut.reading, Statement):
            for key, kind, start, end, slot in _uses(statement.template):
                if slot is None or statement.slots[slot] not in right[key]:
                    name = mentioned_name(statement, kind, start, end)
                    if key not in symbols or not is_known(_SIGILS[kind] + name, module):
                        yield cut, kind, name, start, end
                    elif slot is not None:
                        symbols[key].add(statement.slots[slot])


@analysis
def _uses(template: Template) -> list[tuple[str, NameKind, int, int, int | None]]:
    """Each with the name of its kind, which is quicker to look up, and its slot."""
    return [
        (kind.name, kind, start, end, template.slot_at.get((start, end)))
        for kind, start, end, is_definition in template.names
        if not is_definition and kind in (NameKind.LOCAL, NameKind.LABEL, *_SIGILS)
    ]


def _is_excused(function: IrFunction, name: str) -> bool:
    """A block's name where a value belongs, or the reverse, is no excuse unless it is defined twice."""
    if name in function.values or name in function.labels:
        is_a_guess = name.isdigit() and bool(function.problems)
        return is_a_guess or any(name == repeated for repeated, *_ in function.redefinitions)
    return function.may_define(name)


def _unknown_local(kind: NameKind, name: str, span: Span, meant: str | None) -> Finding:
    what = "value" if kind is NameKind.LOCAL else "block"
    return no_such(what, spelt(name), span, meant and spelt(meant), "%").resting_on(Basis.BODY)


def _unknown_opcodes(function: IrFunction) -> Iterator[Finding]:
    for span, failure in failures_in(function.cuts).items():
        if failure.is_unknown_opcode:
            word = function.lines[span.line][span.column : span.end_column]
            yield no_such("instruction", word, span, nearest(word, OPCODES | TAILS))
