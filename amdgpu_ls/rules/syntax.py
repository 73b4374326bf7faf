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

from collections import Counter
from collections.abc import Iterable, Iterator

from amdgpu_ls.analysis.cfg import control_flow
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import AsmContext, IrContext, MirContext
from amdgpu_ls.model.ir.globals import IrGlobals, failures_in
from amdgpu_ls.model.ir.mentions import name_from
from amdgpu_ls.model.module import Module, ModuleView
from amdgpu_ls.readers.assembly.function import AsmFunction
from amdgpu_ls.readers.mir.function import MirFunction
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Basis, Finding, Severity
from amdgpu_ls.rules.mir_slips import slip_up_to
from amdgpu_ls.rules.not_checked import not_checked, why_no_processor
from amdgpu_ls.rules.respelling import respelling
from amdgpu_ls.rules.rule import Holds, InAudit, Rule
from amdgpu_ls.syntax.asm.metadata import kernel_lists
from amdgpu_ls.syntax.asm.sections import AsmSection
from amdgpu_ls.syntax.ir.cutter import Cut
from amdgpu_ls.syntax.ir.forms import NameKind
from amdgpu_ls.syntax.ir.statement import Statement
from amdgpu_ls.syntax.mir.fields import Node, parse_field
from amdgpu_ls.syntax.run_lines import Script
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.text.problem import Problem
from amdgpu_ls.text.span import Span

_UNREAD = (
    "some lines, and the waits, hazards and masks across them, are not checked: what they do is not known; "
    "check those places yourself"
)
_STRANDED = (
    "code that no branch leads to is not checked: a jump or a call to a computed address may reach it; "
    "declare a subroutine with `.type NAME,@function`"
)
_NUMBERED_LISTS = {
    "registers": "%",
    "stack": "%stack.",
    "fixedStack": "%fixed-stack.",
    "constants": "%const.",
}


def check_ir(context: IrContext) -> Iterator[Finding]:
    function = context.function
    yield from _ir_problems(function.problems, function.other_cuts)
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


def check_assembly(context: AsmContext) -> Iterator[Finding | Diagnostic]:
    function = context.function
    if context.target.cpu and not context.target.processor and function.problems:
        reason = why_no_processor(context.target)
        yield not_checked(function.problems[0].span, f"lines that cannot be read are not checked: {reason}")
    else:
        yield from (Finding(span, message) for span, message in function.problems)
    if stranded := _stranded(function):
        yield not_checked(stranded, _STRANDED)
    first: dict[str, Span] = {}
    for name, span, _ in () if function.gaps else function.labels:
        if not name.isdigit() and first.setdefault(name, span) != span:
            yield _redefinition(name, span, first[name])
    yield from (unread(span, why) for span, why in function.gaps)


def unread(at: Span, why: str) -> Diagnostic:
    return not_checked(at, f"{_UNREAD}\nHere, {why}.")


def assembler_error(at: Span, message: str) -> Diagnostic:
    return Diagnostic(at, RULE.code, RULE.severity, f"llvm-mc: {message}", basis=RULE.basis)


def _stranded(function: AsmFunction) -> MachineInstr | None:
    """Code that only a computed jump can lead to. With no such jump, it is dead."""
    reached = control_flow(function).rank
    code = (each for block in function.blocks if block not in reached for each in block.instructions)
    found = next((each for each in code if not each.opcode.is_sopp), None)
    jumps = (each.opcode for each in function.instructions if each.block in reached)
    return found if found and any(each.is_call or each.is_indirect_branch for each in jumps) else None


def check_metadata(section: Section, _: Script) -> Iterator[Finding]:
    is_plain = isinstance(section, AsmSection) and not section.surroundings.file.needs_expansion
    for line, text in kernel_lists(section.lines) if is_plain and section.has_any("_metadata") else ():
        if isinstance(problem := parse_field(text), Problem):
            yield Finding(problem.span.shifted(line), problem.message)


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
        if listed := function.fields.get(key):
            yield from (
                (prefix + each.text, each.span.shifted(listed.line)) for each in _reused_ids(listed.value)
            )


@analysis
def _reused_ids(listed: Node) -> list[Node]:
    numbers = [number for item in listed.children if (number := item.get("id"))]
    counts = Counter(number.text for number in numbers)
    return [number for number in numbers if counts[number.text] > 1]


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
    check_assembly=check_assembly,
    check_comments=check_metadata,
    amdgpu_only=False,
    basis=Basis.GRAMMAR,
    in_audit=InAudit(Holds.NEVER),
)
