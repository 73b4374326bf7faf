"""Interpolation, exports and messages."""

from amdgpu_ls.isa.semantics.floats.formats import F16, F32
from amdgpu_ls.model.context import is_ir
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.registry import operation
from amdgpu_ls.simulator.lanes import exports, interpolation
from amdgpu_ls.simulator.lanes.interpolation import P0, P10, P20, from_quad, half_of, interpolated
from amdgpu_ls.simulator.lanes.reads import only_if_on, uniform
from amdgpu_ls.simulator.run import Run
from amdgpu_ls.simulator.values import Value, from_words, to_words


@operation(r"llvm\.amdgcn\.interp\.p[12](\.f16)?")
def _interpolate(run: Run, op: Operation, *operands: Value) -> Value:
    is_second, is_half = ".p2" in op.name, op.name.endswith("f16")
    channel, attribute = op.immediate(1 + is_second), op.immediate(2 + is_second)
    m0 = uniform(run, operands[-1][0])
    which = (P20,) if is_second else (P10, P0)
    words = [interpolation.parameter(run, each, attribute, channel, m0) for each in which]
    if is_half:
        words = [half_of(word, bool(op.immediate(3 + is_second))) for word in words]
    start = operands[0][0] if is_second else words[1]
    result = F16 if is_half and is_second else F32
    return [interpolated(run, words[0], operands[is_second][0], start, result, truncates=result is F16)]


@operation("llvm.amdgcn.interp.mov")
def _move_parameter(run: Run, op: Operation, *operands: Value) -> Value:
    number, channel, attribute = map(op.immediate, range(3))
    return [interpolation.moved_parameter(run, number, attribute, channel, uniform(run, operands[3][0]))]


@operation("llvm.amdgcn.lds.param.load")
def _load_parameters(run: Run, op: Operation, *operands: Value) -> Value:
    m0 = uniform(run, operands[2][0])
    return [interpolation.parameters_by_lane(run, op.immediate(1), op.immediate(0), m0)]


@operation("llvm.amdgcn.lds.direct.load")
def _load_directly(run: Run, op: Operation, m0: Value) -> Value:
    return from_words([interpolation.direct_word(run, uniform(run, m0[0]))], op.type)


@operation(r"llvm\.amdgcn\.interp\.(inreg\.p(10|2)(\.f16)?|p(10|2)\.rtz\.f16)")
def _interpolate_in_registers(run: Run, op: Operation, *operands: Value) -> Value:
    is_second, is_half = ".p2" in op.name, op.name.endswith("f16")

    def parameter(index: int, which: int) -> Value:
        words = operands[index] if _is_loaded_for_quads(op, index) else only_if_on(run, operands[index])
        word = from_quad(run, words[0], which)
        return [half_of(word, bool(op.immediate(3))) if is_half else word]

    slope, start = (parameter(0, P20), operands[2]) if is_second else (parameter(0, P10), parameter(2, P0))
    result = F16 if is_half and is_second else F32
    return [interpolated(run, slope[0], operands[1][0], start[0], result, truncates="rtz" in op.name)]


def _is_loaded_for_quads(op: Operation, index: int) -> bool:
    context = op.program.context
    if not (is_ir(context) and op.instruction):
        return True
    source = context.function.definition(op.instruction.arguments[index])
    return getattr(source, "callee_name", "") == "llvm.amdgcn.lds.param.load"


@operation(r"llvm\.amdgcn\.exp(\.compr|\.row)?")
def _export(run: Run, op: Operation, *operands: Value) -> None:
    has_row, done = op.name.endswith("row"), len(operands) - 2
    exports.export(
        run,
        op.program.context.target,
        op.immediate(0),
        op.immediate(1),
        [to_words(value, op.operand_types[2])[0] for value in operands[2:done]],
        is_done=bool(op.immediate(done)),
        has_valid_mask=not has_row and bool(op.immediate(done + 1)),
        row=uniform(run, operands[-1][0]) if has_row else None,
    )


@operation("llvm.amdgcn.s.sendmsg", "llvm.amdgcn.s.sendmsghalt")
def _send_message(run: Run, op: Operation, _: Value, m0: Value) -> None:
    exports.send_message(run, op.program.context.target, op.immediate(0), uniform(run, m0[0]))


@operation("llvm.amdgcn.s.sendmsg.rtn")
def _ask(run: Run, op: Operation, _: Value) -> Value:
    return from_words(exports.answer_to(run, op.program.context.target, op.immediate(0)), op.type)
