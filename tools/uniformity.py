"""Compares the product's uniformity analysis with LLVM's: `python -m tools.uniformity CORPUS`."""

import argparse
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from amdgpu_ls.analysis.uniformity import register_divergence, uniformity
from amdgpu_ls.blocks import Block
from amdgpu_ls.isa.families import EXEC_BRANCH
from amdgpu_ls.llvm.invoke import target_flags
from amdgpu_ls.model.context import AnyContext, IrContext, MirContext, is_ir, is_mir
from amdgpu_ls.syntax.names import unquoted
from tools import corpus

_FUNCTION = re.compile(
    r"^(?:UniformityInfo for function '(.*)':|MachineUniformityInfo for function: @(.*))$", re.M
)
_IR_VALUE = re.compile(r'DIVERGENT: (?:  %("[^"]*"|\S+) = |\S.*%("[^"]*"|[-\w.$]+)$)', re.M)
_MIR_VALUE = re.compile(r"DIVERGENT: (%[-\w.$]+): ")
_BLOCK = re.compile(r"^BLOCK (.*)\n(?:.*\n)*?.*TERMINATORS\n(  DIVERGENT)?", re.M)
STOPS = {
    "generic": ["-global-isel", "-stop-after=legalizer"],
    "banks": ["-global-isel", "-stop-before=instruction-select"],
    "selected": ["-stop-after=finalize-isel"],
}


class Verdict(NamedTuple):
    function: str
    name: str
    """A value, or `branch in BLOCK`."""
    ours: bool
    llvms: bool


def compare(text: str, flags: Sequence[str], *, is_machine: bool) -> list[Verdict]:
    """Both read the text as LLVM prints it, so that they number values alike."""
    if is_machine:
        command = ["llc-22", "-x=mir", *flags, "-run-pass=print-machine-uniformity", "-o=-"]
    else:
        command = ["opt-22", *flags, "-passes=print<uniformity>", "-S"]
    status, printed, report = corpus.run(command, text)
    if status:
        return []
    pieces = _FUNCTION.split(report)
    reports = {
        ir or mir: body for ir, mir, body in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True)
    }
    run = f"{'#' if is_machine else ';'} RUN: llc {' '.join(flags)} %s\n"
    document = corpus.opened(run + printed, "a.mir" if is_machine else "a.ll")
    contexts = map(document.context, document.source.functions())
    return [
        verdict
        for context in contexts
        if is_mir(context) == is_machine and context.function.name in reports
        for verdict in _verdicts(context, reports[context.function.name])
    ]


def _verdicts(context: AnyContext, report: str) -> Iterator[Verdict]:
    if is_ir(context):
        values, branches = _ir_values(context), {block.name for block in uniformity(context).branches}
        marked = {unquoted(result or argument) for result, argument in _IR_VALUE.findall(report)}
    else:
        assert is_mir(context)
        if context.function.setting("isSSA") != "true" or not context.function.virtual_registers:
            return
        values, branches = _mir_values(context), {block.name for block in uniformity(context).branches}
        marked = set(_MIR_VALUE.findall(report))
    for name, is_divergent in values.items():
        yield Verdict(context.function.name, f"%{name.lstrip('%')}", is_divergent, name in marked)
    marks = [bool(mark) for _, mark in _BLOCK.findall(report)] or [False] * len(context.function.blocks)
    blocks: Sequence[Block[Any]] = context.function.blocks
    for block, mark in zip(blocks, marks, strict=True):
        if len(block.successors) > 1 and not _branches_on_exec(block):
            yield Verdict(context.function.name, f"branch in {block.name}", block.name in branches, mark)


def _branches_on_exec(block: Block[Any]) -> bool:
    """LLVM's analysis is not meant for lowered control flow, and calls these uniform."""
    return any(each.name in EXEC_BRANCH or each.name == "SI_WATERFALL_LOOP" for each in block.instructions)


def _ir_values(context: IrContext) -> dict[str, bool]:
    return {name: value in uniformity(context).divergent for name, value in context.function.values.items()}


def _mir_values(context: MirContext) -> dict[str, bool]:
    return {
        result.name: register_divergence(context, instruction, result) is not None
        for instruction in context.function.instructions
        for result in instruction.defs
        if result.is_virtual
    }


def compare_file(path: Path, form: str) -> list[Verdict]:
    """`form` is `written`, or a key of `STOPS` for what llc makes of an IR file."""
    text = corpus.text_of(path)
    configuration = corpus.opened(text, path.name).configuration
    if not configuration.target.is_amdgcn:
        return []
    flags = target_flags(configuration)
    if form != "written":
        _, text, _ = corpus.run(["llc-22", *flags, *STOPS[form], "-o=-"], text)
        text = corpus.readable(text)
    return compare(text, flags, is_machine=form != "written" or path.suffix == ".mir")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--form", choices=["written", *STOPS], default="written")
    parser.add_argument("--files", type=int, help="take a seeded sample of this size")
    options = parser.parse_args()
    paths = (corpus.files_in if options.form == "written" else corpus.codegen_tests)(options.corpus)
    totals = Counter[tuple[str, str, bool]]()
    for path in sorted(corpus.sample(paths, options.files, 22)):
        verdicts = compare_file(path, options.form)
        language = "IR" if options.form == "written" and path.suffix == ".ll" else "MIR"
        totals.update(
            (language, "values" if v.name[0] == "%" else "branches", v.ours == v.llvms) for v in verdicts
        )
        if wrong := [verdict for verdict in verdicts if verdict.ours != verdict.llvms]:
            print(f"{path.relative_to(options.corpus)}: {len(wrong)} differ, first {wrong[0]}", flush=True)
    for language, kind in sorted({key[:2] for key in totals}):
        same, different = totals[language, kind, True], totals[language, kind, False]
        print(f"{language} {kind}: {same} of {same + different} agree")


if __name__ == "__main__":
    main()
