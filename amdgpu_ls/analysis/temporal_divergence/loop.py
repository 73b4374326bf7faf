"""Which scalars of one loop change from one iteration to the next, as a lane that has left would see them."""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import chain

from amdgpu_ls.analysis.temporal_divergence.links import ScalarLinks
from amdgpu_ls.isa import families
from amdgpu_ls.machine.effects import BITWISE, Apply, Op, Term
from amdgpu_ls.machine.exec_mask import computes, names_exec
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand

_ASM_HAS_SIDE_EFFECTS = 1


class LoopScalars:
    def __init__(self, links: ScalarLinks, blocks: list[MachineBlock]) -> None:
        """The header comes first."""
        self._links, self._header, self.blocks = links, blocks[0], set(blocks)
        self._in_order = blocks
        self.defs = list(chain.from_iterable(map(links.defs_in, blocks)))

    def maybe_used_after(self) -> list[MachineInstr]:
        """The defs, less those that are plainly used only in the loop."""
        links = self._links
        blocks = (block for block in self._in_order if not links.blocks_using(block) <= self.blocks)
        return list(chain.from_iterable(map(links.defs_in, blocks)))

    def __contains__(self, instruction: MachineInstr | None) -> bool:
        return instruction is not None and instruction.block in self.blocks

    @cached_property
    def masks(self) -> set[MachineInstr]:
        """The defs of lane masks."""
        return self._spread(filter(_makes_mask, self.defs), self._is_bitwise)

    def changing(self) -> list[MachineInstr]:
        merged = self._spread(filter(self._merges, self.defs), self._keeps_idle_bits)
        seeds = [each for each in self.defs if each not in merged and self._starts_change(each)]
        # As a number, a merged mask does change.
        for mask in merged & self.masks:
            seeds += [user for user in self._users(mask) if not self._is_bitwise(user)]
        changing = self._spread(seeds, lambda each: each not in merged)
        if any(each.name in families.UNIFORM_BRANCH for each in changing):
            picks = [each for each in self.defs if each.is_phi and len(self._origins(each)) > 1]
            changing = self._spread(changing | (set(picks) - merged), lambda each: each not in merged)
        return [each for each in self.defs if each in changing]

    def _merges(self, definition: MachineInstr) -> bool:
        """Whether it builds on a mask of the iteration before, so that lanes that left keep their bit."""
        if definition.name in families.IF_BREAK or self._is_lost_reload(definition):
            return True
        return (
            definition in self.masks and self._keeps_idle_bits(definition) and self._comes_round(definition)
        )

    def _keeps_idle_bits(self, instruction: MachineInstr) -> bool:
        """Whether the bits of lanes that are off get through it."""
        term = _result(instruction)
        gates = term.inputs if isinstance(term, Apply) and term.op is Op.AND else ()
        return self._is_bitwise(instruction) and not any(self._is_clean(instruction, gate) for gate in gates)

    def _is_clean(self, user: MachineInstr, term: Term) -> bool:
        if not isinstance(term, Operand):
            return False
        definition = self._links.graph.sole_def(user, term)
        return term.is_exec or bool(definition and definition in self and computes(definition, Op.CONDITION))

    def _starts_change(self, definition: MachineInstr) -> bool:
        if definition.name in families.READS_ONE_LANE and definition not in self._links.spills:
            return self._reads_other_lane_value(definition)
        if definition.is_inline_asm:
            return any((flags.value or 0) & _ASM_HAS_SIDE_EFFECTS for flags in definition.operands[1:2])
        is_shared = any("volatile" in access.flags or access.ordering for access in definition.memory)
        return (
            is_shared
            or definition.name in families.CLOCK
            or _makes_mask(definition)
            or self._is_carried(definition)
        )

    def _reads_other_lane_value(self, read: MachineInstr) -> bool:
        """The first active lane moves on as lanes leave. A fixed lane changes only if it is written."""
        vectors = [use for use in read.uses if self._links.banks.is_vector(use)]
        defs = [each for use in vectors for each in self._links.graph.reaching_defs(read, use)]
        if len(defs) == 1 and defs[0] and self._is_splat(defs[0]):
            return defs[0] in self and any(each in self for each in self._links.defs(defs[0]))
        return read.name in families.READ_FIRST_LANE or any(each in self for each in defs)

    def _is_splat(self, definition: MachineInstr) -> bool:
        is_move = definition.name in families.COPY or definition.name in families.VECTOR_MOVE
        return is_move and not any(map(self._links.banks.is_vector, definition.uses))

    def _comes_round(self, instruction: MachineInstr) -> bool:
        """Whether it is the header's phi, or uses what is defined both before the loop and in it."""
        if instruction.is_phi:
            return instruction.block is self._header or not all(
                each in self for each in self._origins(instruction)
            )
        return any(len({each in self for each in defs}) > 1 for defs in self._links.defs_by_word(instruction))

    def _is_carried(self, instruction: MachineInstr) -> bool:
        """Whether it reads one value in the first iteration and another in later ones."""
        if instruction.is_phi:
            return instruction.block is self._header and len(self._origins(instruction)) > 1
        return self._comes_round(instruction) and any(
            each in self and not self._is_lost_reload(each) for each in self._origins(instruction)
        )

    def _origins(self, instruction: MachineInstr) -> list[MachineInstr]:
        """What it uses, seen through the loop's copies and phis. Equal constants count once."""
        found = dict.fromkeys(self._links.defs(instruction))
        work, origins = list(found), dict[object, MachineInstr]()
        for definition in work:
            if definition in self and self._is_copy(definition) and not _constant(definition):
                fresh = dict.fromkeys(each for each in self._links.defs(definition) if each not in found)
                found |= fresh
                work += fresh
                if not (
                    definition.is_phi or self._links.inputs(definition) or definition in self._links.spills
                ):
                    origins[definition] = definition
            elif definition.name not in families.UNDEFINED:
                key = _constant(definition) or definition
                if key not in origins or definition not in self:
                    origins[key] = definition
        return list(origins.values())

    def _is_copy(self, instruction: MachineInstr) -> bool:
        is_spill = instruction in self._links.spills or instruction in self._links.reloads
        return is_spill or instruction.is_phi or instruction.name in families.MOVE

    def _is_bitwise(self, instruction: MachineInstr) -> bool:
        term = _result(instruction)
        is_logic = isinstance(term, Apply) and (term.op in BITWISE or term.op is Op.SELECT)
        is_generic = instruction.name in families.GENERIC_LOGIC
        return (
            self._is_copy(instruction)
            or is_generic
            or (is_logic and not instruction.opcode.is_terminator)
            or instruction.is_term_variant
        )

    def _is_lost_reload(self, instruction: MachineInstr) -> bool:
        """One whose spill cannot be found is no evidence. In late code a reload reads a fixed lane."""
        is_fixed = instruction.name in families.READ_LANE and not any(
            each.is_register for each in instruction.explicit[2:]
        )
        is_reload = instruction.opcode.is_spill or (
            is_fixed and not any(each.is_virtual for each in instruction.defs)
        )
        return is_reload and not self._is_copy(instruction)

    def _users(self, definition: MachineInstr) -> list[MachineInstr]:
        return [user for user, _ in self._links.uses(definition) if user in self and not user.opcode.is_call]

    def _spread(
        self, seeds: Iterable[MachineInstr], enters: Callable[[MachineInstr], bool]
    ) -> set[MachineInstr]:
        """The seeds and what uses them in the loop, as far as `enters` allows."""
        work = list(seeds)
        found = set(work)
        for definition in work:
            for user in self._users(definition):
                if user not in found and enters(user):
                    found.add(user)
                    work.append(user)
        return found


def _result(instruction: MachineInstr) -> Term | None:
    return instruction.effect[0].value if instruction.effect else None


def _makes_mask(instruction: MachineInstr) -> bool:
    return computes(instruction, Op.CONDITION) or names_exec(instruction)


def _constant(instruction: MachineInstr) -> str:
    is_constant = instruction.name in families.MOVE or instruction.name in families.CONSTANT
    return (
        instruction.explicit[-1].text if is_constant and instruction.explicit and not instruction.uses else ""
    )
