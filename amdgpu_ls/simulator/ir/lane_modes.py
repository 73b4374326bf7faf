"""Runs IR in the lanes that its lane modes give each instruction."""

import numpy as np

from amdgpu_ls.analysis.masks.exec_setup import is_initialiser
from amdgpu_ls.isa.semantics.bits import ALL_LANES, NO_LANES, Flags, in_any_lane, in_quads, undefined_in
from amdgpu_ls.model.context import KERNELS
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.simulator.ir.code import Code, Step
from amdgpu_ls.simulator.ir.state import IrRun
from amdgpu_ls.simulator.lanes import helpers
from amdgpu_ls.simulator.lanes.widths import Width
from amdgpu_ls.simulator.run import UnsupportedError
from amdgpu_ls.simulator.values import Value, spoilt_value

_MAY_FAULT = ("load", "udiv", "sdiv", "urem", "srem")


def start_lanes(run: IrRun) -> None:
    """As the function that was launched begins. A lane that the launch did not start has no arguments."""
    frame, code = run.frame, run.frame.code
    frame.initialiser = next(filter(is_initialiser, code.function.blocks[0].instructions), None)
    if not (frame.initialiser or code.widths.has_helpers):
        return
    if frame.initialiser:
        lanes = _initial_lanes(run, frame.initialiser)
        # Its scalar code still runs, and IR, which speaks of lanes, does not say what that does.
        run.undefined_behaviour((run.running & ~in_any_lane(lanes))[:, None], "it turns on no lane")
        run.run_only(lanes)
    frame.lanes = frame.pending[0, 0] = run.remaining = helpers.start_helpers(run, code.widths)
    run.is_alive = run.is_alive & run.remaining.any(axis=1)
    for name, widths in _vector_arguments(code).items():
        frame.values[name] = spoilt_value(frame.values[name], widths, ~_lanes_with_arguments(run))


def _lanes_with_arguments(run: IrRun) -> Flags:
    if run.frame.caller:
        return run.frame.lanes
    is_pixel_shader = run.frame.code.program.context.calling_convention == "amdgpu_ps"
    return in_quads(run.launch.lanes) if is_pixel_shader else run.launch.lanes


def _initial_lanes(run: IrRun, call: IrInstruction) -> Flags:
    if not call.arguments:
        return helpers.lanes_for(run, Width.WAVE)
    *count, last = call.arguments
    if last.integer is None or not all(each.name in run.frame.values for each in count):
        raise UnsupportedError("exec is initialised from what is neither an argument nor a constant")
    if count:
        return helpers.first_lanes(run, run.frame.values[count[0].name][0], last.integer)
    bits = np.uint64(last.integer % (1 << 64)) >> run.launch.lane & 1
    return np.asarray(bits & run.running[:, None], bool)


def _vector_arguments(code: Code) -> dict[str, tuple[int, ...]]:
    signature = code.program.signature
    assert signature
    parameters = () if signature.calling_convention in KERNELS else signature.parameters
    return {each.name: each.type.widths for each in parameters if "inreg" not in each.attributes}


def run_in_width(run: IrRun, step: Step, width: Width, operands: list[Value]) -> Value:
    """Its result, with what the other lanes had before."""
    usual, lanes, old = run.exec, helpers.lanes_for(run, width), run.frame.values.get(step.instruction.name)
    if width.is_strict:
        operands = [
            spoilt_value(value, type_.widths, lanes & ~usual & ~_lanes_with(run, key, width))
            for key, value, type_ in zip(step.operands, operands, step.op.operand_types, strict=True)
        ]
    wanted = lanes | usual
    if width.is_strict and step.op.name in _MAY_FAULT:
        lanes = usual | lanes & ~undefined_in([scalar for value in operands for scalar in value])
    with helpers.running_in(run, lanes):
        result = step.handler(run, step.op, *operands) or ()
    intrinsic = step.instruction.intrinsic
    if result and not (intrinsic and intrinsic.is_always_uniform):
        result = spoilt_value(result, step.op.type.widths, wanted & ~lanes)
    with run.lanes_on(wanted):
        return run.merged(result, old)


def _lanes_with(run: IrRun, key: str, width: Width) -> Flags:
    """Those that have the value when a strict mode turns them on. WWM takes no argument for granted."""
    code = run.frame.code
    if isinstance(source := code.function.values.get(key), IrInstruction):
        return ALL_LANES if code.widths.by_instruction.get(source) in (width, Width.WAVE) else NO_LANES
    if key not in _vector_arguments(code):
        return ALL_LANES
    return _lanes_with_arguments(run) if width is Width.QUADS else NO_LANES
