"""ANDs the condition of a vcc branch with exec, where lanes that are off could decide the branch."""

from collections.abc import Iterator

from amdgpu_ls.analysis.masks.lane_masks import unmasked_branches
from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.isa.families import MOVE, VCC_BRANCH
from amdgpu_ls.machine.banks import bits_of, is_sgpr
from amdgpu_ls.machine.function import MachineBlock, first_terminator
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.registers import SCC, VCC
from amdgpu_ls.model.context import AnyContext, MachineContext, is_mir
from amdgpu_ls.model.stage import Stage
from amdgpu_ls.passes.registry import NotApplicable, Pass
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.passes.spare_registers import Spare, is_scc_live, spare_sgpr, takes_virtual_sgprs
from amdgpu_ls.passes.wave import Wave

_NO_ROOM = "no AND fits above this branch and leaves the live SCC and vcc as they are"


def mask_with_exec(context: MachineContext, branch: MachineInstr, taken: set[str]) -> Rewrite | None:
    """None if it cannot be done with every live register left as it is."""
    masking = _Masking(context, branch, taken)
    ways = (masking.in_place_of_copy, masking.in_vcc, masking.through_scc, masking.with_saves)
    if not any(way() for way in ways):
        return None
    masking.rewrite.because(branch, "lanes that are off may have their bits set in this branch's condition")
    return masking.rewrite


class _Masking:
    """The ways to mask one branch, cheapest first. Each either writes `rewrite` or returns False."""

    def __init__(self, context: MachineContext, branch: MachineInstr, taken: set[str]) -> None:
        self.rewrite = Rewrite()
        self._context, self._branch, self._taken = context, branch, taken
        self._block, self._code = branch.block, branch.block.instructions
        self._graph = value_graph(context.function)
        self._wave = Wave(context)
        self._parts = VCC.words(self._wave.size // 32)
        self._first_terminator = (first_terminator(self._block) or branch).index
        self._earliest = next(
            (each.index + 1 for each in reversed(self._code[: branch.index]) if self._must_precede(each)), 0
        )

    def in_place_of_copy(self) -> bool:
        copy = self._code[self._earliest - 1]
        if not (self._earliest and copy.name in MOVE and len(copy.operands) == 2 and not copy.bundle):
            return False
        function, (result, source) = self._context.function, copy.operands
        fits = is_sgpr(function, source) and bits_of(function, source) == self._wave.size
        if not fits or result.name != self._wave.vcc or not self._may_overwrite_both(self._earliest):
            return False
        self.rewrite.replace(copy.name_span, self._wave.opcode("AND", copy.is_term_variant))
        scc = "$scc" if self._is_scc_listed(self._earliest) else "dead $scc"
        self.rewrite.replace(copy.operand_span(1), f"{self._wave.exec}, {source.text}, implicit-def {scc}")
        return True

    def in_vcc(self) -> bool:
        place = next((place for place in self._places() if self._may_overwrite_both(place)), None)
        if place is not None:
            masked = self._masked(self._wave.vcc, place, keeps_scc=self._is_scc_listed(place))
            self.rewrite.insert_before(self._code[place], masked)
        return place is not None

    def through_scc(self) -> bool:
        """Where vcc is read again, the AND goes to waste and the branch tests its SCC."""
        place, branch = self._branch.index, self._branch
        if self._earliest <= self._first_terminator and not self._touches_scc(self._first_terminator):
            place = self._first_terminator
        if not self._has_room(place) or branch.bundle or is_scc_live(self._context, self._block, place):
            return False
        if not (waste := self._spare(place, self._wave.size, "masked")):
            return False
        self.rewrite.insert_before(
            self._code[place], self._masked(f"dead {waste.definition}", place, keeps_scc=True)
        )
        self.rewrite.replace(branch.name_span, branch.name.replace("VCCNZ", "SCC1").replace("VCCZ", "SCC0"))
        for operand in branch.uses:
            if operand.overlaps(VCC) and operand in branch.operands:
                self.rewrite.replace(branch.span_of(operand), "implicit $scc")
        return True

    def with_saves(self) -> bool:
        """SCC is saved around the AND, and vcc is given back in the successors that read it."""
        place = self._first_terminator
        readers = [each for each in self._block.successors if self._graph.is_live_at(each, 0, self._parts)]
        if place < self._earliest or self._is_read_in_block(place) or not all(map(self._is_own, readers)):
            return False
        if not (scc := self._spare(place, 32, "scc")):
            return False
        code = [
            scc.saving_scc,
            self._masked(self._wave.vcc, place),
            scc.restoring_scc,
        ]
        if readers:
            if not takes_virtual_sgprs(self._context):
                return False
            vcc = self._spare(place, self._wave.size, "unmasked")
            assert vcc  # virtual registers never run out
            code.insert(0, f"{vcc.definition} = COPY {self._wave.vcc}")
            for successor in readers:
                first = next(each for each in successor.instructions if not each.is_phi)
                self.rewrite.insert_before(first, f"{self._wave.vcc} = COPY {vcc.name}")
        self.rewrite.insert_before(self._code[place], *code)
        return True

    def _must_precede(self, instruction: MachineInstr) -> bool:
        """Whether the AND has to come after it."""
        writes_vcc = any(operand.overlaps(self._parts) for operand in instruction.defs)
        return writes_vcc or instruction.writes_exec or instruction.is_phi or instruction.opcode.is_call

    def _places(self) -> Iterator[int]:
        """As late as an ordinary instruction can stand, and only then among the terminators."""
        ordinary = range(self._first_terminator, self._earliest - 1, -1)
        late = range(max(self._first_terminator + 1, self._earliest), self._branch.index + 1)
        for place in (*ordinary, *late):
            if self._has_room(place) and (place >= self._first_terminator or self._code[place].writes_scc):
                yield place

    def _has_room(self, place: int) -> bool:
        """A `_term` variant becomes a plain instruction in the end, so it cannot follow a real terminator."""
        above = self._code[self._first_terminator : place]
        return not self._code[place].bundle and all(each.is_term_variant or each.is_debug for each in above)

    def _may_overwrite_both(self, place: int) -> bool:
        return not (
            self._graph.is_live_at(self._block, place, SCC)
            or self._is_read_in_block(place)
            or self._graph.is_live_at(self._block, len(self._code), self._parts)
        )

    def _is_scc_listed(self, place: int) -> bool:
        """Where nothing reads it. Any value will then do, but not a dead one."""
        return is_scc_live(self._context, self._block, place)

    def _is_read_in_block(self, place: int) -> bool:
        others = (each for each in self._code[place:] if each.name not in VCC_BRANCH)
        return any(use.overlaps(self._parts) for each in others for use in each.uses)

    def _touches_scc(self, place: int) -> bool:
        between = self._code[place : self._branch.index]
        return any(operand.name == "$scc" for each in between for operand in each.operands)

    def _is_own(self, successor: MachineBlock) -> bool:
        return successor.predecessors == [self._block] and any(not i.is_phi for i in successor.instructions)

    def _masked(self, result: str, place: int, *, keeps_scc: bool = False) -> str:
        wave, term = self._wave, place > self._first_terminator
        return wave.logic(result, "AND", wave.exec, wave.vcc, term=term, keeps_scc=keeps_scc)

    def _spare(self, place: int, bits: int, stem: str) -> Spare | None:
        return spare_sgpr(self._context, self._block, place, bits, stem, self._taken)


def _run(context: MachineContext) -> Rewrite:
    rewrite, taken, left = Rewrite(), set[str](), []
    for branch in unmasked_branches(context):
        if masked := mask_with_exec(context, branch, taken):
            rewrite.extend(masked)
        else:
            left.append(branch)
            rewrite.because(branch, f"left unmasked: {_NO_ROOM}")
    if left and not rewrite:
        raise NotApplicable(f"in {left[0].block.name}, {_NO_ROOM}")
    return rewrite


def _obstacle(context: AnyContext) -> str | None:
    return "branches are not selected yet" if context.stage < Stage.SELECTED else None


PASS = Pass(
    "mask-branches",
    "AND a vcc branch's condition with exec where lanes that are off could decide it",
    obstacle=_obstacle,
    has_work=lambda context: is_mir(context) and bool(unmasked_branches(context)),
    run_mir=_run,
)
