"""Keeps the lanes of a quad running for a read across it. It is for code whose lane modes are not lowered."""

import re
from collections.abc import Iterable

from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.blocks import Instruction
from amdgpu_ls.isa import families
from amdgpu_ls.machine.function import first_terminator
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.registers import SCC
from amdgpu_ls.model.context import AnyContext, IrContext, MirContext, is_ir, is_mir
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.model.stage import Stage
from amdgpu_ls.passes.instruction_edits import declare_like, fresh_value
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.passes.wave import SETS_EXEC_AND_SCC, Wave
from amdgpu_ls.passes.whole_quad_mode.kills import doomed_lanes
from amdgpu_ls.syntax.ir.types import FLOAT_SUFFIXES

_OVERLOAD = re.compile(r"(?:<(\d+) x )?(i\d+|half|bfloat|float|double)>?")
_REASON = "helper lanes must run this, and all that it is computed from"


def ask_for_wqm(context: AnyContext, reads: Iterable[Instruction]) -> Rewrite | None:
    rewrite, taken = Rewrite(), set[str]()
    for read in reads:
        if is_ir(context) and isinstance(read, IrInstruction):
            is_done = _wrap_call(context, read, rewrite, taken)
        else:
            is_done = (
                is_mir(context) and isinstance(read, MachineInstr) and _wrap(context, read, rewrite, taken)
            )
        if not is_done:
            return None
        rewrite.because(read, _REASON)
    return rewrite


def _wrap_call(context: IrContext, call: IrInstruction, rewrite: Rewrite, taken: set[str]) -> bool:
    """The new call takes over the name, so that uses and numbers stay as they are."""
    if not (call.intrinsic and call.form.is_named and (type_ := _OVERLOAD.fullmatch(call.type))):
        return False
    symbol = f"@llvm.amdgcn.wqm.{f'v{type_[1]}' if type_[1] else ''}{FLOAT_SUFFIXES.get(type_[2], type_[2])}"
    old, new = call.text.partition("=")[0].strip(), fresh_value(context, call, "quad", taken)
    rewrite.replace(call.name_span, new)
    rewrite.insert_after(call, f"{old} = call {call.type} {symbol}({call.type} {new})")
    declare_like(context, call, call.type, symbol, call.type, rewrite)
    return True


def _wrap(context: MirContext, read: MachineInstr, rewrite: Rewrite, taken: set[str]) -> bool:
    result = read.explicit[0]
    class_name = context.function.register_classes.get(result.name, "")
    is_alone = result.is_def and result.is_virtual and not result.subregister and not read.bundle
    is_tied = any(each.name == result.name for each in read.uses)
    if context.stage >= Stage.LANE_MODES_LOWERED or not is_alone or is_tied or not class_name.startswith("v"):
        return False
    new = context.function.fresh_register("quad", taken)
    rewrite.replace(read.operand_span(0), f"{new}:{class_name}")
    rewrite.insert_after(read, f"{result.name}:{class_name} = WQM {new}, implicit $exec")
    return True


def demote_instead(context: AnyContext, kill: Instruction) -> Rewrite | None:
    rewrite = Rewrite()
    rewrite.because(kill, "a demoted lane goes on as a helper lane")
    if is_ir(context) and isinstance(kill, IrInstruction) and kill.callee:
        rewrite.replace(kill.callee, "@llvm.amdgcn.wqm.demote")
        declare_like(context, kill, "void", "@llvm.amdgcn.wqm.demote", "i1", rewrite)
        return rewrite if kill.callee_name == "llvm.amdgcn.kill" else None
    if not (is_mir(context) and isinstance(kill, MachineInstr) and kill.name in families.KILL):
        return None
    if "_I1" in kill.name:
        rewrite.replace(kill.name_span, "SI_DEMOTE_I1")
    else:
        wave = Wave(context)
        (compare, vcc), gone = doomed_lanes(context.function, kill, wave), wave.fresh("gone")
        rewrite.insert_before(kill, *compare, f"{wave.define(gone)} = COPY {vcc}")
        rewrite.replace(kill, f"SI_DEMOTE_I1 {gone}, -1, {SETS_EXEC_AND_SCC}")
    # A demote is no terminator, and it writes SCC.
    is_first = not kill.opcode.is_terminator or first_terminator(kill.block) is kill
    keeps_scc = not kill.writes_scc and value_graph(context.function).is_live_at(kill.block, kill.index, SCC)
    return rewrite if is_first and not keeps_scc else None
