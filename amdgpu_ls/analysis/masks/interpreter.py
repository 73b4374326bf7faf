"""The one interpreter of lane masks. It runs instructions' effects over the value graph, a word at a time.

The lattice and the meet are its domain's. The transfer of an instruction is its effect, evaluated in that
domain. It solves only for the words that it is asked about and for what they are made from.
"""

from collections import defaultdict
from functools import reduce
from heapq import heappop, heappush
from itertools import count
from typing import Generic, NamedTuple, Protocol, TypeVar

from amdgpu_ls.analysis.cfg import control_flow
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


_Node = Value | _ExecIn


class MaskInterpreter(Generic[Mask]):
    """Inside, a mask is a list of one, or of none while no path has brought a value."""

    def __init__(self, function: MachineFunction, domain: Domain[Mask]) -> None:
        self._graph, self._domain = value_graph(function), domain
        self._rank, self._words = control_flow(function).rank, range(function.wave_size // 32)
        self._masks: dict[_Node, list[Mask]] = {}
        self._users = defaultdict[_Node, set[_Node]](set)
        self._queue: list[tuple[tuple[int, int], int, _Node]] = []
        self._queued: set[_Node] = set()
        self._tickets = count()
        self._inputs: list[_Node] = []

    def mask_at(self, block: MachineBlock, index: int, register: Operand = _EXEC) -> Mask:
        """All the words that the wave uses of it, just above `block.instructions[index]`."""
        reads = [Read(register, word, block, index) for word in self._words]
        masks = [mask for read in reads for mask in self._read(read)]
        if self._queue:
            self._solve()
            masks = [mask for read in reads for mask in self._read(read)]
        self._inputs.clear()
        return reduce(self._domain.join, masks) if masks else self._domain.unknown

    def _solve(self) -> None:
        """In program order, so that only a loop makes it go over a node again."""
        while self._queue:
            order, _, node = heappop(self._queue)
            self._queued.remove(node)
            known, self._inputs = len(self._masks), []
            new = self._evaluate(node) if isinstance(node, Value) else self._enter(*node)
            for source in self._inputs:
                self._users[source].add(node)
            if len(self._masks) > known:
                self._enqueue(node)  # its inputs go first
                continue
            if any(self._order(source) >= order for source in self._inputs):
                new = self._joined(self._masks[node] + new)  # each cycle has a node that only grows
            if new != self._masks[node]:
                self._masks[node] = new
                for user in self._users[node]:
                    self._enqueue(user)

    def _enqueue(self, node: _Node) -> None:
        if node not in self._queued:
            self._queued.add(node)
            heappush(self._queue, (self._order(node), next(self._tickets), node))

    def _order(self, node: _Node) -> tuple[int, int]:
        block, index = (
            (node.instruction.block, node.instruction.index) if isinstance(node, Value) else (node.block, -1)
        )
        return self._rank.get(block, len(self._rank) + block.index), index

    def _get(self, node: _Node) -> list[Mask]:
        self._inputs.append(node)
        if node not in self._masks:
            self._masks[node] = []
            self._enqueue(node)
        return self._masks[node]

    def _joined(self, masks: list[Mask]) -> list[Mask]:
        return [reduce(self._domain.join, masks)] if len(masks) > 1 else masks

    def _read(self, read: Read) -> list[Mask]:
        if (constant := read.constant) is not None and not read.operand.registers:
            return [self._domain.constant(constant)]
        if read.operand.is_exec and (word := read.operand.word(read.word)):
            write = self._graph.def_in_block(read.block, read.place, word)
            return self._get(Value(write, word) if write else _ExecIn(read.block, EXEC.index(word)))
        values = read.values(self._graph) or [None]
        return self._joined(
            [mask for each in values for mask in (self._get(each) if each else [self._domain.unknown])]
        )

    def _evaluate(self, value: Value) -> list[Mask]:
        at, domain = value.instruction, self._domain
        if (sources := copied_from(self._graph, value)) is not None:
            masks = self._joined([mask for source in sources for mask in self._read(source)])
        elif (found := value.term) and (value.lane is None or value.is_made_by(Op.UNDEFINED)):
            masks = self._term(at, *found)
        else:
            masks = [domain.unknown]
        if value.word not in EXEC:
            return [domain.define(at, mask) for mask in masks]
        before = self._read(Read.by(at, _EXEC, EXEC.index(value.word)))
        return [domain.set_exec(at, mask, old) for mask in masks for old in before]

    def _term(self, at: MachineInstr, term: Term, word: int) -> list[Mask]:
        if isinstance(term, Operand):
            return self._read(Read.by(at, term, word))
        if term.op in _NOT_BITWISE:
            return [self._domain.unknown]
        inputs = [mask for each in term.inputs for mask in self._term(at, each, word)]
        if term.op is Op.SELECT:
            return self._joined(inputs)
        return [self._domain.apply(term.op, inputs)] if len(inputs) == len(term.inputs) else []

    def _enter(self, block: MachineBlock, word: int) -> list[Mask]:
        domain, sources = self._domain, [each for each in block.predecessors if each in self._rank]
        masks = [domain.exec_on_entry] if block.index == 0 or not sources else []
        for source in sources:
            leaving = self._read(Read(_EXEC, word, source, len(source.instructions)))
            is_skip = len(source.successors) == 2 and skip_to(source, block)
            masks += map(domain.skipping, leaving) if is_skip else leaving
        masks = self._joined(masks)
        if (last := first_terminator(block)) and last.name in families.ELSE and last.effect:
            # It turns the other arm's lanes on at the top of its block.
            others = self._read(Read.by(last, last.explicit[1], word))
            return [
                domain.set_exec(last, domain.apply(Op.OR, [old, new]), old) for old in masks for new in others
            ]
        return masks
