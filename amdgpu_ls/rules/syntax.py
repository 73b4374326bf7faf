"""A line does not parse, or defines a name a second time.

## Why it matters

LLVM stops at the first such line. Here each one costs one error, and the rest of the file is still checked.
An unknown flag, attribute or metadata field is no error, as a newer LLVM may know it, unless it is one slip
of the finger from a known one.

## Wrong

```llvm
define i32 @twice(i32 %x) {
  %sum = add i32 %x,
  ret i32 %sum
}
```

## Right

```llvm
define i32 @twice(i32 %x) {
  %sum = add i32 %x, %x
  ret i32 %sum
}
```
"""

from collections.abc import Iterable, Iterator

from amdgpu_ls.model.context import IrContext, MirContext
from amdgpu_ls.model.ir.globals import IrGlobals, failures_in
from amdgpu_ls.model.ir.mentions import name_from
from amdgpu_ls.model.module import Module, ModuleView
from amdgpu_ls.readers.mir.function import MirFunction
from amdgpu_ls.rules.finding import Basis, Finding, Severity
from amdgpu_ls.rules.mir_slips import slip_up_to
from amdgpu_ls.rules.respelling import respelling
from amdgpu_ls.rules.rule import Holds, InAudit, Rule
from amdgpu_ls.syntax.ir.cutter import Cut
from amdgpu_ls.syntax.ir.forms import NameKind
from amdgpu_ls.syntax.ir.statement import Statement
from amdgpu_ls.text.problem import Problem
from amdgpu_ls.text.span import Span

_NUMBERED_LISTS = {
    "registers": "%",
    "stack": "%stack.",
    "fixedStack": "%fixed-stack.",
    "constants": "%const.",
}


def check_ir(context: IrContext) -> Iterator[Finding]:
    function = context.function
    yield from _ir_problems(function.problems, function.cuts)
    yield from _redefined_globals(function.cuts[:1], context.module)
    for name, span, first in function.redefinitions:
        yield _redefinition(f"%{name}", span, first)


def check_globals(entities: IrGlobals, module: ModuleView) -> Iterator[Finding]:
    yield from _ir_problems(entities.problems, entities.cuts)
    yield from _redefined_globals(entities.cuts, module)


def check_mir(context: MirContext) -> Iterator[Finding]:
    function = context.function
    yield from (slip_up_to(function, span) or Finding(span, message) for span, message in function.problems)
    if function.name and context.module.ask(Module.count_machine_functions, function.name) > 1:
        yield _redefinition(function.name, function.span, None)
    first: dict[str, Span] = {}
    for name, span in _mir_definitions(function):
        if first.setdefault(name, span) != span:
            yield _redefinition(name, span, first[name])


def _ir_problems(problems: list[Problem], cuts: list[Cut]) -> Iterator[Finding]:
    failures = failures_in(cuts) if problems else {}
    for span, message in problems:
        failure = failures.get(span)
        if not failure or not failure.is_unknown_opcode:
            yield Finding(
                span, message, fix=respelling(span, failure.meant) if failure and failure.meant else None
            )


def _redefined_globals(cuts: Iterable[Cut], module: ModuleView) -> Iterator[Finding]:
    repeats: dict[str, list[tuple[Cut, Span]]] = {}
    for cut in cuts:
        if isinstance(statement := cut.reading, Statement):
            for kind, start, end, is_definition in statement.template.names:
                if is_definition and kind is not NameKind.LOCAL:
                    symbol = kind.sigil + name_from(statement.after_sigil(start, end))
                    if module.ask(Module.count_repeats, symbol):
                        repeats.setdefault(symbol, []).append((cut, cut.place(start, end)))
    for symbol, ((cut, first), *later) in repeats.items():
        is_also_elsewhere = module.ask(Module.count_repeats, symbol) > len(later) + 1
        if is_also_elsewhere and module.ask(Module.is_redefinition, symbol, cut.text):
            yield _redefinition(symbol, first, None)
        yield from (_redefinition(symbol, span, first) for _, span in later)


def _mir_definitions(function: MirFunction) -> Iterator[tuple[str, Span]]:
    yield from (
        (block.name, block.span) for block in function.blocks if block.name and not block.has_parse_error
    )
    for key, prefix in _NUMBERED_LISTS.items():
        for item in function.items(key):
            if number := item.get("id"):
                yield prefix + number.text, number.span.shifted(function.fields[key].line)


def _redefinition(name: str, span: Span, first: Span | None) -> Finding:
    related = [(first, "it is first defined here")] if first else []
    return Finding(span, f"`{name}` is defined more than once", related=related)


RULE = Rule(
    "syntax",
    Severity.ERROR,
    __doc__,
    check_ir,
    check_mir,
    check_globals,
    amdgpu_only=False,
    basis=Basis.GRAMMAR,
    in_audit=InAudit(Holds.NEVER),
)
