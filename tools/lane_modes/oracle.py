"""What LLVM's `si-wqm` makes of a file, found without the product's lane-mode analysis."""

import re
from collections.abc import Iterator
from pathlib import Path

from amdgpu_ls.llvm.invoke import target_flags
from amdgpu_ls.llvm.programs.discovery import embedded_llvm
from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.readers.mir.function import MirFunction
from amdgpu_ls.readers.mir.source_map import attachment, syntax_of
from tools.corpus import amdgcn_configurations, codegen_tests, opened, readable, run, text_of
from tools.faults import machine_functions

_USES_LANE_MODES = re.compile(
    r"amdgcn\.(image\.(sample|gather4|getlod)|softwqm|wqm|wwm|strict\.|set\.inactive|kill|init\.|ps\.live"
    r"|live\.mask|lds\.(param|direct)|exp\.\w+\(i32 2[12])|wqm-outputs"
)
_CONFIGURATIONS_PER_FILE = 3
_TRACE_NEEDS = {"StrictWWM": "strict-wwm", "StrictWQM": "strict-wqm", "WQM": "wqm"}
_TAG = "pre-instr-symbol"


def shader_tests(corpus: Path) -> list[Path]:
    return [path for path in codegen_tests(corpus) if _USES_LANE_MODES.search(text_of(path))]


def configurations_of(path: Path) -> list[Configuration]:
    distinct = {tuple(compile_flags(each)): each for each in amdgcn_configurations(path)}
    return list(distinct.values())[:_CONFIGURATIONS_PER_FILE]


def compile_flags(configuration: Configuration) -> list[str]:
    chosen = [flag for flag in configuration.flags if re.fullmatch(r"-O\d|-global-isel(=1|=true)?", flag)]
    return [*target_flags(configuration), *chosen]


def with_locations(ir: str) -> str | None:
    """The module's Nth instruction gets debug line N."""
    flags = ["-passes=debugify", "-debugify-level=locations", "-S"]
    status, output, _ = run(["opt-22", *flags], ir)
    return None if status or "!dbg" in ir else output


def before_si_wqm(ir: str, configuration: Configuration) -> str | None:
    status, output, _ = run(["llc-22", *compile_flags(configuration), "-stop-before=si-wqm", "-o=-"], ir)
    header = f"# RUN: llc {' '.join(target_flags(configuration))} -run-pass=si-wqm %s -o -\n"
    return None if status else header + readable(output)


def traced_needs(ir: str, configuration: Configuration) -> dict[str, list[tuple[str, str]]]:
    """By function, each instruction that `si-wqm` gets, with the need in its debug output.

    Only the embedded LLVM has that output. It does not list the need for exact mode.
    """
    llvm = embedded_llvm()
    assert llvm, "llvmlite is not installed"
    flags = [*compile_flags(configuration), "-debug-only=si-wqm", "-stop-after=si-wqm"]
    reports = llvm.run("llc", flags, ir).stderr.split("SI Whole Quad Mode on ")[1:]
    return {report.partition(" ---")[0]: list(_needs_in(report)) for report in reports}


def _needs_in(report: str) -> Iterator[tuple[str, str]]:
    """The report dumps the function, and then lists, by block, the instructions that it knows of."""
    dump, _, rest = re.sub(r"\b(killed|dead) ", "", report).partition("# End machine code")
    tables = dict(re.findall(r"^%bb\.(\d+):\n  InNeeds.*\n\n((?:  .*\n)*)", rest, re.MULTILINE))
    for number, body in re.findall(r"^bb\.(\d+).*\n((?:(?:[ ;].*)?\n)*)", dump, re.MULTILINE):
        rows = re.findall(r"^ +(.*)\n    Needs = (.*), OutNeeds", tables.get(number, ""), re.MULTILINE)
        for text in re.findall(r"^  +(?!successors:|liveins:|})(\S.*?)(?: {)?$", body, re.MULTILINE):
            needs = (
                rows.pop(rows.index(row))[1] if (row := next((r for r in rows if r[0] == text), None)) else ""
            )
            yield (
                text,
                next((label for word, label in _TRACE_NEEDS.items() if word in needs.split("|")), "none"),
            )


def tagged(mir: str) -> str:
    """Each instruction carries its line, counted from 0, through a pass."""
    document = opened(mir)
    lines = list(document.buffer.lines)
    for section in machine_functions(document):
        for instruction in document.context(section).function.instructions:
            number, count = section.file_line(instruction.line), len(instruction.operands)
            end = (instruction.operand_span(count - 1) if count else instruction.name_span).end_column
            if attachment(instruction, _TAG) is None:
                has_comma = (
                    bool(instruction.explicit[instruction.opcode.def_count :])
                    or end > instruction.name_span.end_column
                )
                end = max(end, instruction.name_span.end_column)
                after = "," if not has_comma and syntax_of(instruction).attachments else ""
                tag = f"{',' * has_comma} {_TAG} <mcsymbol L{number}>{after}"
                lines[number] = lines[number][:end] + tag + lines[number][end:]
    return "\n".join(lines)


def after_si_wqm(mir: str) -> str | None:
    flags = target_flags(opened(mir).configuration)
    status, output, _ = run(["llc-22", "-x=mir", *flags, "-run-pass=si-wqm", "-o=-"], mir)
    return None if status else f"# RUN: llc {' '.join(flags)} -start-after=machine-scheduler %s\n{output}"


def modes_by_tag(lowered: str) -> dict[int, str]:
    """The mode of each tagged instruction, by its line before the pass."""
    document = opened(lowered)
    return {
        int(tag.text.rpartition("L")[2].rstrip(">")): mode
        for section in machine_functions(document)
        for instruction, mode in read_modes(document.context(section).function).items()
        if (tag := attachment(instruction, _TAG))
    }


def read_modes(function: MirFunction) -> dict:
    """A plain reader of the switches that a lowering inserts. They are the writes to exec with no tag."""
    modes, at_top = {}, dict.fromkeys(function.blocks[:1], "exact")
    work = list(at_top)
    while work:
        block = work.pop()
        mode = outer = at_top[block]
        is_kill = False
        for instruction in block.instructions:
            modes[instruction] = mode
            name, text = instruction.name, function.lines[instruction.line].strip()
            if attachment(instruction, _TAG) or not (
                text.startswith("$exec") or "STRICT" in name or "SAVEEXEC" in name
            ):
                is_kill |= name == "SI_EARLY_TERMINATE_SCC0"
            elif is_kill:
                is_kill = False
            elif name.startswith("ENTER_STRICT_"):
                mode, outer = f"strict-{name[-3:].lower()}", mode
            elif name.startswith("EXIT_STRICT_"):
                mode = outer
            elif name.startswith(("S_WQM_", "COPY")):
                mode = "wqm"
            elif name.startswith("S_AND_"):
                mode = "exact"
        for successor in block.successors:
            if at_top.get(successor) not in (mode, "wqm"):
                at_top[successor] = mode
                work.append(successor)
    return modes
