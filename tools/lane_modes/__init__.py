"""Compares lane modes, and the `whole-quad-mode` pass, with LLVM's own `si-wqm`."""

import os
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from amdgpu_ls.analysis.wqm import lane_modes
from amdgpu_ls.isa.families import LANE_MODE_PSEUDO
from amdgpu_ls.llvm.invoke import target_flags
from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.passes.registry import NotApplicable, built_in_passes
from amdgpu_ls.readers.mir.source_map import attachment
from amdgpu_ls.text.buffer import edited
from tools.corpus import opened, run, text_of
from tools.faults import machine_functions
from tools.lane_modes import oracle

_BODY_LINE = re.compile(r"^    (?!successors|liveins)[^\s}].*", re.MULTILINE)


@dataclass
class Tally:
    compared: Counter = field(default_factory=Counter)
    misses: list[tuple[str, str]] = field(default_factory=list)
    """Each with its measure."""

    def note(self, measure: str, ours: object, theirs: object, place: str) -> None:
        self.compared[measure] += 1
        if ours != theirs:
            self.misses.append((measure, f"{place}: {ours}, expected {theirs}"))

    def agreement(self, measure: str) -> float:
        return 1 - sum(missed == measure for missed, _ in self.misses) / self.compared[measure]

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.compared + other.compared, self.misses + other.misses)


def compare_modes(path: Path) -> Tally:
    """Counts only functions in which LLVM or the product sees a mode other than exact."""
    tally, ir = Tally(), oracle.with_locations(text_of(path))
    for configuration in oracle.configurations_of(path) if ir else ():
        mir = oracle.before_si_wqm(ir, configuration)
        if mir and (lowered := oracle.after_si_wqm(oracle.tagged(mir))):
            place = f"{path.name} ({configuration.label})"
            by_debug_line = _compare_mir(tally, place, mir, oracle.traced_needs(ir, configuration), lowered)
            _compare_ir(tally, place, ir, configuration, by_debug_line)
            _compare_lowered(tally, place, lowered)
    return tally


def _compare_mir(tally: Tally, place: str, mir: str, traces: dict, lowered: str) -> dict[int, set]:
    """Returns LLVM's answers by the debug line of the IR that the instructions come from."""
    document, their_modes, by_debug_line = opened(mir), oracle.modes_by_tag(lowered), defaultdict(set)
    debug_lines = dict(re.findall(r"!(\d+) = !DILocation\(line: (\d+)", mir))
    for section in machine_functions(document):
        modes = lane_modes(document.context(section))
        instructions, trace = modes.code.function.instructions, traces.get(section.name, [])
        # The two LLVMs are different builds, and now and then their code differs.
        is_same = len(trace) == len(instructions) and all(
            i.name in t for i, (t, _) in zip(instructions, trace, strict=True)
        )
        theirs = [their_modes.get(section.file_line(each.line)) for each in instructions]
        if not modes.changes_mode and set(theirs) <= {"exact", None}:
            continue
        for number, (instruction, mode) in enumerate(zip(instructions, theirs, strict=True)):
            at = f"{place}: {section.name}: {section.code.lines[instruction.line].strip()[:70]}"
            if is_same:
                tally.note("MIR needs", _need(modes, instruction), trace[number][1], at)
            if mode:
                tally.note("MIR runs_in", modes.runs_in(instruction).label, mode, at)
            if (
                is_same
                and mode
                and instruction.name != "COPY"
                and (location := attachment(instruction, "debug-location"))
            ):
                key = re.search(r"!(\d+)|line: (\d+)", location.text)
                by_debug_line[int(key[2] or debug_lines.get(key[1], 0))].add(
                    (trace[number][1], mode, _is_vector(instruction))
                )
    return by_debug_line


def _compare_ir(
    tally: Tally, place: str, ir: str, configuration: Configuration, theirs: dict[int, set]
) -> None:
    """An IR instruction can be compared if the machine instructions that come from it agree."""
    document, debug_line = opened(f"; RUN: llc {' '.join(target_flags(configuration))} %s\n{ir}"), 0
    for section in document.source.functions():
        modes = lane_modes(document.context(section))
        for instruction in modes.code.function.instructions:
            debug_line += 1
            at = f"{place}: {section.name}: {instruction.text[:70]}"
            if len(needs := {need for need, _, _ in theirs.get(debug_line, ())}) == 1:
                tally.note("IR needs", _need(modes, instruction), *needs, at)
            if len(running := {mode for _, mode, is_vector in theirs.get(debug_line, ()) if is_vector}) == 1:
                tally.note("IR runs_in", modes.runs_in(instruction).label, *running, at)


def _compare_lowered(tally: Tally, place: str, lowered: str) -> None:
    document = opened(lowered)
    for section in machine_functions(document):
        modes = lane_modes(document.context(section))
        theirs = oracle.read_modes(modes.code.function)
        if modes.changes_mode or set(theirs.values()) != {"exact"}:
            for instruction, mode in theirs.items():
                at = f"{place}: {section.name}: {section.code.lines[instruction.line].strip()[:70]}"
                tally.note("lowered runs_in", modes.runs_in(instruction).label, mode, at)


def _need(modes, instruction) -> str:
    """As the trace would give it."""
    need = modes.need(instruction)
    return need.mode.label if need and need.mode.label != "exact" else "none"


def _is_vector(instruction) -> bool:
    return any(operand.name.startswith("$exec") and operand.is_implicit for operand in instruction.uses)


def compare_pass(path: Path) -> Tally:
    tally = Tally()
    for configuration in oracle.configurations_of(path):
        if mir := oracle.before_si_wqm(text_of(path), configuration):
            tally += check_pass(mir, f"{path.name} ({configuration.label})")
    return tally


def check_pass(mir: str, place: str) -> Tally:
    """Empty if there is nothing to lower, or if llc rejects the input."""
    tally, marked = Tally(), oracle.tagged(mir)
    marked = _BODY_LINE.sub(
        lambda line: f"{line[0]} ; note {line.start()}" if "<mcsymbol L" in line[0] else line[0], marked
    )
    result = whole_quad_mode(marked)
    if (result == marked and not LANE_MODE_PSEUDO.is_among(re.findall(r"\w+", mir))) or verifier_errors(
        marked
    ):
        return tally
    before, after = opened(marked), opened(result)
    left = {
        name
        for section in machine_functions(after)
        for name in after.context(section).function.opcodes
        if name in LANE_MODE_PSEUDO
    }
    tally.note("nothing left", left, set(), place)
    tally.note("verifies", verifier_errors(result), "", place)
    tally.note(
        "comments",
        sorted(re.findall(r"; note \d+", result)) == sorted(re.findall(r"; note \d+", marked)),
        True,
        place,
    )
    tally.note("second run", whole_quad_mode(result) == result, True, place)
    after.check()
    codes = {found.code for found in after.diagnostics()} & {
        "helper-lane-store",
        "init-exec-order",
        "internal-error",
    }
    tally.note("no finding", codes, set(), place)
    ours = oracle.modes_by_tag(result)
    for section in machine_functions(before):
        modes = lane_modes(before.context(section))
        for instruction, need in modes.needs.strongest.items():
            if (
                modes.is_predicted
                and modes.code.follows_exec(instruction)
                and (mode := ours.get(section.file_line(instruction.line)))
            ):
                tally.note("needs met", mode, need.mode.label, f"{place}: {section.name}: {instruction}")
    return tally


def whole_quad_mode(mir: str) -> str:
    document, edits = opened(mir), []
    for section in machine_functions(document):
        try:
            edits += built_in_passes()["whole-quad-mode"].run(document.context(section)).edits(section)
        except NotApplicable:
            continue
    return edited(mir, edits)


def verifier_errors(mir: str) -> str:
    flags = [*target_flags(opened(mir).configuration), "-run-pass=none", f"-o={os.devnull}"]
    status, _, errors = run(["llc-22", "-x=mir", *flags], mir)
    return (
        "; ".join(re.findall(r"Bad machine code.*|- instruction.*|error.*", errors)[:4]) or "crash"
        if status
        else ""
    )
