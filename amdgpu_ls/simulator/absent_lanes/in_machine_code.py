"""Lane reads in machine code, where a lane that is off keeps whatever its register held before."""

from collections.abc import Hashable, Iterator, Sequence
from typing import cast

import numpy as np

from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.analysis.wqm import lane_modes
from amdgpu_ls.analysis.wqm.lane_reads import LaneRead, restores_sgpr, unmatched_set_inactive
from amdgpu_ls.analysis.wqm.modes import Mode
from amdgpu_ls.blocks import Instruction
from amdgpu_ls.isa import families
from amdgpu_ls.isa.families import Family
from amdgpu_ls.isa.semantics.bits import ALL_LANES, Bits, Flags, spoilt
from amdgpu_ls.isa.semantics.routes import Route
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.model.context import is_hand_written
from amdgpu_ls.simulator.absent_lanes.probe import Fallback, Probe
from amdgpu_ls.simulator.lanes.widths import Width
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.run import Run

_COALESCED = Family(families.COPY, families.PAIRING, "WQM|SOFT_WQM")
_ZERO_IS_NEUTRAL = Family(r"V_(ADD\w*|X?OR3?|MAX3?_U\d+|DUAL_ADD|PK_ADD)(_\w+)?")
_SUBTRACTS = Family(r"V_(DUAL_)?SUB\w*")
_MOVES = Family(r"V_MOV_\w+|V_PERMLANE\w+")


class MachineProbe(Probe):
    _last_in_wqm: Flags | None = None
    _exec: Flags | None = None
    """Of every wave, also those that are not running."""
    _before_wwm: Flags = ALL_LANES

    def note(self, instruction: Instruction, run: Run) -> None:
        assert isinstance(instruction, MachineInstr)
        waves = cast(Waves, run)
        if instruction.writes_exec or instruction.name in families.DROPS_LANES:
            self.history.may_part_at(instruction)
        mode = self._lowered_mode(waves, instruction)
        if instruction.writes_exec:
            self._note_exec(run, mode)
        # Lanes that a spill turns on for a moment compute nothing.
        if mode is not Mode.STRICT_WWM:
            self.history.go_on(run.exec)
        if mode is Mode.WQM and not instruction.writes_exec:
            self._last_in_wqm = run.exec
        for result in () if instruction.opcode.is_meta else instruction.defs:
            if not waves.is_scalar(result) and not result.is_implicit:
                self._note_write(waves, instruction, result, mode)

    def _note_exec(self, run: Run, mode: Mode | None) -> None:
        running, old = run.running[:, None], self.launch.lanes if self._exec is None else self._exec
        if mode is not Mode.STRICT_WWM:
            self._before_wwm = np.where(running, old, self._before_wwm)
        self._exec = np.where(running, run.exec, old)

    def usual_lanes(self, run: Run) -> Flags:
        is_wwm = self._lowered_mode(cast(Waves, run), _running(run)) is Mode.STRICT_WWM
        return self._before_wwm & run.exec if is_wwm else super().usual_lanes(run)

    def _note_write(self, waves: Waves, at: MachineInstr, result: Operand, mode: Mode | None) -> None:
        width = waves.frame.widths.by_instruction.get(at)
        in_all_lanes = (
            mode is Mode.STRICT_WWM or bool(width and width.is_strict) or at.name in families.QUAD_LOAD
        )
        for key in _keys(result):
            if result.is_virtual and at.name in _COALESCED:
                self.history.copy(key, [key for each in at.uses for key in _keys(each)])
            else:
                self.history.write(key, in_all_lanes=in_all_lanes)
        if (mode is Mode.STRICT_WWM or width is Width.WAVE) and at.opcode.may_load:
            # By hand, a load with all lanes on is meant.
            program, lanes = waves.frame.program, self.loads_past_guard(waves)
            if lanes is not None and program and not is_hand_written(program.context):
                waves.write(result, [spoilt(word, lanes) for word in waves.read(result)], ALL_LANES)
        if mode is Mode.EXACT and not in_all_lanes and at.name not in families.IGNORES_EXEC:
            # When WQM comes back, these lanes will look as if they had taken another branch.
            skipped = self.started if self._last_in_wqm is None else self._last_in_wqm
            if (skipped := skipped & ~self.launch.lanes & ~waves.exec).any():
                waves.write(result, [spoilt(word, skipped) for word in waves.read(result)], ALL_LANES)

    def _lowered_mode(self, waves: Waves, instruction: MachineInstr) -> Mode | None:
        """None before lane modes are lowered."""
        program = waves.frame.program
        modes = program and lane_modes(program.context)
        mode = modes.runs_in(instruction) if modes and not modes.is_predicted else None
        # The analysis also says exact where it has lost track of exec.
        return Mode.WQM if mode is Mode.EXACT and self._has_helpers_on(waves.exec) else mode

    def _has_helpers_on(self, lanes: Flags) -> bool:
        return self.has_quads and bool((lanes & self.started & ~self.launch.lanes).any())

    def is_outermost(self, run: Run) -> bool:
        return not cast(Waves, run).frame.depth

    def keys_of(self, run: Run, read: LaneRead, words: Sequence[Bits]) -> Sequence[Hashable] | None:
        waves, at = cast(Waves, run), _running(run)
        operands = [each for each in _data(at) if not waves.is_scalar(each)]
        if restores_sgpr(waves.frame.function, at):
            return None
        if read is not LaneRead.DERIVATIVE:
            return [key for each in operands for key in _keys(each)]
        held = [
            ((each.word(index) or ("", 0))[0], word)
            for each in operands
            for index, word in enumerate(waves.read(each))
        ]
        return [key for key, word in held if any(word is each for each in words)] or [key for key, _ in held]

    def fallback(self, run: Run, route: Route) -> Fallback:
        """Once `old` is gone, `bound_ctrl` may stand for an `old` of zero.

        It does where zero changes nothing, and in a shift, whose lanes at the edge get zero anyway. Else a
        move shows that zero in its register, while an operation that a move was combined into shows nothing.
        """
        waves, at = cast(Waves, run), _running(run)
        old = at.operand("old") or at.operand("vdst_in")
        users = [at]
        if at.name in _MOVES:
            users = value_graph(waves.frame.function).users_after(at, at.explicit[0].registers)
        has_old = old and not (waves.read(old)[0].is_undefined | ~run.exec).all()
        states_old = has_old and old and old.is_virtual
        if not states_old and (
            at.decoded.immediate("bound_ctrl")
            or (at.decoded.immediate("src1_modifiers") and at.name in families.PERMLANE)
            or at.operand("dpp8")
        ):
            is_shift = route.exists is not None and not route.exists.all()
            is_neutral = all(each.name in _ZERO_IS_NEUTRAL for each in users)
            if is_shift or is_neutral:
                return Fallback.STATED
            holds_zero = has_old and old and not np.where(run.exec, waves.read(old)[0].value, 0).any()
            has_old = not at.operand("dpp8") and (holds_zero or at.name not in _MOVES)
        if not has_old:
            return Fallback.NONE
        is_subtracted = any(each.name in _SUBTRACTS for each in users)
        return Fallback.STATED_FOR_A_DIFFERENCE if is_subtracted else Fallback.STATED

    def wants_strict_wwm(self, run: Run) -> bool:
        program = cast(Waves, run).frame.program
        return bool(program and run.at in unmatched_set_inactive(program.context))

    def may_be_unset(self, run: Run) -> bool:
        graph, at = value_graph(cast(Waves, run).frame.function), _running(run)
        phis = [phi for each in _data(at) if (phi := graph.sole_def(at, each)) and phi.is_phi]
        return any(
            value.is_undef or any(each.name in families.UNDEFINED for each in graph.all_defs(value.name))
            for phi in phis
            for value, _ in phi.incoming
        )

    def is_exact(self, run: Run) -> bool:
        waves = cast(Waves, run)
        mode = self._lowered_mode(waves, _running(run))
        return mode is Mode.EXACT if mode else not waves.frame.widths.has_helpers


def _running(run: Run) -> MachineInstr:
    return cast(MachineInstr, run.at)


def _data(at: MachineInstr) -> Iterator[Operand]:
    if at.opcode.is_generic or at.name in families.READS_ONE_LANE:
        yield from at.uses
    for slot, operand in zip(at.opcode.operands, at.explicit, strict=False):
        if slot.name.startswith(("vaddr", "src0", "data0")) and operand.registers and not operand.is_def:
            yield operand


def _keys(operand: Operand) -> list[str]:
    """A virtual register is taken as a whole."""
    return [name for name, _ in operand.registers]
