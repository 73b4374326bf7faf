"""Lane reads in IR."""

from collections.abc import Hashable, Iterator, Sequence
from typing import cast

from amdgpu_ls.analysis.wqm.lane_reads import LaneRead, lane_read, unmatched_set_inactive
from amdgpu_ls.analysis.wqm.lane_sensitive import drops_lanes
from amdgpu_ls.blocks import Instruction
from amdgpu_ls.isa.semantics.bits import Bits
from amdgpu_ls.isa.semantics.routes import Route
from amdgpu_ls.model.ir.function import IrFunction
from amdgpu_ls.model.ir.instruction import IrInstruction, Operand
from amdgpu_ls.simulator.absent_lanes.probe import Fallback, Probe
from amdgpu_ls.simulator.ir.state import Frame, IrRun
from amdgpu_ls.simulator.lanes.widths import Width
from amdgpu_ls.simulator.run import Run
from amdgpu_ls.simulator.values import spoilt_value

_RENAMES = ("bitcast", "extractelement", "extractvalue", "freeze")
_MARKERS = ("llvm.amdgcn.wqm.", "llvm.amdgcn.softwqm.")
_TAKES_OLD = ("llvm.amdgcn.update.dpp", "llvm.amdgcn.permlane16", "llvm.amdgcn.permlanex16")


class IrProbe(Probe):
    def note(self, instruction: Instruction, run: Run) -> None:
        assert isinstance(instruction, IrInstruction)
        if drops_lanes(instruction):
            self.history.may_part_at(instruction)
        self.history.go_on(run.exec)
        if instruction.is_terminator and instruction.operands and instruction.opcode != "ret":
            self.history.may_part_at(instruction)
        elif instruction.name:
            width = _frame(run).code.widths.by_instruction.get(instruction)
            self.history.write(instruction, in_all_lanes=bool(width and width.is_strict))
            if width is Width.WAVE and (lanes := self.loads_past_guard(run)) is not None:
                values, widths = _frame(run).values, _frame(run).code.type_of(instruction).widths
                values[instruction.name] = spoilt_value(values[instruction.name], widths, lanes)

    def is_outermost(self, run: Run) -> bool:
        return _frame(run).caller is None

    def keys_of(self, run: Run, read: LaneRead, words: Sequence[Bits]) -> Sequence[Hashable] | None:
        frame, operands = _frame(run), _data(_call(run), read)
        if read is LaneRead.DERIVATIVE:
            operands = [
                each
                for each in operands
                if each.is_local and any(frame.values[each.name][0] is word for word in words)
            ]
        return [_origin(frame.code.function, each) for each in operands]

    def fallback(self, run: Run, route: Route) -> Fallback:
        call, function = _call(run), _frame(run).code.function
        has_old = call.callee_name.startswith(_TAKES_OLD) and not call.arguments[0].is_undefined
        if not has_old:
            return Fallback.NONE
        is_subtracted = any(each.opcode in ("fsub", "sub") for each in _users(function, call))
        return Fallback.STATED_FOR_A_DIFFERENCE if is_subtracted else Fallback.STATED

    def wants_strict_wwm(self, run: Run) -> bool:
        return _call(run) in unmatched_set_inactive(_frame(run).code.program.context)

    def is_exact(self, run: Run) -> bool:
        return not _frame(run).code.widths.has_helpers

    def may_be_unset(self, run: Run) -> bool:
        function, call = _frame(run).code.function, _call(run)
        origins = (_origin(function, each) for each in _data(call, lane_read(call)))
        return any(
            each and each.opcode == "phi" and any(value.is_undefined for value, _ in each.incoming)
            for each in origins
        )


def _frame(run: Run) -> Frame:
    return cast(IrRun, run).frame


def _call(run: Run) -> IrInstruction:
    return cast(IrInstruction, run.at)


def _data(call: IrInstruction, read: LaneRead | None) -> Sequence[Operand]:
    """The operands of which it may take other lanes."""
    if read is LaneRead.DERIVATIVE:
        return call.arguments
    name = call.callee_name
    if name.endswith(".swap"):
        return call.arguments[:2]
    return call.arguments[1:2] if name.startswith(_TAKES_OLD) or "bpermute" in name else call.arguments[:1]


def _origin(function: IrFunction, operand: Operand) -> IrInstruction | None:
    """What computes it. A mere change of type or name computes nothing."""
    source = function.definition(operand)
    while isinstance(source, IrInstruction):
        if source.opcode in _RENAMES:
            source = function.definition(source.operands[0])
        elif (
            source.callee_name.startswith(_MARKERS)
            and source.callee_name.count(".") == 3
            and source.type != "i1"
        ):
            source = function.definition(source.arguments[0])
        else:
            return source
    return None


def _users(function: IrFunction, value: IrInstruction) -> Iterator[IrInstruction]:
    for user in function.users(value.name):
        yield from _users(function, user) if user.opcode == "bitcast" else [user]
