"""Joins an instruction's operands to its operation once, so that running it is little more than NumPy."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from amdgpu_ls.isa.opcodes import Opcode, opcode
from amdgpu_ls.isa.semantics.bits import Array, Bits, Flags
from amdgpu_ls.isa.semantics.spread import everywhere
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.operands import Operand, OperandKind, register_operand
from amdgpu_ls.memo import analysis
from amdgpu_ls.simulator.machine.alu.operations import Issue, Operation, ValueType, operation_of, stem_of
from amdgpu_ls.simulator.machine.alu.results import storer
from amdgpu_ls.simulator.machine.alu.sources import ABS, NEG, Convert, Fetch, converters, fetcher
from amdgpu_ls.simulator.machine.registry import handles
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.run import UnsupportedError

Across = Callable[[list[Bits]], tuple[list[Bits], Flags]]
"""DPP: from the words of `src0`, those that each lane gets, and the lanes that write their result."""

_SOURCES = ("src0", "src1", "src2", "imm", "simm16", "sdst", "sdst_in", "vdst_in")
_VCC = register_operand("$vcc")


class _Plan:
    """For an instruction, or for one component of a dual one."""

    def __init__(self, at: DecodedInstr, stem: str, operands: dict[str, Operand]) -> None:
        if (found := operation_of(stem)) is None:
            raise UnsupportedError(f"`{at.name}` has no semantics")
        self.at, self.stem, self.operation = at, stem, found
        self.immediates = {
            name: each.value
            for name, each in operands.items()
            if each.kind is OperandKind.IMMEDIATE and each.value is not None
        }
        self.compute, self.spread = found.compute, found.spread
        self.is_by_half = stem.startswith("V_PK_") and not any(each.is_pair for each in found.sources)
        self.sources = self._sources(found, operands)
        self.views = [kind.view for kind in found.sources for _ in range(1 + kind.is_pair)]
        self.types = [kind.unsigned for kind in found.results for _ in range(1 + kind.is_pair)]
        self.has_pairs = any(kind.is_pair for kind in found.sources)
        kinds = [kind._replace(is_pair=True) if self.is_by_half else kind for kind in found.results]
        self.stores = [(storer(at, kind, operands, self.immediates), 1 + kind.is_pair) for kind in kinds]
        if not found.takes_issue:
            if self.immediates.get("clamp") and found.clamped:
                self.compute, self.spread = found.clamped, everywhere
            elif modifier := next(filter(self.immediates.get, ("clamp", "omod")), None):
                raise UnsupportedError(f"`{at.name}` with `{modifier}` has no semantics")

    def _sources(self, found: Operation, operands: dict[str, Operand]) -> list[tuple[Fetch, list[Convert]]]:
        given = iter(
            [(name, each) for name, each in operands.items() if name in _SOURCES and not each.is_def]
        )
        sources: list[tuple[Fetch, list[Convert]]] = []
        for kind in found.sources:
            if kind.kind == "scc":
                sources.append((_scc, [lambda words: words[0]]))
                continue
            name, operand = next(given, ("", _VCC))
            if not name and kind.kind != "mask":
                raise UnsupportedError(f"`{self.at.name}` lacks an operand")
            if not (found.takes_issue or kind.is_float or f"{name}_sel" in self.immediates):
                self._refuse_sign_modifiers(name)
            whole = kind._replace(is_pair=True) if self.is_by_half else kind
            sources.append((fetcher(operand, whole), converters(name, operand, whole, self.immediates)))
        return sources

    def _refuse_sign_modifiers(self, name: str) -> None:
        if self.immediates.get(f"{name}_modifiers", 0) & (NEG | ABS):
            raise UnsupportedError(f"`{self.at.name}` with `neg` or `abs` on an integer has no semantics")

    def evaluate(self, waves: Waves, across: Across | None = None) -> tuple[list[Bits], Flags | None]:
        inputs: list[Bits] = []
        enabled = None
        for fetch, converts in self.sources:
            words = fetch(waves)
            if across and not inputs:
                words, enabled = across(words)
            for convert in converts:
                inputs.append(convert(words))
        compute = self.compute
        if self.operation.takes_issue:
            compute = partial(compute, Issue(waves, self.at, self.stem, self.immediates))
        if self.is_by_half:
            return self._results(compute, inputs[::2]) + self._results(compute, inputs[1::2]), enabled
        return self._results(compute, inputs), enabled

    def store(self, waves: Waves, results: list[Bits], enabled: Flags | None) -> None:
        for store, count in self.stores:
            store(waves, results[:count], enabled)
            results = results[count:]

    def _results(self, compute: Callable[..., Any], inputs: list[Bits]) -> list[Bits]:
        if self.operation.takes_bits:
            return self._call(compute, inputs)
        results = self._on_values(compute, [each.value for each in inputs])
        for each in inputs:
            if each.undefined is not None:
                return self._spoilt(compute, inputs, results)
        return results

    def _spoilt(self, compute: Callable[..., Any], inputs: list[Bits], results: list[Bits]) -> list[Bits]:
        spoilt = []
        for index, (value, own) in enumerate(results):
            spread = everywhere if index else self.spread
            doubts = spread(value, inputs, lambda values: self._on_values(compute, values)[0].value)
            spoilt.append(Bits(value, own if doubts is None else doubts if own is None else doubts | own))
        return spoilt

    def _on_values(self, compute: Callable[..., Any], values: Sequence[Array]) -> list[Bits]:
        typed = [
            each if view is None else each.view(view) for each, view in zip(values, self.views, strict=True)
        ]
        return self._call(compute, typed)

    def _call(self, compute: Callable[..., Any], arguments: list[Any]) -> list[Bits]:
        if self.has_pairs:
            rest = iter(arguments)
            arguments = [_taken(rest, kind) for kind in self.operation.sources]
        found = compute(*arguments)
        if len(self.types) == 1:
            return [_as_bits(found, self.types[0])]
        return list(map(_as_bits, found, self.types))


def _taken(values: Any, kind: ValueType) -> Any:
    return (next(values), next(values)) if kind.is_pair else next(values)


def _as_bits(result: Array | Bits, unsigned: type[np.unsignedinteger[Any]]) -> Bits:
    if isinstance(result, Bits):
        value, undefined = result
        undefined = None if undefined is None else undefined.astype(unsigned, copy=False)
        return Bits(value.astype(unsigned, copy=False), undefined)
    return Bits(result.astype(unsigned, copy=False))


def _scc(waves: Waves) -> list[Bits]:
    return [_as_bits(waves.scc, np.uint8)]


@analysis
def _plans(at: DecodedInstr) -> list[_Plan]:
    if len(at.explicit) < len(at.opcode.operands):
        raise UnsupportedError(f"`{at.name}` lacks an operand")
    named = {slot.name: each for slot, each in zip(at.opcode.operands, at.explicit, strict=False)}
    if "" in named:  # some pseudos leave their operands without names
        named = dict(zip(("vdst", *_SOURCES), at.explicit, strict=False))
    if not at.opcode.vopd_components:
        return [_Plan(at, stem_of(at.opcode), named)]
    plans = []
    for letter, other, name in zip("XY", "YX", at.opcode.vopd_components, strict=True):
        own = {_plain(key, letter): each for key, each in named.items() if other not in key}
        component = opcode(name) or at.opcode
        if component.index_of("imm") is None:
            own.pop("imm", None)
        is_bitop = "bitop3" in own and letter == "Y"
        stem = "V_BITOP2_B32" if is_bitop else stem_of(component)
        plans.append(_Plan(at, stem, own))
    return plans


def _plain(name: str, letter: str) -> str:
    """`src1` for `vsrc1X`."""
    return re.sub(rf"^v(?=src)|{letter}|Deferred", "", name)


def has_dpp(opcode: Opcode) -> bool:
    return opcode.index_of("dpp_ctrl") is not None or opcode.index_of("dpp8") is not None


@handles(lambda opcode: opcode.vopd_components or (operation_of(stem_of(opcode)) and not has_dpp(opcode)))
def run_operation(waves: Waves, at: DecodedInstr, across: Across | None = None) -> None:
    """Both components of a dual instruction read before either writes."""
    if waves.is_indexing and at.opcode.is_valu:
        raise UnsupportedError(f"`{at.name}` in index mode has no semantics")
    for plan, outcome in [(plan, plan.evaluate(waves, across)) for plan in _plans(at)]:
        plan.store(waves, *outcome)
