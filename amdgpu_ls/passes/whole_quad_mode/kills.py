"""Kills and demotes: their lanes leave the live mask, and the wave ends once none is left."""

from amdgpu_ls.analysis.wqm.modes import Mode
from amdgpu_ls.machine.banks import is_scalar
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.passes.registry import NotApplicable
from amdgpu_ls.passes.wave import Wave, as_source
from amdgpu_ls.passes.whole_quad_mode.live_mask import LiveMask
from amdgpu_ls.readers.mir.function import MirFunction

# A float comparison is the set of outcomes for which it holds. LLVM's condition codes use the same bits.
_EQUAL, _GREATER, _LESS, _UNORDERED = 1, 2, 4, 8
_IGNORES_NANS = 16
_COMPARES = "F EQ GT GE LT LE LG O U NLG NLE NLT NGE NGT NEQ TRU"


def kills_nothing(kill: MachineInstr) -> bool:
    """The second operand of an `I1` form is the condition's value in the lanes that go."""
    condition, fatal = kill.operands[:2]
    return "_I1" in kill.name and condition.value is not None and bool(condition.value) != bool(fatal.value)


def lowered_kill(
    function: MirFunction, kill: MachineInstr, mode: Mode, wave: Wave, live: LiveMask, *, term: bool
) -> list[str]:
    statements, gone = doomed_lanes(function, kill, wave)
    survivors = live.after(kill)
    statements += [
        wave.logic(survivors, "ANDN2", live.at(kill.block, kill.index), gone, keeps_scc=True),
        "SI_EARLY_TERMINATE_SCC0 implicit $exec, implicit $scc",
    ]
    if kill.name == "SI_DEMOTE_I1" and mode is Mode.WQM:
        quads = wave.fresh("live_quads")
        return [
            *statements,
            wave.logic(quads, "WQM", survivors),
            wave.logic(wave.exec, "AND", wave.exec, quads),
        ]
    if gone == wave.exec:
        return [*statements, wave.logic(wave.exec, "MOV", "0", term=term)]
    return [*statements, wave.logic(wave.exec, "ANDN2", wave.exec, gone, term=term)]


def doomed_lanes(function: MirFunction, kill: MachineInstr, wave: Wave) -> tuple[list[str], str]:
    """The code that finds the active lanes that go, and the register that it leaves them in."""
    first, second, *rest = kill.explicit
    if "_I1" in kill.name:
        if not first.is_register:
            return [], wave.exec
        gone = wave.fresh("gone")
        return [wave.logic(gone, "AND" if second.value else "ANDN2", wave.exec, as_source(first))], gone
    compare = f"V_CMP_{_failing_compare(rest[0].value)}_F32"
    if first.is_register and not is_scalar(function, first):
        operands = f"{second.text}, {as_source(first)}, implicit-def $vcc"
        return [f"{compare}_e32 {operands}, implicit $mode, implicit $exec"], wave.vcc
    operands = f"0, {second.text}, 0, {as_source(first)}, 0"
    return [f"{wave.vcc} = {compare}_e64 {operands}, implicit $mode, implicit $exec"], wave.vcc


def _failing_compare(condition: int | None) -> str:
    """Holds where the condition does not, with the operands swapped so that the constant comes first."""
    if condition is None or not 0 <= condition < _IGNORES_NANS + _UNORDERED:
        raise NotApplicable(f"{condition} is no condition code for a kill")
    failing = ~condition
    swapped = failing & (_EQUAL | _UNORDERED) | (failing & _GREATER) << 1 | (failing & _LESS) >> 1
    return _COMPARES.split()[swapped]
