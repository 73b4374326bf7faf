"""Takes lanes through an IR function.

Those at the earliest place go first, and going round a cycle again comes after all of its blocks. So lanes
meet at each join, at the end of each iteration and after each loop, as they do once the CFG is structurized.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from amdgpu_ls.analysis.uniformity.cycles import Cycle
from amdgpu_ls.isa.semantics.bits import Flags, has_any
from amdgpu_ls.model.ir.function import IrBlock
from amdgpu_ls.simulator.floats.attributes import starting_mode
from amdgpu_ls.simulator.ir.abi import entry_arguments, own_copy, settle_results
from amdgpu_ls.simulator.ir.code import Step, code_of
from amdgpu_ls.simulator.ir.lane_modes import run_in_width, start_lanes
from amdgpu_ls.simulator.ir.promises import excluded_by, held_to, promises_in
from amdgpu_ls.simulator.ir.state import Frame, IrRun, Position
from amdgpu_ls.simulator.lanes.helpers import require_no_new_helpers
from amdgpu_ls.simulator.launch import Launch
from amdgpu_ls.simulator.layout import escaped
from amdgpu_ls.simulator.mode import ModeRegister
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.run import DEEPEST_CALL, UnsupportedError, Watcher
from amdgpu_ls.simulator.values import Value, literal, poison, spoilt_value

_FALSE = literal(0, 1).value


def run_ir(
    program: Program, launch: Launch, *, is_source: bool = True, watcher: Watcher | None = None
) -> IrRun:
    """A `ret` with a value is the event "return", with the value's scalars."""
    run = IrRun(launch, is_source=is_source, watcher=watcher)
    run.mode = ModeRegister(starting_mode(program))
    run.end(~launch.lanes)
    with np.errstate(all="ignore"):
        call(run, program, entry_arguments(run, program))
        settle_results(run, program)
    return run


def call(run: IrRun, program: Program, arguments: Sequence[Value]) -> Value | None:
    """For the lanes that are on, until each has returned or ended."""
    code, caller, at = code_of(program), getattr(run, "frame", None), run.at
    signature = program.signature
    if not signature or [len(each.type.scalars) for each in signature.parameters] != [*map(len, arguments)]:
        raise UnsupportedError(f"`@{program.name}` is called with other arguments than it takes")
    frame = run.frame = Frame(run, code, run.exec, caller)
    for parameter, value in zip(signature.parameters, arguments, strict=True):
        name, type_, attributes = parameter
        frame.values[name] = held_to(run, program, promises_in(attributes), type_, value)
        if "byval" in attributes:
            frame.values[name] = own_copy(run, program, parameter, value, frame.depth)
    if frame.depth > DEEPEST_CALL:
        run.discard(run.running, f"its calls are nested more than {DEEPEST_CALL} deep")
    require_no_new_helpers(run, code.widths) if caller else start_lanes(run)
    unsettled = run.is_unsettled
    try:
        while position := _resume(run, frame):
            place = code.cycles.at[position[0]]
            if isinstance(place, Cycle):
                _park(frame, (place.start, 0), run.exec)
            else:
                _note_convergence(run, place, unsettled)
                _run_block(run, place, position)
    except UnsupportedError as error:
        error.at = error.at or run.at
        raise
    if caller:
        run.frame, run.at, run.is_unsettled = caller, at, unsettled
        run.run_only(frame.lanes & run.remaining & run.is_alive[:, None])
    return poison(signature.result) if frame.result is None else frame.result


def _resume(run: IrRun, frame: Frame) -> Position | None:
    """Turns on the lanes that go next."""
    if is_any_waiting := has_any(run.is_waiting):
        run.release_barriers()
    for position in sorted(frame.pending):
        lanes = frame.pending.pop(position) & run.remaining & run.is_alive[:, None]
        if is_any_waiting and (held := lanes & run.is_waiting[:, None]).any():
            frame.pending[position], lanes = held, lanes & ~held
        if has_any(lanes):
            run.run_only(lanes)
            return position
    if frame.pending:
        raise UnsupportedError("its waves meet at a barrier in different calls")
    return None


def _park(frame: Frame, position: Position, lanes: Flags) -> None:
    frame.pending[position] = frame.pending[position] | lanes if position in frame.pending else lanes


def _note_convergence(run: IrRun, block: IrBlock, in_caller: Flags) -> None:
    """In an irreducible cycle, which lanes meet depends on the header that the compiler gives it."""
    frame = run.frame
    if not (end := frame.code.irreducible_until.get(block)):
        if frame.code.irreducible_until:
            run.is_unsettled = np.where(run.running, in_caller, run.is_unsettled)
        return
    for (place, _), lanes in frame.pending.items():
        if place <= end:
            run.is_unsettled = run.is_unsettled | (lanes.any(axis=1) & run.running)


def _run_block(run: IrRun, block: IrBlock, position: Position) -> None:
    (place, first), waves = position, run.running
    steps = run.frame.code.steps(block)
    if run.watcher and not first:
        for phi in block.instructions[: -len(steps)]:
            run.at = phi
            run.watcher(phi, run)
    for index in range(first, len(steps) - 1):
        execute(run, steps[index])
        if steps[index].may_stop_lanes and not _goes_on(run, (place, index + 1)):
            break
    else:
        _leave(run, block, steps[-1])
    run.spend(len(steps) - first, waves)


def execute(run: IrRun, step: Step) -> None:
    values, at = run.frame.values, step.instruction
    run.at = at
    if step.is_convergent and (run.is_unsettled & run.running).any():
        raise UnsupportedError("which lanes run it together is not determined, as its cycle is irreducible")
    operands = [values[key] for key in step.operands]
    if width := run.frame.code.widths.by_instruction.get(at):
        result = run_in_width(run, step, width, operands)
    else:
        result = step.handler(run, step.op, *operands) or ()
        result = run.merged(result, values.get(at.name)) if step.is_kept else result
    if at.name:
        values[at.name] = result
    if run.watcher:
        run.watcher(at, run)
    for key in step.dead:
        del values[key]


def _goes_on(run: IrRun, position: Position) -> bool:
    """Waves that must wait for others stay behind."""
    if has_any(run.is_waiting):
        run.release_barriers()
        if (held := run.exec & run.is_waiting[:, None]).any():
            _park(run.frame, position, held)
            run.run_only(run.exec & ~held)
    return bool((run.running & run.is_alive).any())


def _leave(run: IrRun, block: IrBlock, step: Step) -> None:
    frame, lanes = run.frame, run.exec
    run.at = step.instruction
    operands = [frame.values[key] for key in step.operands]
    if run.watcher:
        run.watcher(step.instruction, run)
    if step.op.name == "ret":
        _return(run, operands[0] if operands else ())
    elif step.op.name == "unreachable":
        run.discard(run.running, "it reaches `unreachable`") if run.is_source else run.end(lanes)
    else:
        for name, taken in list(_edges(run, step, operands)):
            if (target := frame.code.function.labels.get(name)) is None:
                raise UnsupportedError(f"there is no block `%{name}`")
            if taken is lanes or has_any(taken):
                _take_edge(run, block, target, taken)


def _return(run: IrRun, value: Value) -> None:
    program = run.frame.code.program
    if value and (signature := program.signature):
        value = held_to(run, program, promises_in(signature.result_attributes), signature.result, value)
        value = value if run.frame.caller else escaped(run, value, signature.result)
    if run.frame.caller:
        run.frame.result = run.merged(value, run.frame.result)
        return
    if value:
        run.observe("return", value, run.exec & run.live)
    run.end(run.exec)


def _edges(run: IrRun, step: Step, operands: list[Value]) -> Iterator[tuple[str, Flags]]:
    labels, lanes = [label.name for label in step.instruction.targets], run.exec
    if step.op.name not in ("br", "switch"):
        raise UnsupportedError(f"`{step.op.name}` has no semantics")
    if operands:
        condition = operands[0][0]
        if condition.undefined is not None:
            run.undefined_behaviour(condition.is_undefined & lanes, "it branches on an undefined value")
        cases = [case[0].value for case in operands[1:]] if step.op.name == "switch" else [_FALSE]
        for label, case in zip(labels[1:], cases, strict=True):
            taken = lanes & (condition.value == case)
            lanes = lanes & ~taken
            yield label, taken
        if not has_any(lanes):
            return
    yield labels[0], lanes


def _take_edge(run: IrRun, source: IrBlock, target: IrBlock, lanes: Flags) -> None:
    frame, cycles = run.frame, run.frame.code.cycles
    place = cycles.place[target]
    is_back_edge = place <= cycles.place[source]
    if copies := frame.code.copies(source, target):
        run.run_only(lanes)
        given = [frame.values[key] for _, key in copies]
        for (phi, _), value in zip(copies, given, strict=True):
            if phi.flags:
                program = frame.code.program
                value = held_to(run, program, excluded_by(phi.flags), program.image.type(phi.type), value)
            if phi in frame.code.widths.undefined_phis:
                value = spoilt_value(value, frame.code.program.image.type(phi.type).widths, lanes)
            frame.values[phi.name] = run.merged(value, frame.values.get(phi.name))
    _park(frame, (cycles.innermost[target].end if is_back_edge else place, 0), lanes)
