"""Putting a hazard's remedy where it is legal: not among terminators, and not at the cost of an address."""

from collections import Counter as Tally
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile

from amdgpu_ls.analysis.hazards.roles import VGPRS, Bits, sources
from amdgpu_ls.analysis.hazards.rules import WAIT_STATES, Hazard, checked_code, padding_for
from amdgpu_ls.analysis.hazards.tables.rdna import ANY_VALU
from amdgpu_ls.isa import families
from amdgpu_ls.isa.waits import Counter
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.emitted import emitted_by
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import OperandKind
from amdgpu_ls.machine.padding import build, longest_nop, nops, waits_for
from amdgpu_ls.machine.registers import first_name
from amdgpu_ls.machine.waits import wait_of
from amdgpu_ls.model.context import AnyContext, MachineContext, is_mir
from amdgpu_ls.passes.instruction_edits import drop_term
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.passes.waits.pc_offsets import offsets_across, shift_offsets
from amdgpu_ls.passes.waits.printing import as_mir
from amdgpu_ls.passes.waits.wait_site import WaitSite

_REMEDY_BYTES = 4


def needs_physical_registers(context: AnyContext) -> str | None:
    """A pass's obstacle. The stage is no guide: hand-written late code seldom shows it."""
    if is_mir(context) and context.function.virtual_registers:
        return "it runs after register allocation, and this function has virtual registers"
    return None


class Remedies:
    """Collect what goes above which instruction, then take the `rewrite` once."""

    def __init__(self, context: MachineContext) -> None:
        self._context = context
        self._rewrite = Rewrite()
        self._waits: defaultdict[MachineInstr | MachineBlock, dict[Counter, int]] = defaultdict(dict)
        self._states: Tally[MachineInstr] = Tally()
        self._growth: Tally[MachineInstr] = Tally()
        self._demoted: set[MachineInstr] = set()

    def mend(self, hazard: Hazard) -> bool:
        """False if no place will do, as when both instructions are in one piece of inline assembly."""
        code, remedy = checked_code(self._context), hazard.rule.remedy
        first, second = code.owner(hazard.first), code.owner(hazard.second)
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
        elif remedy == WAIT_STATES:
            self._states[anchor] += hazard.missing
        elif remedy == ANY_VALU:
            self._insert(anchor, as_mir([_copy_onto_itself(code.at(hazard.second))]))
        else:
            self._insert(anchor, as_mir(padding_for(remedy, hazard.missing, self._context.target)))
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

    def wait_below(self, writer: MachineInstr, counter: Counter, registers: Bits) -> bool:
        """As soon after the write of these registers as is legal. False if that is after their next read."""
        block, target = writer.block, self._context.target
        if not writer.opcode.is_terminator:
            if writer is block.instructions[-1]:
                self._rewrite.insert_after(writer, *as_mir(waits_for({counter: 0}, target)))
            else:
                self._wait_above(block.instructions[writer.index + 1], counter)
            return True
        later = block.instructions[writer.index + 1 :]
        steps = (step for each in later for step in emitted_by(each.decoded))
        if block.successors and not any(step.reads.bits & registers for step in steps):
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
            self._insert(anchor, as_mir(waits_for(wait, target)))
            return
        site.require(wait)
        site.write(self._rewrite)

    def _can_host(self, instruction: MachineInstr) -> bool:
        is_readable = wait_of(instruction, self._context.target) is not None
        return is_readable and instruction.name in families.DEPENDENCY_WAIT

    def _write_nops(self, anchor: MachineInstr, states: int) -> None:
        target, nop = self._context.target, _previous(anchor)
        if (
            nop
            and nop.name in families.NOP
            and nop.operands
            and nop.operands[0].kind is OperandKind.IMMEDIATE
        ):
            count = nop.operands[0].value or 0
            if count >= 0 and (taken := min(states, longest_nop(target) - 1 - count)) > 0:
                self._rewrite.replace(nop.operand_span(0), str(count + taken))
                states -= taken
        self._insert(anchor, as_mir(nops(states, target)))

    def _insert(self, anchor: MachineInstr, statements: Sequence[str]) -> None:
        self._rewrite.insert_before(anchor, *statements)
        for instruction in offsets_across(anchor) if statements else ():
            self._growth[instruction] += _REMEDY_BYTES * len(statements)

    def _lower_operand(self, instruction: MachineInstr, name: str, amount: int) -> bool:
        index, operand = instruction.opcode.index_of(name), instruction.operand(name)
        if index is None or operand is None or operand.value is None:
            return False
        span = instruction.operand_span(index)
        written = self._context.function.lines[span.line][span.column : span.end_column]
        modifier, colon, _ = written.rpartition(":")
        self._rewrite.replace(span, f"{modifier}{colon}{operand.value - amount}")
        return True


def _previous(instruction: MachineInstr) -> MachineInstr | None:
    return instruction.block.instructions[instruction.index - 1] if instruction.index else None


def _copy_onto_itself(second: DecodedInstr) -> DecodedInstr:
    """The hardware drops a `V_NOP`. A register that is about to be read is sure to exist."""
    assert ANY_VALU.instruction
    read = sources(second) & VGPRS
    named = next((use.registers.bits for use in second.uses if use.registers.bits & VGPRS), VGPRS)
    name = first_name(read or named)
    return build(second.target, ANY_VALU.instruction[0], name, name, is_undef=not read)
