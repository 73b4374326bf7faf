"""Spreads divergence from its sources along data and control, for IR and MIR alike.

Lattice: a value is uniform or divergent. Transfer: divergence passes from a def to its uses, and from a
branch to the phis where its lanes meet and to the uses after a cycle that they leave apart. Meet: divergent
wins.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Generic, Protocol

from amdgpu_ls.analysis.uniformity.cycles import Cycle, cycles_of
from amdgpu_ls.analysis.uniformity.facts import Cause, Divergence, Source, Uniformity
from amdgpu_ls.analysis.uniformity.sync import SyncDependence
from amdgpu_ls.blocks import Block, Function, Inst
from amdgpu_ls.model.ir.function import Argument


class Values(Protocol[Inst]):
    """What a language says about one function."""

    sources: dict[Inst | Argument, Source]
    always_uniform: dict[Inst, str]

    def dependents(self, value: Inst | Argument) -> Iterable[Inst]:
        """What diverges if this does."""

    def readers(self, value: Inst) -> Iterable[Inst]:
        """Also those of a result that is one scalar for the wave."""

    def choices(self, block: Block[Inst]) -> Iterable[Inst]:
        """Its phis that have more than one value to pick from."""

    def is_branch(self, instruction: Inst) -> bool: ...


def spread(function: Function[Inst], values: Values[Inst]) -> Uniformity[Inst]:
    return _Spread(function, values).run()


class _Spread(Generic[Inst]):
    """Breadth first, so that chains are short. Assumptions go last, so that a chain avoids them if it can."""

    def __init__(self, function: Function[Inst], values: Values[Inst]) -> None:
        self._function, self._values = function, values
        self._facts = Uniformity[Inst](always_uniform=values.always_uniform)
        self._work = deque[Divergence[Inst]]()
        self._assumed: list[Divergence[Inst]] = []
        self._joins: set[Block[Inst]] = set()
        self._out_of_step: set[Cycle[Inst]] = set()

    def run(self) -> Uniformity[Inst]:
        for value, source in self._values.sources.items():
            fact = Divergence(value, Cause.SOURCE, source, source.is_assumed)
            (self._assumed.append if source.is_assumed else self._add)(fact)
        self._drain()
        for fact in self._assumed:  # it grows on the way
            self._add(fact)
            self._drain()
        return self._facts

    def _add(self, fact: Divergence[Inst]) -> None:
        if fact.at not in self._facts.divergent and fact.at not in self._facts.always_uniform:
            self._facts.divergent[fact.at] = fact
            self._work.append(fact)

    def _infect(self, instructions: Iterable[Inst], cause: Cause, origin: Divergence[Inst]) -> None:
        for instruction in instructions:
            if instruction not in self._facts.divergent:
                is_condition = cause is Cause.OPERAND and self._values.is_branch(instruction)
                why = Cause.CONDITION if is_condition else cause
                self._add(Divergence(instruction, why, origin, origin.is_assumed))

    def _drain(self) -> None:
        while self._work:
            fact = self._work.popleft()
            self._infect(self._values.dependents(fact.at), Cause.OPERAND, fact)
            if not isinstance(fact.at, Argument) and self._values.is_branch(fact.at):
                self._part_lanes(fact.at, fact)

    def _part_lanes(self, branch: Inst, fact: Divergence[Inst]) -> None:
        if len(branch.block.successors) < 2 or branch.block in self._facts.branches:
            return
        self._facts.branches[branch.block] = branch
        effects = self._sync.effects_of(branch.block)
        for cycle in effects.out_of_step:  # it grows on the way
            if cycle not in self._out_of_step:
                self._lose_step(cycle, fact)
                for block, _ in cycle.exits:
                    effects.extend(self._sync.effects_of(block))
        for join in effects.joins:
            if join not in self._joins:
                self._joins.add(join)
                self._infect(self._values.choices(join), Cause.JOIN, fact)
        for cycle in effects.left_apart:
            self._facts.left_apart[cycle] = branch
            self._infect(self._readers_outside.get(cycle, ()), Cause.LOOP_EXIT, fact)

    def _lose_step(self, cycle: Cycle[Inst], fact: Divergence[Inst]) -> None:
        self._out_of_step.add(cycle)
        self._assumed += [
            Divergence(instruction, Cause.IRREDUCIBLE, fact, is_assumed=True)
            for block in cycles_of(self._function).blocks(cycle)
            for instruction in block.instructions
            if not self._values.is_branch(instruction)
        ]

    @cached_property
    def _sync(self) -> SyncDependence[Inst]:
        return SyncDependence(self._function)

    @cached_property
    def _readers_outside(self) -> Mapping[Cycle[Inst], list[Inst]]:
        cycles, found = cycles_of(self._function), defaultdict(list)
        for block in cycles.innermost:
            for instruction in block.instructions:
                for reader in self._values.readers(instruction):
                    if reader.block is not block:
                        for cycle in cycles.left_between(block, reader.block):
                            found[cycle].append(reader)
        return found
