"""The value graph cut down to scalars, in which a spill and its reload are two copies."""

from collections import defaultdict
from collections.abc import Iterator

from amdgpu_ls.analysis.scans import instructions_of
from amdgpu_ls.analysis.values.copy_tracing import spills_behind
from amdgpu_ls.analysis.values.graph import Def, Use, value_graph
from amdgpu_ls.isa import families
from amdgpu_ls.machine.banks import banks_of
from amdgpu_ls.machine.function import MachineBlock, MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand

_READ_IMPLICITLY = ("$vcc", "$scc", "$m0")
# Calls move the stack and frame pointers up and down again, and `null` keeps nothing.
_NOT_FOLLOWED = {"$mode", "$sgpr32", "$sgpr33", "$sgpr_null", "$sgpr_null64"}
RELOADS = families.Family(families.READ_LANE, families.SCALAR_SPILL)


class ScalarLinks:
    def __init__(self, function: MachineFunction) -> None:
        self.graph, self.banks = value_graph(function), banks_of(function)
        self._uses: dict[MachineInstr, list[Use]] = {}
        self._defs_in: dict[MachineBlock, list[MachineInstr]] = {}
        self._blocks_using: dict[MachineBlock, set[MachineBlock]] = {}
        reloads = instructions_of(function, RELOADS)
        self.spills = {each: spills for each in reloads if (spills := spills_behind(self.graph, each))}
        """By their reloads."""
        self.reloads = defaultdict[MachineInstr, list[MachineInstr]](list)
        for reload, spills in self.spills.items():
            for spill in spills:
                self.reloads[spill].append(reload)

    def defs_in(self, block: MachineBlock) -> list[MachineInstr]:
        if block not in self._defs_in:
            is_scalar = self.banks.is_scalar
            code = (
                each for each in block.instructions if each in self.reloads or any(map(is_scalar, each.defs))
            )
            self._defs_in[block] = [each for each in code if each.is_known and not each.opcode.is_call]
        return self._defs_in[block]

    def blocks_using(self, block: MachineBlock) -> set[MachineBlock]:
        """Where the scalars that it defines are used. Each loop around it asks."""
        if block not in self._blocks_using:
            uses = (use for each in self.defs_in(block) for use in self.uses(each))
            self._blocks_using[block] = {user.block for user, _ in uses}
        return self._blocks_using[block]

    def inputs(self, instruction: MachineInstr) -> list[Operand]:
        return [use for use in instruction.uses if self._is_followed(instruction, use)]

    def defs(self, user: MachineInstr) -> list[MachineInstr]:
        """Of all its inputs. What a call leaves in a register is no evidence."""
        found = (each for use in self.inputs(user) for each in self.graph.reaching_defs(user, use))
        return self.spills.get(user) or [each for each in found if each and not each.opcode.is_call]

    def defs_by_word(self, user: MachineInstr) -> Iterator[list[Def]]:
        yield [*self.spills.get(user, ())]
        for word in (word for use in self.inputs(user) for word in use.registers):
            defs = self.graph.defs_at(user.block, user.index, [word])
            yield [each for each in defs if not (each and each.opcode.is_call)]

    def uses(self, definition: MachineInstr) -> list[Use]:
        if definition not in self._uses:
            results = (each for each in definition.defs if self.banks.is_scalar(each) and not each.is_exec)
            uses = self.graph.uses_after(definition, [word for each in results for word in each.registers])
            reloads = [Use(each, each.explicit[1]) for each in self.reloads.get(definition, ())]
            self._uses[definition] = [use for use in uses if self._is_followed(*use)] + reloads
        return self._uses[definition]

    def _is_followed(self, user: MachineInstr, use: Operand) -> bool:
        if use.is_undef or use.is_exec or use.name in _NOT_FOLLOWED or not self.banks.is_scalar(use):
            return False
        is_read = use.name.startswith(_READ_IMPLICITLY) and user.name not in families.SETS_INDEX_MODE
        return user.is_known and (is_read or not use.is_implicit)
