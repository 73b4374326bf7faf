"""Putting a hazard's remedy where it is legal: not among terminators, and not at the cost of an address."""

from collections import Counter as Tally
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile

from amdgpu_ls.analysis.hazards.code import machine_code, steps_of
from amdgpu_ls.analysis.hazards.hazard import Hazard
from amdgpu_ls.analysis.hazards.registers import VGPRS, Registers, first_name
from amdgpu_ls.analysis.hazards.rows import ANY_VALU, S_NOP, Remedy, longest_nop
from amdgpu_ls.isa.waits import Counter, wait_instructions
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import OperandKind
from amdgpu_ls.machine.waits import wait_of
from amdgpu_ls.model.context import AnyContext, MirContext, is_mir
from amdgpu_ls.passes.instruction_edits import drop_term
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.passes.waits.pc_offsets import offsets_across, shift_offsets
from amdgpu_ls.passes.waits.wait_site import WaitSite

_REMEDY_BYTES = 4


def needs_physical_registers(context: AnyContext) -> str | None:
    """A pass's obstacle. The stage is no guide: hand-written late code seldom shows it."""
    if is_mir(context) and context.function.virtual_registers:
        return "it runs after register allocation, and this function has virtual registers"
    return None


class Remedies:
    """Collect what goes above which instruction, then take the `rewrite` once."""

    def __init__(self, context: MirContext) -> None:
        self._context = context
        self._rewrite = Rewrite()
        self._waits: defaultdict[MachineInstr | MachineBlock, dict[Counter, int]] = defaultdict(dict)
        self._states: Tally[MachineInstr] = Tally()
        self._growth: Tally[MachineInstr] = Tally()
        self._demoted: set[MachineInstr] = set()

    def mend(self, hazard: Hazard) -> bool:
        """False if no place will do, as when both instructions are in one piece of inline assembly."""
        code, remedy = machine_code(self._context), hazard.row.remedy
        first, second = code.instruction(hazard.first), code.instruction(hazard.second)
        is_above = (
            hazard.first.block is hazard.second.block and hazard.first.position < hazard.second.position
        )
        if second.is_inline_asm and (remedy.operand or (first is second and is_above)):
            return False
        if remedy.operand:
            return self._lower_operand(second, remedy.operand, hazard.missing)
        anchor = self._legal_place(second, below=first if is_above else None)
        if anchor is None:
            return False
        if remedy.counter:
            self._wait_above(anchor, remedy.counter)
        elif remedy == S_NOP:
            self._states[anchor] += hazard.missing
        else:
            if remedy == ANY_VALU:
                remedy = _copy_onto_itself(second, code.step(hazard.second).sources)
            self._insert(anchor, remedy.statements(hazard.missing, self._context.target))
        return True

    def _legal_place(self, second: MachineInstr, below: MachineInstr | None) -> MachineInstr | None:
        """What to insert above, so as to come before `second`, and after `below` in the same block."""
        if second.bundle:
            return second
        earlier = (second.block.instructions[index] for index in range(second.index - 1, -1, -1))
        run = takewhile(lambda each: each.opcode.is_terminator or each.is_debug, earlier)
        terminators = [each for each in run if each.opcode.is_terminator]
        if not terminators or below not in terminators:
            return terminators[-1].bundle or terminators[-1] if terminators else second
        # `_term` only keeps spills above an instruction, so with physical registers it can be dropped.
        plain = terminators[terminators.index(below) :]
        if not all(each.is_term_variant for each in plain):
            return None
        self._demoted.update(plain)
        return second.block.instructions[plain[0].index + 1]

    def wait_below(self, writer: MachineInstr, counter: Counter, registers: Registers) -> bool:
        """As soon after the write of these registers as is legal. False if that is after their next read."""
        block, target = writer.block, self._context.target
        if not writer.opcode.is_terminator:
            if writer is block.instructions[-1]:
                self._rewrite.insert_after(writer, *wait_instructions({counter: 0}, target))
            else:
                self._wait_above(block.instructions[writer.index + 1], counter)
            return True
        later = block.instructions[writer.index + 1 :]
        steps = (step for each in later for step in steps_of(each.decoded))
        if block.successors and not any(step.reads & registers for step in steps):
            for successor in block.successors:
                self._wait_above(successor, counter)
            return True
        anchor = self._legal_place(later[0], writer) if later else None
        if anchor:
            self._wait_above(anchor, counter)
        return anchor is not None or not later

    def _wait_above(self, anchor: MachineInstr | MachineBlock, counter: Counter) -> None:
        """A block stands for its top."""
        if not isinstance(anchor, MachineInstr) and anchor.instructions:
            anchor = anchor.instructions[0]
        self._waits[anchor][counter] = 0

    def rewrite(self) -> Rewrite:
        for anchor, wait in self._waits.items():
            self._write_wait(anchor, wait)
        for anchor, states in self._states.items():
            self._write_nops(anchor, states)
        for terminator in self._demoted:
            drop_term(self._rewrite, terminator)
        for instruction, growth in self._growth.items():
            shift_offsets(self._rewrite, instruction, growth)
        return self._rewrite

    def _write_wait(self, anchor: MachineInstr | MachineBlock, wait: dict[Counter, int]) -> None:
        function, target = self._context.function, self._context.target
        if not isinstance(anchor, MachineInstr):
            site = WaitSite.at_top(function, target, anchor)
        elif hosts := [each for each in (_previous(anchor), anchor) if each and self._can_host(each)]:
            site = WaitSite(function, target, anchor, False, hosts[:1])
        else:
            self._insert(anchor, wait_instructions(wait, target))
            return
        site.require(wait)
        site.write(self._rewrite)

    def _can_host(self, instruction: MachineInstr) -> bool:
        is_readable = wait_of(instruction, self._context.target) is not None
        return is_readable and instruction.name == "S_WAITCNT_DEPCTR"

    def _write_nops(self, anchor: MachineInstr, states: int) -> None:
        target, nop = self._context.target, _previous(anchor)
        if nop and nop.name == "S_NOP" and nop.operands and nop.operands[0].kind is OperandKind.IMMEDIATE:
            count = nop.operands[0].value or 0
            if count >= 0 and (taken := min(states, longest_nop(target) - 1 - count)) > 0:
                self._rewrite.replace(nop.operand_span(0), str(count + taken))
                states -= taken
        self._insert(anchor, S_NOP.statements(states, target))

    def _insert(self, anchor: MachineInstr, statements: Sequence[str]) -> None:
        self._rewrite.insert_before(anchor, *statements)
        for instruction in offsets_across(anchor) if statements else ():
            self._growth[instruction] += _REMEDY_BYTES * len(statements)

    def _lower_operand(self, instruction: MachineInstr, name: str, amount: int) -> bool:
        index, operand = instruction.opcode.index_of(name), instruction.operand(name)
        if index is None or operand is None or operand.value is None:
            return False
        self._rewrite.replace(instruction.operand_span(index), str(operand.value - amount))
        return True


def _previous(instruction: MachineInstr) -> MachineInstr | None:
    return instruction.block.instructions[instruction.index - 1] if instruction.index else None


def _copy_onto_itself(second: MachineInstr, sources: Registers) -> Remedy:
    """The hardware drops a `V_NOP`. A register that is about to be read is sure to exist."""
    name, flag = first_name(sources & VGPRS), ""
    if not name:
        name, flag = (
            next((use.name for use in second.uses if use.name.startswith("$vgpr")), "$vgpr0"),
            "undef ",
        )
    return Remedy(f"{name} = V_MOV_B32_e32 {flag}{name}, implicit $exec")
