"""`hazard-waits`: the waits for GFX11's mask-write hazard, directly after each write as llc has them."""

from operator import or_

from amdgpu_ls.analysis.dataflow import solve_backward
from amdgpu_ls.analysis.hazards.code import machine_code
from amdgpu_ls.analysis.hazards.kinds import MASK_READER, kinds_of
from amdgpu_ls.analysis.hazards.latches import LatchFlow, effect_of
from amdgpu_ls.analysis.hazards.registers import ALL, Registers, first_name
from amdgpu_ls.analysis.hazards.rows import Latch
from amdgpu_ls.analysis.hazards.tables.rdna import is_gfx11_wave64
from amdgpu_ls.analysis.hazards.tables.scalar_writes import MASK_WRITES
from amdgpu_ls.isa.opcodes import UNKNOWN, opcode
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.model.context import AnyContext, MirContext, is_mir
from amdgpu_ls.passes.registry import NotApplicable, Pass
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.passes.waits.hazard_remedies import Remedies, needs_physical_registers


def insert_waits(context: MirContext) -> Rewrite:
    remedies, reasons = Remedies(context), Rewrite()
    for row in MASK_WRITES:
        assert row.remedy.counter
        for writer, registers in _unguarded_writes(context, row).items():
            if not remedies.wait_below(writer, row.remedy.counter, registers):
                raise NotApplicable(f"no wait is legal between `{writer.name}` and the read of its result")
            reasons.because(
                writer,
                f"a VALU has read `{first_name(registers)}` as a lane mask, "
                f"so its next read must wait for {row.remedy.counter.value}(0)",
            )
    rewrite = remedies.rewrite()
    rewrite.extend(reasons)
    return rewrite


def _unguarded_writes(context: MirContext, row: Latch) -> dict[MachineInstr, Registers]:
    """The writes at risk from which some path reaches a read, or the function's end, with no wait on it."""
    code, starts = machine_code(context), LatchFlow(context, row, padding={}, is_called=False).starts
    unguarded: dict[MachineBlock, dict[MachineInstr, Registers]] = {}

    def exposed_at_top(block: MachineBlock, exposed: Registers) -> Registers:
        found = unguarded[block] = {}
        if not block.successors:
            exposed = ALL
        for position, step in reversed(list(enumerate(code.steps[block]))):
            if registers := starts[block].get(position, 0) & exposed:
                found[code.owners[block][position]] = registers
            if effect := effect_of(step, row):
                exposed = exposed & ~effect.ends | effect.needs
        return exposed

    solve_backward(context.function, 0, exposed_at_top, or_)
    return {writer: registers for found in unguarded.values() for writer, registers in found.items()}


def _obstacle(context: AnyContext) -> str | None:
    if not is_gfx11_wave64(context.target):
        return "the mask-write hazard exists only on GFX11 in wave64"
    return needs_physical_registers(context)


def _has_work(context: AnyContext) -> bool:
    return is_mir(context) and any(
        kinds_of(opcode(name) or UNKNOWN) & MASK_READER for name in context.function.opcodes
    )


PASS = Pass(
    "hazard-waits",
    "Insert the S_WAITCNT_DEPCTR that the GFX11 wave64 mask-write hazard needs",
    _obstacle,
    _has_work,
    run_mir=insert_waits,
)
