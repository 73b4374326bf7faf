"""What a lane mask holds for the lanes that are off.

Each word of a mask is a set of cases, and a case gives the bit of a lane that is off and of one that is on.
The lane that is off is one that stays off throughout, so narrowing exec and restoring it change no case.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from itertools import product
from typing import NamedTuple

from amdgpu_ls.analysis.exec_writes import is_exec
from amdgpu_ls.analysis.masks.whole_wave import WholeWave
from amdgpu_ls.analysis.register_flow import register_flow
from amdgpu_ls.analysis.spills import Spills
from amdgpu_ls.analysis.words import Read, copied_from, result_word
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.machine.registers import VCC, RegUnit
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import MachineContext

VCC_BRANCHES = frozenset(f"S_CBRANCH_VCC{test}{twin}" for test in ("Z", "NZ") for twin in ("", "_pad_s_nop"))


class _Case(NamedTuple):
    """None is a bit that may be either."""

    off: int | None
    on: int | None

    @property
    def is_stray(self) -> bool:
        """Lanes that are off hold a 1 that the others may lack."""
        return self.off == 1 and self.on != 1


_Cases = frozenset[_Case]
_Word = tuple[MachineInstr, RegUnit]

_UNKNOWN = frozenset({_Case(None, None)})
_CLEAN = frozenset({_Case(0, None)})
_EXEC = frozenset({_Case(0, 1)})
_CONSTANTS = {0: frozenset({_Case(0, 0)}), 0xFFFFFFFF: frozenset({_Case(1, 1)})}

_LOGIC: dict[str, Callable[[int, int], int]] = {
    "MOV": lambda a, _: a,
    "NOT": lambda a, _: ~a,
    "AND": lambda a, b: a & b,
    "OR": lambda a, b: a | b,
    "XOR": lambda a, b: a ^ b,
    "ANDN2": lambda a, b: a & ~b,
    "ORN2": lambda a, b: a | ~b,
    "NAND": lambda a, b: ~(a & b),
    "NOR": lambda a, b: ~(a | b),
    "XNOR": lambda a, b: ~(a ^ b),
}
_SCALAR_OPERATION = re.compile(r"S_([A-Z2]+)_B(?:32|64)(?:_term)?")
_MOST_CULPRITS = 4
_ONLY_ACTIVE_LANES = {"SI_IF", "SI_ELSE", "SI_PS_LIVE", "SI_LIVE_MASK"}


class _Input(NamedTuple):
    """Any of some fixed cases, and of the cases of some words."""

    fixed: _Cases = frozenset()
    words: tuple[_Word, ...] = ()


class _Recipe(NamedTuple):
    logic: str
    first: _Input
    second: _Input = _Input(_UNKNOWN)


@analysis
def wave_size(context: MachineContext) -> int:
    """With no processor known, the one that the function is written for."""
    if context.target.wave_size:
        return context.target.wave_size
    names = {operand.name for each in context.function.instructions for operand in each.explicit}
    return 32 if names & {"$exec_lo", "$vcc_lo"} and not names & {"$exec", "$vcc", "$vcc_hi"} else 64


def is_vector_condition(writer: MachineInstr, result: Operand) -> bool:
    """A compare's result or a carry: one bit per lane, and 0 for lanes that are off."""
    if not writer.name.startswith("V_") or writer.name.startswith(("V_S_", "V_READ")):
        return False
    if result.is_implicit:
        return result.name.startswith("$vcc") and "vcc" in writer.opcode.implicit_defs
    return result is writer.operand("sdst")


@analysis
def unmasked_branches(context: MachineContext) -> dict[MachineInstr, list[MachineInstr]]:
    """The vcc branches that lanes which are off can decide, each with what sets those lanes' bits."""
    function = context.function
    if function.opcodes.isdisjoint(VCC_BRANCHES) or function.opaque_blocks:
        return {}
    masks = _LaneMasks(context)
    branches = (each for each in function.instructions if each.name in VCC_BRANCHES)
    return {branch: culprits for branch in branches if (culprits := masks.stray_bits_at(branch))}


class _LaneMasks:
    def __init__(self, context: MachineContext) -> None:
        self._function = context.function
        self._flow = register_flow(context)
        self._spills = Spills(context.function, self._flow)
        self._whole_wave = WholeWave(context)
        self._vcc = VCC[: wave_size(context) // 32]
        self._recipes: dict[_Word, _Recipe] = {}
        self._cases: dict[_Word, _Cases] = {}
        self._culprits: dict[_Word, tuple[MachineInstr, ...]] = {}

    def stray_bits_at(self, branch: MachineInstr) -> list[MachineInstr]:
        if any(operand.is_undef for operand in branch.uses):
            return []
        words = [
            (writer, part)
            for part in self._vcc
            for writer in self._flow.writers_at(branch.block, branch.index, (part,))
            if writer
        ]
        self._solve(words)
        culprits = sorted(
            {each for word in words for each in self._culprits[word]}, key=lambda culprit: culprit.line
        )
        return [] if culprits and self._whole_wave.may_hold_at(branch.block, branch.index) else culprits

    def _solve(self, roots: list[_Word]) -> None:
        users = defaultdict(list)
        work, found = list(roots), []
        while work:
            if (word := work.pop()) not in self._recipes:
                recipe = self._recipes[word] = self._recipe(*word)
                self._cases[word], self._culprits[word] = frozenset(), ()
                found.append(word)
                for source in (*recipe.first.words, *recipe.second.words):
                    users[source].append(word)
                    work.append(source)
        while found:
            if self._update(word := found.pop()):
                found += users[word]

    def _update(self, word: _Word) -> bool:
        """A culprit makes stray bits out of inputs that had none."""
        logic, *inputs = self._recipes[word]
        values = [self._value(each) for each in inputs]
        cases, culprits = _apply(logic, *values), list(self._culprits[word])
        if any(case.is_stray for case in cases):
            sound = (frozenset(case for case in value if not case.is_stray) for value in values)
            if any(case.is_stray for case in _apply(logic, *sound)):
                culprits.append(word[0])
            culprits += (
                each for source in inputs for other in source.words for each in self._culprits[other]
            )
        before = self._cases[word], self._culprits[word]
        self._cases[word], self._culprits[word] = cases, tuple(dict.fromkeys(culprits))[:_MOST_CULPRITS]
        return before != (self._cases[word], self._culprits[word])

    def _value(self, source: _Input) -> _Cases:
        return source.fixed.union(*(self._cases[word] for word in source.words))

    def _recipe(self, writer: MachineInstr, part: RegUnit) -> _Recipe:
        if sources := copied_from(self._function, writer, part) or self._spills.sources(writer, part):
            return _Recipe("MOV", self._any_of(sources))
        result, word = result_word(writer, part) or (None, 0)
        if result is None or word >= len(self._vcc):
            return _Recipe("MOV", _Input(_UNKNOWN))
        if is_vector_condition(writer, result) or writer.name in _ONLY_ACTIVE_LANES:
            return _Recipe("MOV", self._under_exec(Read.by(writer, result), _CLEAN))
        if result.is_implicit:
            return _Recipe("MOV", _Input(_UNKNOWN))
        return self._scalar_recipe(writer, [Read.by(writer, each, word) for each in writer.explicit])

    def _scalar_recipe(self, writer: MachineInstr, operands: list[Read]) -> _Recipe:
        result, *sources = operands
        if "_SAVEEXEC_" in writer.name or writer.name.startswith("ENTER_STRICT_"):
            return _Recipe("MOV", self._under_exec(result, _EXEC))
        if writer.name == "SI_IF_BREAK":
            return _Recipe("OR", self._under_exec(result, _CLEAN), self._any_of(sources[1:]))
        logic = found[1] if (found := _SCALAR_OPERATION.fullmatch(writer.name)) else ""
        if logic in ("CSELECT", "CMOV"):
            return _Recipe("MOV", self._any_of(sources if logic == "CSELECT" else operands))
        if logic not in _LOGIC or len(sources) != (1 if logic in ("MOV", "NOT") else 2):
            return _Recipe("MOV", _Input(_UNKNOWN))
        if len(sources) == 2 and sources[0].operand.spelling == sources[1].operand.spelling:
            same = {"AND": "MOV", "OR": "MOV", "NAND": "NOT", "NOR": "NOT"}.get(logic)
            constant = _CONSTANTS[_LOGIC[logic](0, 0) & 0xFFFFFFFF]
            return _Recipe(same, self._any_of(sources[:1])) if same else _Recipe("MOV", _Input(constant))
        if logic == "AND" and any(is_exec(source.operand) for source in sources):
            # Nearly every branch ends here, so what is masked is not worth tracing.
            return _Recipe("MOV", self._under_exec(result, _CLEAN))
        return _Recipe(logic, *(self._any_of([source]) for source in sources))

    def _any_of(self, reads: list[Read]) -> _Input:
        fixed, words = set[_Case](), list[_Word]()
        for read in reads:
            if read.operand.value is not None:
                fixed |= _CONSTANTS.get(read.operand.value >> 32 * read.word & 0xFFFFFFFF, _UNKNOWN)
            elif is_exec(read.operand):
                fixed |= self._under_exec(read, _EXEC).fixed
            else:
                for writer in read.writers(self._flow) or [None]:
                    if writer and read.part:
                        words.append((writer, read.part))
                    else:
                        fixed |= _UNKNOWN
        return _Input(frozenset(fixed) if reads else _UNKNOWN, tuple(words))

    def _under_exec(self, at: Read, cases: _Cases) -> _Input:
        """With every lane on, a lane that is off later has a bit of its own."""
        if self._whole_wave.may_hold_at(at.block, at.place):
            return _Input(frozenset(case._replace(off=None) for case in cases))
        return _Input(cases)


@cache
def _apply(logic: str, first: _Cases, second: _Cases) -> _Cases:
    def bit(a: int | None, b: int | None) -> int | None:
        choices = ((0, 1) if each is None else (each,) for each in (a, b))
        results = {_LOGIC[logic](x, y) & 1 for x, y in product(*choices)}
        return results.pop() if len(results) == 1 else None

    return frozenset(_Case(bit(a.off, b.off), bit(a.on, b.on)) for a, b in product(first, second))
