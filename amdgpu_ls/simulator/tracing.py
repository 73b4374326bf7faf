"""Runs a function once, and records what one wave holds at each instruction, for the editor."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from amdgpu_ls.analysis.wqm import lane_modes
from amdgpu_ls.analysis.wqm.modes import Mode
from amdgpu_ls.blocks import Instruction
from amdgpu_ls.ide.trace import VISIT, WAVE, Element, Held, Trace, Visit
from amdgpu_ls.isa.immediates import float_text
from amdgpu_ls.isa.semantics.bits import Array, Flags, in_quads
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.model.context import enters_wqm, is_ir, is_machine
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.simulator.errors import InputsError, UnsupportedError
from amdgpu_ls.simulator.inputs.first_words import words_found
from amdgpu_ls.simulator.inputs.given import given_trial
from amdgpu_ls.simulator.inputs.notation import EXEC, MEMORIES, key_of, mask_number, written
from amdgpu_ls.simulator.inputs.trials import Trials
from amdgpu_ls.simulator.ir.state import IrRun
from amdgpu_ls.simulator.lanes.helpers import lanes_for
from amdgpu_ls.simulator.machine.register_types import typed_register
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.run import Discard, Run
from amdgpu_ls.simulator.sides import Sides
from amdgpu_ls.simulator.types import Kind, Type
from amdgpu_ls.simulator.values import Value
from amdgpu_ls.syntax.ir.types import FLOAT_SUFFIXES
from amdgpu_ls.text.span import Span

_MOST_STEPS = 50_000
_MOST_WORDS = 64
_TRIES = 8
_SOME_HELPERS = ~0xFEC8
"""Quads with one, two and three helper lanes, and one that is off."""


def trace(program: Program, given: Mapping[str, Any]) -> Trace:
    """Raises `InputsError`. While what is generated makes its behaviour undefined at once, it draws again."""
    sides, inputs = Sides(program, program), {k: v for k, v in given.items() if k not in (WAVE, VISIT)}
    wave, visit = _count(given, WAVE, 0), _count(given, VISIT, 1)
    if _has_helpers(program):
        inputs.setdefault(EXEC, _SOME_HELPERS % (1 << sides.wave_size))
    first, steps = None, 0
    for seed in range(_TRIES):
        try:
            trial = given_trial(sides, inputs, seed)
        except UnsupportedError as error:
            return Trace(sides.wave_size, 0, 1, {}, None, dict(given), error.reason)
        if wave >= (waves := len(trial.frame.trial)):
            raise InputsError(f"`{WAVE}` must be below {waves}, the number of waves")
        recorder = _Recorder(program, wave, visit)
        found, may_retry = _traced(sides, trial, recorder, given)
        first, steps = first or found, steps + recorder.steps
        if not may_retry:
            return found
        if steps > _MOST_STEPS // _TRIES:
            break
    assert first
    return first


def _count(given: Mapping[str, Any], key: str, least: int) -> int:
    if type(number := given.get(key, least)) is not int or number < least:
        raise InputsError(f"`{key}` takes a whole number from {least}")
    return number


def _has_helpers(program: Program) -> bool:
    context = program.context
    return context.calling_convention == "amdgpu_ps" or (is_machine(context) and enters_wqm(context.function))


def _traced(
    sides: Sides, trial: Trials, recorder: "_Recorder", given: Mapping[str, Any]
) -> tuple[Trace, bool]:
    """And whether other inputs might get further."""
    launch, words = (
        replace(trial.launch, exact_floats=True, most_steps=_MOST_STEPS),
        dict[tuple[int, int], int](),
    )
    try:
        with np.errstate(all="ignore"):
            run = sides.run_before(launch, recorder)
        stop, words = run.discards.get(0), dict(islice(words_found(run), _MOST_WORDS))
    except UnsupportedError as error:
        run, stop = None, Discard(error.reason, error.at)
    inputs = _readable(trial, written(trial, words))
    for space in MEMORIES.values():  # also what was given and is not among those
        inputs |= {space: inputs.get(space, {}) | given[space]} if space in given else {}
    waves = len(launch.trial)
    inputs |= {WAVE: recorder.wave} if waves > 1 else {}
    inputs |= {VISIT: recorder.visit} if any(each[-1].number > 1 for each in recorder.visits.values()) else {}
    found = Trace(launch.wave_size, recorder.wave, waves, recorder.visits, recorder.arguments, inputs)
    if stop:
        is_own = stop.at and stop.at.span in {
            each.span for each in sides.before.context.function.instructions
        }
        found = found._replace(stop=stop.reason, stop_line=stop.at.line if stop.at and is_own else None)
    return found, bool(run and stop)


def _readable(trial: Trials, inputs: dict[str, Any]) -> dict[str, Any]:
    """Floats and small integers as such, since the user is to edit them."""

    def plain(text: str, type_: Type) -> str | float:
        number = int(text, 16)
        if kind := FLOAT_SUFFIXES.get(type_.text):
            return value if math.isfinite(value := float(float_text(number, kind))) else text
        return number if type_.kind is Kind.INTEGER and number < 1 << 12 else text

    for slot in trial.slots:
        value = inputs[key := key_of(slot)]
        inputs[key] = (
            [plain(each, slot.type) for each in value] if isinstance(value, list) else plain(value, slot.type)
        )
    return inputs


def _kinds(type_: Type) -> tuple[str, ...]:
    return tuple(
        FLOAT_SUFFIXES.get(each.text) or f"{'bi'[each.kind is Kind.INTEGER]}{each.bits}"
        for each in type_.scalars
    )


class _Recorder:
    def __init__(self, program: Program, wave: int, visit: int) -> None:
        self.wave, self.visit, self.steps = wave, visit, 0
        self.visits: dict[Span, list[Visit]] = {}
        self.arguments: Visit | None = None
        self._program, self._marks_helpers = program, _has_helpers(program)
        self._pending: list[tuple[Visit, MachineInstr]] = []
        """A call is still pending while its callee runs."""

    def before(self, at: Instruction, run: Run) -> None:
        assert isinstance(run, Waves)
        assert isinstance(at, MachineInstr)
        if self._follows(run) and not at.is_annotation:
            uses = () if at.is_phi else self._registers(at, run, are_results=False)
            self._pending.append((self._visit(run, self._lanes(at, run), *uses), at))

    def __call__(self, at: Instruction, run: Run) -> None:
        self.steps += 1
        if self._pending and self._pending[-1][1] is at and isinstance(run, Waves):
            visit, instruction = self._pending.pop()
            results = self._registers(instruction, run, are_results=True)
            self._keep(at, visit._replace(operands=(*results, *visit.operands)))
        elif isinstance(run, IrRun) and isinstance(at, IrInstruction) and self._follows(run):
            self.arguments = self.arguments or self._visit(run, run.frame.lanes, *self._arguments(run))
            width = run.frame.code.widths.by_instruction.get(at)
            lanes = lanes_for(run, width) if width else self._lanes(at, run)
            self._keep(at, self._visit(run, lanes, *self._values(at, run)))

    def _follows(self, run: IrRun | Waves) -> bool:
        return not run.frame.depth and bool(run.running[self.wave]) and not run.discards

    def _lanes(self, at: Instruction, run: Run) -> Flags:
        """Before lowering, helper lanes go everywhere. They are shown where llc is expected to run them."""
        if self._marks_helpers and run.outer_exec is None:
            modes = lane_modes(self._program.context)
            own = self._program.context.function.instruction_at(at.line)
            if modes.is_predicted and own and modes.runs_in(own) is Mode.EXACT:
                return run.exec & run.live
        return run.exec

    def _visit(self, run: Run, lanes: Flags, *operands: Held) -> Visit:
        helpers = lanes & ~run.live & in_quads(run.launch.lanes) if self._marks_helpers else None
        return Visit(1, self._mask(lanes), 0 if helpers is None else self._mask(helpers), operands)

    def _mask(self, lanes: Flags) -> int:
        return mask_number(lanes[self.wave])

    def _keep(self, at: Instruction, visit: Visit) -> None:
        known = self.visits.get(at.span, [])
        visit = visit._replace(number=known[-1].number + 1 if known else 1)
        self.visits[at.span] = [*(each for each in known if each.number == self.visit), visit]

    def _elements(self, value: Value, widths: tuple[int, ...]) -> tuple[Element, ...]:
        def row(array: Array | None, size: int) -> bytes:
            if array is None:
                return b""
            own = array[self.wave % len(array)]
            if array.dtype.hasobject:
                return b"".join((each % (1 << 8 * size)).to_bytes(size, "little") for each in own)
            return bytes(own.astype(f"<u{size}").tobytes())

        sizes = (
            -(-bits // 8) if bits > 64 else each.value.itemsize
            for each, bits in zip(value, widths, strict=True)
        )
        return tuple(
            Element(size, row(each.value, size), row(each.undefined, size))
            for each, size in zip(value, sizes, strict=True)
        )

    def _held(self, span: Span, name: str, type_: Type, value: Value) -> Held:
        return Held(span, name, _kinds(type_), self._elements(value, type_.widths))

    def _arguments(self, run: IrRun) -> Iterator[Held]:
        context = self._program.context
        for each in context.function.arguments if is_ir(context) else ():
            if value := run.frame.values[each.name]:
                yield self._held(each.span, f"%{each.name}", self._program.image.type(each.type), value)

    def _values(self, at: IrInstruction, run: IrRun) -> Iterator[Held]:
        code, values = run.frame.code, run.frame.values
        if result := run.result_of(at):
            span = at.name_span if at.form.is_named else Span.on_line(at.line, at.span.column, at.span.column)
            yield self._held(span, f"%{at.name}", code.type_of(at), result)._replace(is_result=True)
        for each in at.operands if at.opcode != "phi" else ():
            if each.is_local and (value := values.get(each.name)):
                yield self._held(
                    each.span, f"%{each.name}", self._program.image.type(each.type or "ptr"), value
                )

    def _registers(self, at: MachineInstr, run: Waves, *, are_results: bool) -> Iterator[Held]:
        """Generic code runs as a copy, whose operands may stand in other places than the text's."""
        own = self._program.context.function.instruction_at(at.line)
        assert isinstance(own, MachineInstr)
        for index, operand in enumerate(own.operands):
            if operand.registers and operand.is_def == are_results and operand.name != "$mode":
                try:
                    type_, value, _ = typed_register(run, own, index)
                except UnsupportedError:
                    continue
                is_generic = operand.name in run.frame.function.register_types
                is_scalar = (
                    not is_generic
                    and run.is_scalar(operand)
                    and all(each.value.shape[1] == 1 for each in value)
                )
                name = operand.spelling if operand.name in operand.text else operand.text
                held = self._held(own.operand_span(index), name, type_, value)
                yield held._replace(is_result=are_results, is_scalar=is_scalar, outlasts_exec=not is_generic)
