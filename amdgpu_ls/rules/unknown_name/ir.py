"""Unknown names in IR."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, count, filterfalse
from operator import attrgetter
from typing import NamedTuple

from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import IrContext
from amdgpu_ls.model.ir.function import IrBlock, IrFunction
from amdgpu_ls.model.ir.globals import IrGlobals, failures_in
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.model.ir.mentions import mentioned_name
from amdgpu_ls.model.module import ModuleView
from amdgpu_ls.rules.finding import Basis, Finding
from amdgpu_ls.rules.respelling import no_such
from amdgpu_ls.rules.unknown_name.symbols import is_known, unknown_symbol
from amdgpu_ls.syntax.ir.cutter import Cut
from amdgpu_ls.syntax.ir.forms import Name, NameKind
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
    for cut, kind, name, start, end in _doubtful_uses(_suspects(context), context.module):
        if kind not in _SIGILS:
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


def _doubtful_uses(cuts: Iterable[Cut], module: ModuleView) -> Iterator[tuple[Cut, NameKind, str, int, int]]:
    """The symbols that are unknown, and all locals."""
    for cut in cuts:
        if isinstance(statement := cut.reading, Statement):
            for kind, start, end, _ in _uses(statement.template):
                name = mentioned_name(statement, kind, start, end)
                if kind not in _SIGILS or not is_known(_SIGILS[kind] + name, module):
                    yield cut, kind, name, start, end


class _Names(NamedTuple):
    values: tuple[str, ...]
    labels: tuple[str, ...]
    symbols: tuple[str, ...]


def _suspects(context: IrContext) -> list[Cut]:
    """In order, the statements that may use an unknown name. Most blocks are settled as a whole."""
    function = context.function
    used = [*map(_names_in_block, function.blocks)]
    values = set(filterfalse(function.values.__contains__, chain.from_iterable(each.values for each in used)))
    labels = set(filterfalse(function.labels.__contains__, chain.from_iterable(each.labels for each in used)))
    symbols = {symbol for each in used for symbol in each.symbols}
    unknown = {*values, *labels, *(each for each in symbols if not is_known(each, context.module))}
    suspects = [*function.other_cuts]
    for block, names in zip(function.blocks, used, strict=True) if unknown else ():
        if not all(map(unknown.isdisjoint, names)):
            suspects += (each.cut for each in block.instructions if _uses_any(each, unknown))
    return sorted(suspects, key=attrgetter("line", "column"))


def _uses_any(instruction: IrInstruction, names: set[str]) -> bool:
    return not all(map(names.isdisjoint, _names_in([instruction])))


@analysis
def _names_in_block(block: IrBlock) -> _Names:
    """Less the values that it defines itself."""
    names, own = _names_in(block.instructions), {each.name for each in block.instructions}
    return names._replace(values=tuple(set(names.values) - own))


def _names_in(instructions: Iterable[IrInstruction]) -> _Names:
    found: defaultdict[NameKind, set[str]] = defaultdict(set)
    for instruction in instructions:
        statement = instruction.statement
        for kind, start, end, _ in _uses(statement.template):
            found[kind].add(mentioned_name(statement, kind, start, end))
    symbols = [_SIGILS[kind] + name for kind, names in found.items() if kind in _SIGILS for name in names]
    return _Names(tuple(found[NameKind.LOCAL]), tuple(found[NameKind.LABEL]), tuple(symbols))


@analysis
def _uses(template: Template) -> list[Name]:
    checked = (NameKind.LOCAL, NameKind.LABEL, *_SIGILS)
    return [name for name in template.names if not name.is_definition and name.kind in checked]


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
    for span, failure in failures_in(function.other_cuts).items():
        if failure.is_unknown_opcode:
            word = function.lines[span.line][span.column : span.end_column]
            yield no_such("instruction", word, span, nearest(word, OPCODES | TAILS))
