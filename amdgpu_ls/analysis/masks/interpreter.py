"""The one interpreter of lane masks. It runs instructions' effects over the value graph, a word at a time.

The lattice and the meet are its domain's. The transfer of an instruction is its effect, evaluated in that
domain. It solves only for the words that it is asked about and for what they are made from.
"""

from collections.abc import Callable
from functools import cached_property, partial, reduce
from heapq import heappop, heappush
from typing import Generic, NamedTuple, Protocol, TypeVar

from amdgpu_ls.analysis.cfg import control_flow
from amdgpu_ls.analysis.scans import instructions_of
from amdgpu_ls.analysis.values.copy_tracing import Read, Value, copied_from
from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.isa import families
from amdgpu_ls.machine.effects import Op, Term
from amdgpu_ls.machine.exec_mask import skip_to
from amdgpu_ls.machine.function import MachineBlock, MachineFunction, first_terminator
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand, register_operand
from amdgpu_ls.machine.registers import EXEC

Mask = TypeVar("Mask")

_EXEC = register_operand("$exec")
_NOT_BITWISE = (Op.UNKNOWN, Op.NONZERO, Op.PER_LANE, Op.READ_LANE, Op.WRITE_LANE)


class Domain(Protocol[Mask]):
    """Every method is pure."""

    @property
    def unknown(self) -> Mask: ...

    @property
    def exec_on_entry(self) -> Mask: ...

    def constant(self, word: int) -> Mask: ...

    def apply(self, op: Op, inputs: list[Mask]) -> Mask: ...

    def join(self, first: Mask, second: Mask) -> Mask: ...

    def define(self, instruction: MachineInstr, mask: Mask) -> Mask:
        """What a register other than exec holds once the instruction has put the mask there."""

    def set_exec(self, write: MachineInstr, mask: Mask, before: Mask) -> Mask: ...

    def skipping(self, exec_: Mask) -> Mask:
        """Exec on an edge that is taken only when no lane is on."""


class _ExecIn(NamedTuple):
    """Exec at the top of a block. Unlike other registers, it depends on the edge that was taken."""

    block: MachineBlock
    word: int


_Formula = Callable[[], list[Mask]]
"""Gives a list of one mask, or of none while no path has brought a value."""


class _Node(Generic[Mask]):
    __slots__ = ("formula", "is_queued", "masks", "only_grows", "order", "users")

    formula: _Formula[Mask]

    def __init__(self, order: tuple[int, int, int]) -> None:
        self.order = order
        """Its block's rank, its instruction's index, and a number that breaks ties."""
        self.masks: list[Mask] = []
        self.users: list[_Node[Mask]] = []
        self.is_queued = True
        self.only_grows = False
        """Each cycle has such a node, so that solving ends."""

    def current(self) -> list[Mask]:
        return self.masks


class MaskInterpreter(Generic[Mask]):
    """Each word becomes a node, with a formula over other nodes. Only that is evaluated again in a loop."""

    def __init__(self, function: MachineFunction, domain: Domain[Mask]) -> None:
        self._graph, self._domain = value_graph(function), domain
        self._flow, self._words = control_flow(function), range(function.wave_size // 32)
        self._unknown = _fixed(domain.unknown)
        self._nodes: dict[Value | _ExecIn, _Node[Mask]] = {}
        self._unsolved: list[tuple[Value | _ExecIn, _Node[Mask]]] = []
        self._user: _Node[Mask] | None = None
        """The node whose formula is being made."""

    def mask_at(self, block: MachineBlock, index: int, register: Operand = _EXEC) -> Mask:
        """All the words that the wave uses of it, just above `block.instructions[index]`."""
        formula = self._any_of([self._read(Read(register, word, block, index)) for word in self._words])
        if self._unsolved:
            self._solve()
        return masks[0] if (masks := formula()) else self._domain.unknown

    def _solve(self) -> None:
        for word, node in self._unsolved:  # it grows on the way
            self._user = node
            node.formula = self._result(word) if isinstance(word, Value) else self._entering(*word)
        self._settle([node for _, node in self._unsolved])
        for _, node in self._unsolved:  # its inputs are final too, so nothing can change it now
            del node.formula
            node.users.clear()
        self._user, self._unsolved = None, []

    def _settle(self, nodes: list[_Node[Mask]]) -> None:
        """In program order, so that only a loop makes it go over a node again."""
        queue = sorted([(node.order, node) for node in nodes])
        while queue:
            _, node = heappop(queue)
            node.is_queued = False
            masks = self._joined(node.masks + node.formula()) if node.only_grows else node.formula()
            if masks != node.masks:
                node.masks = masks
                for user in node.users:
                    if not user.is_queued:
                        user.is_queued = True
                        heappush(queue, (user.order, user))

    def _get(self, word: Value | _ExecIn) -> _Formula[Mask]:
        if (node := self._nodes.get(word)) is None:
            block, index = (
                (word.instruction.block, word.instruction.index)
                if isinstance(word, Value)
                else (word.block, -1)
            )
            node = self._nodes[word] = _Node((self._flow.place(block), index, len(self._nodes)))
            self._unsolved.append((word, node))
        if user := self._user:
            if node.is_queued:
                node.users.append(user)
            user.only_grows |= node.order[:2] >= user.order[:2]
        return node.current

    def _joined(self, masks: list[Mask]) -> list[Mask]:
        return [reduce(self._domain.join, masks)] if len(masks) > 1 else masks

    def _any_of(self, formulas: list[_Formula[Mask]]) -> _Formula[Mask]:
        if len(formulas) == 1:
            return formulas[0]
        return lambda: self._joined([mask for each in formulas for mask in each()])

    def _read(self, read: Read) -> _Formula[Mask]:
        operand = read.operand
        if not operand.registers and (constant := read.constant) is not None:
            return _fixed(self._domain.constant(constant))
        if operand.is_exec and (word := operand.word(read.word)):
            return self._exec_at(read.block, read.place, EXEC.index(word))
        values = read.values(self._graph) or [None]
        return self._any_of([self._get(each) if each else self._unknown for each in values])

    def _exec_at(self, block: MachineBlock, index: int, word: int) -> _Formula[Mask]:
        write = self._graph.def_in_block(block, index, EXEC[word][0])
        return self._get(Value(write, EXEC[word]) if write else _ExecIn(block, word))

    def _result(self, value: Value) -> _Formula[Mask]:
        at, domain = value.instruction, self._domain
        if (sources := copied_from(self._graph, value)) is not None:
            made = self._any_of([self._read(source) for source in sources])
        elif (found := value.term) and (value.lane is None or value.is_made_by(Op.UNDEFINED)):
            made = self._term(at, *found)
        else:
            made = self._unknown
        if value.word not in EXEC:
            return lambda: [domain.define(at, mask) for mask in made()]
        before = self._exec_at(at.block, at.index, EXEC.index(value.word))
        return lambda: [domain.set_exec(at, mask, old) for mask in made() for old in before()]

    def _term(self, at: MachineInstr, term: Term, word: int) -> _Formula[Mask]:
        if isinstance(term, Operand):
            return self._read(Read(term, word, at.block, at.index))
        if term.op in _NOT_BITWISE:
            return self._unknown
        inputs = [self._term(at, each, word) for each in term.inputs]
        return self._any_of(inputs) if term.op is Op.SELECT else partial(self._apply, term.op, inputs)

    def _apply(self, op: Op, inputs: list[_Formula[Mask]]) -> list[Mask]:
        masks = [mask for each in inputs for mask in each()]
        return [self._domain.apply(op, masks)] if len(masks) == len(inputs) else []

    def _entering(self, block: MachineBlock, word: int) -> _Formula[Mask]:
        domain, sources = self._domain, [each for each in block.predecessors if each in self._flow.rank]
        edges = [_fixed(domain.exec_on_entry)] if block.index == 0 or not sources else []
        arriving = self._any_of(edges + [self._along(source, block, word) for source in sources])
        if not (last := self._else_in.get(block)):
            return arriving
        others = self._read(Read.by(last, last.explicit[1], word))
        return lambda: [
            domain.set_exec(last, domain.apply(Op.OR, [old, new]), old)
            for old in arriving()
            for new in others()
        ]

    def _along(self, source: MachineBlock, block: MachineBlock, word: int) -> _Formula[Mask]:
        leaving = self._exec_at(source, len(source.instructions), word)
        if len(source.successors) == 2 and skip_to(source, block):
            return lambda: [*map(self._domain.skipping, leaving())]
        return leaving

    @cached_property
    def _else_in(self) -> dict[MachineBlock, MachineInstr]:
        """An `SI_ELSE` turns the other arm's lanes on at the top of its block."""
        found = instructions_of(self._graph.function, families.ELSE)
        return {each.block: each for each in found if each.effect and each is first_terminator(each.block)}


def _fixed(mask: Mask) -> _Formula[Mask]:
    return [mask].copy
