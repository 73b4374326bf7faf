"""Finds the line on which the code generator fails, and the pass that it fails in."""

import re
from bisect import bisect_left

from amdgpu_ls.analysis.uniformity import uniformity
from amdgpu_ls.audit.llc_invocation import LAST_PASS, PRINTER, numbered
from amdgpu_ls.audit.locations import located, own_line
from amdgpu_ls.audit.states import Input
from amdgpu_ls.llvm.codegen.pass_plan import pass_plan
from amdgpu_ls.llvm.inputs.excerpt import excerpt_of
from amdgpu_ls.llvm.programs.failures import Failure
from amdgpu_ls.model.context import IrContext, is_ir
from amdgpu_ls.model.stage import Stage
from amdgpu_ls.syntax.dump.banners import read_banner
from amdgpu_ls.syntax.section import Language

# A load from private memory is divergent. LLVM folds cross-lane operations on uniform values.
_PRIVATE, _GLOBAL = "ptr addrspace(5)", "ptr addrspace(1)"
_INTRINSIC = re.compile(r"llvm\.[\w.]*\w")
_COMPLAINT = re.compile(r"^(?:(?:\S+: )?error: |LLVM ERROR: |- instruction: ).*", re.MULTILINE)
_QUOTED = re.compile(
    r"(?:instruction|select): (?:\d+B\s+)?(?:(?:[a-z-]+ )*([%$][\w-]+)[^=\n]* = )?(?:[a-z-]+ )*([A-Z]\w+)"
)
_ERROR = re.compile(r"(?:\S+: )?error: ")


def output_verifies(source: Input) -> bool:
    """Whether later passes mend what the verifier refused on the way. llc verifies the MIR that it reads."""
    recipe = source.compilation.recipe.without_verifier()
    if recipe.llvm.is_embedded:
        return False
    printed = (recipe if recipe.prints_mir else recipe.stopping(f"-stop-after={LAST_PASS}")).run(source.alone)
    return printed.ok and recipe.listing([]).run(excerpt_of(printed.stdout, Language.MIR)).ok


def failing_line(source: Input, failure: Failure) -> int | None:
    if not is_ir(context := source.context):
        return _line_in_mir(source)
    calls = [each for each in context.function.instructions if each.callee_name.startswith("llvm.")]
    for name in _INTRINSIC.findall(failure.message):
        named = [call for call in calls if f"{call.callee_name}.".startswith(f"{name}.")]
        if len({call.callee_name for call in named}) == 1:
            return source.part.file_line(named[0].line)
    stderr = source.compilation.recipe.run(located(source.alone)).stderr
    line = own_line(source.part, "\n".join(_COMPLAINT.findall(stderr)))
    return line if line is not None else _needed_to_fail(source, context)


def _line_in_mir(source: Input) -> int | None:
    """LLVM quotes the instruction, which is known by its result or else by its opcode."""
    quoted = _QUOTED.search("\n".join(_COMPLAINT.findall(source.compilation.recipe.run(source.alone).stderr)))
    if not quoted or not source.machine_code:
        return None
    result, opcode = quoted.groups()
    code = source.machine_code.function.instructions
    writers = [
        each for each in code if any(source.names.get(one.name, one.name) == result for one in each.defs[:1])
    ]
    namesakes = [each for each in code if each.name == opcode]
    groups = [each for each in writers if each.name == opcode], namesakes, writers
    return next((source.part.file_line(group[0].line) for group in groups if len(group) == 1), None)


def _needed_to_fail(source: Input, context: IrContext) -> int | None:
    """Replaces the target's intrinsics with loads, from the top down, until the function compiles."""
    calls = [each for each in context.function.instructions if each.callee_name.startswith("llvm.amdgcn.")]
    excerpt = source.alone

    def compiles_without(count: int) -> bool:
        lines: dict[int, str] = {}
        for call in calls[:count]:
            first, _, last, _ = call.span
            lines |= {source.part.file_line(line): "" for line in range(first, last + 1)}
            if call.type != "void":
                result = call.text.partition("=")[0] + "=" if call.text.startswith("%") else ""
                space = _PRIVATE if call in uniformity(context).divergent else _GLOBAL
                lines[source.part.file_line(first)] = f"{result} load volatile {call.type}, {space} null"
        return source.compilation.recipe.run(excerpt.with_lines(lines)).ok

    if not calls or not compiles_without(len(calls)):
        return None
    count = bisect_left(range(len(calls)), True, lo=1, key=compiles_without)
    return source.part.file_line(calls[count - 1].line)


def failing_pass(source: Input) -> str:
    """For the verifier's errors, the pass whose result it refused."""
    recipe, excerpt = source.compilation.recipe, source.alone
    if listed := recipe.listed:
        ends = (end for end in range(1, len(listed)) if not recipe.listing(listed[:end]).run(excerpt).ok)
        return numbered(listed[: next(ends, len(listed))])
    flags = "-print-before-all", "-print-after-all", f"-filter-print-funcs={source.name}"
    plan = pass_plan(recipe.llvm, recipe.configuration)
    begun = list(plan.skipped_by(recipe.passes))
    is_running = False
    for line in recipe.run(excerpt, *flags).stderr.split("\n"):
        if (banner := read_banner(line)) and banner.argument:
            is_running = not banner.is_after
            if is_running and banner.argument != "machineverifier":
                begun.append(banner.argument)
        elif line.startswith("*** Bad machine"):
            is_running = True
            break
        elif _ERROR.match(line):
            break
    if not begun:
        return ""
    if not is_running and plan.machine[-1:] == (begun[-1],) and recipe.last_stage is Stage.FINAL:
        return PRINTER
    return numbered(begun) if begun[-1] in plan.machine else begun[-1]
