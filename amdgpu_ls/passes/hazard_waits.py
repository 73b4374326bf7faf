"""`hazard-waits`: the waits for GFX11's mask-write hazard, directly after each write as llc has them."""

from operator import or_

from amdgpu_ls.analysis.dataflow import solve_backward
from amdgpu_ls.analysis.hazards.persistent import HazardFlow, summariser
from amdgpu_ls.analysis.hazards.roles import ALL, Bits
from amdgpu_ls.analysis.hazards.rules import PersistentHazard, checked_code
from amdgpu_ls.analysis.hazards.tables.rdna import is_gfx11_wave64
from amdgpu_ls.analysis.hazards.tables.scalar_writes import MASK_WRITES
from amdgpu_ls.isa import families
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.registers import first_name
from amdgpu_ls.model.context import AnyContext, MirContext, is_mir
from amdgpu_ls.passes.registry import NotApplicable, Pass
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.passes.waits.hazard_remedies import Remedies, needs_physical_registers


def insert_waits(context: MirContext) -> Rewrite:
    remedies, reasons = Remedies(context), Rewrite()
    for rule in MASK_WRITES:
        assert rule.remedy.counter
        for writer, registers in _unguarded_writes(context, rule).items():
            if not remedies.wait_below(writer, rule.remedy.counter, registers):
                raise NotApplicable(f"no wait is legal between `{writer.name}` and the read of its result")
            reasons.because(
                writer,
                f"a VALU has read `{first_name(registers)}` as a lane mask, "
                f"so its next read must wait for {rule.remedy.counter.value}(0)",
            )
    rewrite = remedies.rewrite()
    rewrite.extend(reasons)
    return rewrite


def _unguarded_writes(context: MirContext, rule: PersistentHazard) -> dict[MachineInstr, Bits]:
    """The writes at risk from which some path reaches a read, or the function's end, with no wait on it."""
    code, flow = checked_code(context), HazardFlow(context, rule, padding={})

    def climb(block: MachineBlock, exposed: Bits) -> tuple[Bits, dict[MachineInstr, Bits]]:
        """The registers that are exposed at its top, and its unguarded writes."""
        exposed, found = exposed if block.successors else ALL, {}
        for position, instruction in reversed(list(enumerate(code.instructions[block]))):
            if registers := flow.starts(block).get(position, 0) & exposed:
                found[code.owners[block][position]] = registers
            if summary := summariser(rule)(instruction):
                exposed = exposed & ~summary.ends | summary.needs
        return exposed, found

    at_bottom = solve_backward(context.function, 0, lambda *at: climb(*at)[0], or_)
    return dict(each for block, exposed in at_bottom.items() for each in climb(block, exposed)[1].items())


def _obstacle(context: AnyContext) -> str | None:
    if not is_gfx11_wave64(context.target):
        return "the mask-write hazard exists only on GFX11 in wave64"
    return needs_physical_registers(context)


def _has_work(context: AnyContext) -> bool:
    return is_mir(context) and families.READS_LANE_MASK.is_among(context.function.opcodes)


PASS = Pass(
    "hazard-waits",
    "Insert the S_WAITCNT_DEPCTR that the GFX11 wave64 mask-write hazard needs",
    _obstacle,
    _has_work,
    run_mir=insert_waits,
)
