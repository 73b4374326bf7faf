"""Which mode each instruction needs, and why.

Lattice: for each mode, the set of instructions that need it, and for WQM the blocks that have a need ahead of
them. Transfer: a need passes backwards to the defs of an instruction's operands, and a need for WQM also to
the branches and stores before it. Meet: union, after which the greatest mode wins.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import cached_property
from typing import Generic, NamedTuple

from amdgpu_ls.analysis.wqm.code import Code
from amdgpu_ls.analysis.wqm.modes import EXACT_ROLES, Mode, Role
from amdgpu_ls.blocks import Block, Inst


class Why(Enum):
    OWN = auto()
    """Its role says so."""
    FEEDS = auto()
    """The cause reads its result."""
    PRECEDES = auto()
    """It is a branch, a kill or a store, and the cause, which needs WQM, can run after it."""
    SHARES_SUCCESSOR = auto()
    """The same, but the cause is on another path whose edges must carry the same mode."""
    FOLLOWS_FUNCTION = auto()
    """It takes WQM only because the cause brings WQM into the function."""


class Need(NamedTuple, Generic[Inst]):
    mode: Mode
    why: Why
    cause: Inst | None = None


_OPERAND_NEEDS = {
    Role.DERIVATIVES: Mode.WQM,
    Role.STRICT_WQM: Mode.STRICT_WQM,
    Role.BLEND_EXPORT: Mode.STRICT_WQM,
    Role.STRICT_WWM: Mode.STRICT_WWM,
}


class Reach(Generic[Inst]):
    """The blocks that have a need for one mode ahead of them, each with an instruction that has the need."""

    def __init__(self, code: Code[Inst]) -> None:
        self.at_top: dict[Block[Inst], Inst] = {}
        self.at_bottom: dict[Block[Inst], tuple[Inst, Why]] = {}
        self._code = code

    def add(self, cause: Inst) -> list[Block[Inst]]:
        """Returns the blocks that are new in `at_bottom`."""
        added = []
        work = deque([(cause.block, Why.PRECEDES)])
        while work:
            block, why = work.popleft()
            if block in self.at_top:
                continue
            self.at_top[block] = cause
            for above in self._code.predecessors(block):
                if above not in self.at_bottom:
                    self.at_bottom[above] = cause, why
                    added.append(above)
                    # Blocks that lead to the cause are done before those that are merely drawn in.
                    (work.appendleft if why is Why.PRECEDES else work.append)((above, why))
                    if self._code.edges_agree:
                        work += [(sibling, Why.SHARES_SUCCESSOR) for sibling in self._code.successors(above)]
        return added


class Needs(Generic[Inst]):
    """Each mode spreads breadth first, so a chain of causes is short and never circles."""

    def __init__(self, code: Code[Inst]) -> None:
        self._code = code
        self._by_mode: dict[Mode, dict[Inst, Need[Inst]]] = {mode: {} for mode in Mode}
        self._work: deque[tuple[Inst, Mode]] = deque()
        self._unplaced: deque[Inst] = deque()
        """Those that need WQM, and whose effect on earlier branches and stores is still to come."""
        self._scanned: dict[Block[Inst], int] = {}
        self._origins: dict[tuple[Mode, Why, Inst], Inst] = {}
        self.wqm: Reach[Inst] = Reach(code)
        self.unseen_moves: set[Inst] = set()
        """Those that will have a move in WQM just above them."""
        self.wqm_seed: Inst | None = None
        """The first instruction that brings WQM into the function."""
        self.has_strict_seed = False
        self._seed()
        self._spread()
        self.strongest = {each: need for mode in Mode for each, need in self._by_mode[mode].items()}

    @cached_property
    def exact(self) -> Reach[Inst]:
        reach = Reach(self._code)
        for instruction in self._by_mode[Mode.EXACT]:
            reach.add(instruction)
        return reach

    def chain(self, instruction: Inst) -> Iterator[tuple[Why, Inst]]:
        """From the instruction, which is left out, to where its need arises."""
        seen = {instruction}
        need = self.strongest.get(instruction)
        while need and need.cause and need.cause not in seen:
            seen.add(need.cause)
            yield need.why, need.cause
            role = self._code.roles.get(need.cause)
            if need.why is Why.FEEDS and role and _OPERAND_NEEDS.get(role) is need.mode:
                break
            need = self._by_mode[need.mode].get(need.cause)

    def origin(self, instruction: Inst) -> Inst:
        """The end of its chain. Chains share their tails, so each link is followed once."""
        mode, origin = self.strongest[instruction].mode, instruction
        links = []
        for why, origin in self.chain(instruction):
            if known := self._origins.get(link := (mode, why, origin)):
                origin = known
                break
            links.append(link)
        self._origins |= dict.fromkeys(links, origin)
        return origin

    def last_wqm_index(self, block: Block[Inst]) -> int:
        """Instructions above this index have a need for WQM ahead of them."""
        return self._scanned.get(block, 0)

    def _seed(self) -> None:
        roles = self._code.roles
        for instruction, role in roles.items():
            if role in EXACT_ROLES:
                self._by_mode[Mode.EXACT][instruction] = Need(Mode.EXACT, Why.OWN)
            self._seed_role(instruction, role)
        for instruction, role in roles.items():
            if self.wqm_seed and role in (Role.SOFT_WQM, Role.SET_INACTIVE):
                self._require(instruction, Need(Mode.WQM, Why.FOLLOWS_FUNCTION, self.wqm_seed))

    def _seed_role(self, instruction: Inst, role: Role) -> None:
        code, mode = self._code, _OPERAND_NEEDS.get(role)
        if mode:
            self._pass_on(instruction, mode, code.sources(instruction))
            if role is Role.DERIVATIVES and code.has_constant_input(instruction):
                self.unseen_moves.add(instruction)
                self._unplaced.append(instruction)
        elif role in (Role.WQM, Role.OUTPUT):
            mode = Mode.WQM
            self._require(instruction, Need(mode, Why.OWN))
        elif role is Role.QUAD_LOAD:
            mode = Mode.STRICT_WQM
            self._by_mode[mode][instruction] = Need(mode, Why.OWN)
        elif role is Role.SET_INACTIVE:
            self._pass_on(instruction, Mode.STRICT_WWM, code.inactive_sources(instruction) or ())
            if code.is_lowered:  # one that no strict need reached would have become a copy
                self._by_mode[Mode.STRICT_WWM][instruction] = Need(Mode.STRICT_WWM, Why.OWN)
        elif role is Role.RETURN and (outputs := code.returned_sources(instruction)) is not None:
            mode = Mode.WQM
            self._pass_on(instruction, mode, outputs)
        if mode is Mode.WQM:
            self.wqm_seed = self.wqm_seed or instruction
        elif mode:
            self.has_strict_seed = True

    def _pass_on(self, reader: Inst, mode: Mode, sources: Iterable[Inst]) -> None:
        need = Need(mode, Why.FEEDS, reader)
        for source in sources:
            self._require(source, need)

    def _require(self, instruction: Inst, need: Need[Inst]) -> None:
        role = self._code.roles.get(instruction)
        if role in EXACT_ROLES or instruction in self._by_mode[need.mode]:
            return
        if role is Role.SET_INACTIVE and need.mode.is_strict:
            # It fills the inactive lanes itself, so its active value needs nothing.
            if self._code.inactive_sources(instruction) is not None:
                self._by_mode[Mode.STRICT_WWM].setdefault(instruction, need._replace(mode=Mode.STRICT_WWM))
            return
        self._by_mode[need.mode][instruction] = need
        self._work.append((instruction, need.mode))
        if need.mode is Mode.WQM:
            self._unplaced.append(instruction)

    def _spread(self) -> None:
        """Data comes before control flow, as it is the better explanation."""
        while self._work or self._unplaced:
            if self._work:
                instruction, mode = self._work.popleft()
                self._pass_on(instruction, mode, self._code.sources(instruction))
                continue
            cause = self._unplaced.popleft()
            if cause.index > self.last_wqm_index(cause.block):
                self._precede(cause.block, cause.index, Need(Mode.WQM, Why.PRECEDES, cause))
            for block in () if cause.block in self.wqm.at_top else self.wqm.add(cause):
                self._precede(
                    block, len(block.instructions), Need(Mode.WQM, self.wqm.at_bottom[block][1], cause)
                )

    def _precede(self, block: Block[Inst], stop: int, need: Need[Inst]) -> None:
        """Helper lanes must take the branches, and see the stores, that come before a need for WQM."""
        start, code = self.last_wqm_index(block), self._code
        self._scanned[block] = max(start, stop)
        for instruction in block.instructions[start:stop]:
            if (
                code.is_terminator(instruction)
                or code.is_store(instruction)
                or code.roles.get(instruction) is Role.KILL
            ):
                self._require(instruction, need)
