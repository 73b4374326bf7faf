"""What copies, spills and scalar mask logic do, as data.

An effect is a list of assignments, such as `dst <- exec; exec <- src & exec`. Every value is read before any
result is written, and a later assignment overrides an earlier one. An instruction with no effect here leaves
its results unknown.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import cache, lru_cache
from typing import NamedTuple, TypeAlias

from amdgpu_ls.isa import families
from amdgpu_ls.isa.families import Family
from amdgpu_ls.isa.opcodes import Opcode
from amdgpu_ls.isa.registers import SubRegister, subregister
from amdgpu_ls.machine.memory import MemoryAccess
from amdgpu_ls.machine.operands import Operand, OperandKind, immediate_operand, register_operand
from amdgpu_ls.machine.registers import WHOLE, RegisterSet


class Op(Enum):
    NOT = auto()
    AND = auto()
    OR = auto()
    XOR = auto()
    WQM = auto()
    """All four bits of each quad that has one set."""
    SELECT = auto()
    """The first input if SCC is set, and else the second."""
    NONZERO = auto()
    CONDITION = auto()
    """A bit that each lane of its input computes, as a compare or a carry does. The other bits are 0."""
    LIVE_MASK = auto()
    UNDEFINED = auto()
    UNKNOWN = auto()
    """Defined, but by something that has no effect here."""
    PER_LANE = auto()
    """Its input, in the lanes that are on."""
    READ_LANE = auto()
    """Of a vector and a lane."""
    WRITE_LANE = auto()
    """Of a vector, a lane and the value to put there."""


BITWISE = (Op.NOT, Op.AND, Op.OR, Op.XOR)


class Apply(NamedTuple):
    op: Op
    inputs: "tuple[Term, ...]" = ()


Term: TypeAlias = Operand | Apply


class Assignment(NamedTuple):
    result: Operand
    value: Term
    part: SubRegister | None = None
    """Set where the value is only this part of the result."""


Effect = tuple[Assignment, ...]
_Rule = Callable[..., Effect]
"""It takes exec, and then the instruction's explicit operands."""

_ZERO, _ALL_ONES = immediate_operand(0), immediate_operand(-1)
_SCC = register_operand("$scc")
_DEEPEST_TERM = 6
_MASK_OPCODE = re.compile(r"S_([A-Z12]+?)(?:_(SAVEEXEC|WREXEC))?_B(32|64)(?:_term)?")


def operands_in(term: Term) -> Iterator[Operand]:
    if isinstance(term, Operand):
        yield term
    else:
        for each in term.inputs:
            yield from operands_in(each)


def is_spill(effect: Effect) -> bool:
    """To a stack slot, or back from one."""
    named = (operand for result, value, _ in effect for operand in (result, *operands_in(value)))
    return any(each.kind is OperandKind.STACK and each.registers for each in named)


def _not(a: Term) -> Term:
    return Apply(Op.NOT, (a,))


def _and(a: Term, b: Term) -> Term:
    return Apply(Op.AND, (a, b))


def _or(a: Term, b: Term) -> Term:
    return Apply(Op.OR, (a, b))


def _xor(a: Term, b: Term) -> Term:
    return Apply(Op.XOR, (a, b))


def _wqm(a: Term) -> Term:
    return Apply(Op.WQM, (a,))


_UNARY: dict[str, Callable[[Term], Term]] = {"NOT": _not, "WQM": _wqm}
_BINARY: dict[str, Callable[[Term, Term], Term]] = {
    "AND": _and,
    "OR": _or,
    "XOR": _xor,
    "ANDN1": lambda a, b: _and(b, _not(a)),
    "ANDN2": lambda a, b: _and(a, _not(b)),
    "ORN1": lambda a, b: _or(b, _not(a)),
    "ORN2": lambda a, b: _or(a, _not(b)),
    "NAND": lambda a, b: _not(_and(a, b)),
    "NOR": lambda a, b: _not(_or(a, b)),
    "XNOR": lambda a, b: _not(_xor(a, b)),
}
_OF_EQUAL_INPUTS: dict[str, Callable[[Term], Term]] = {
    **dict.fromkeys(("XOR", "ANDN2"), lambda _: _ZERO),
    **dict.fromkeys(("XNOR", "ORN2"), lambda _: _ALL_ONES),
}


def _set(result: Operand, value: Term) -> Effect:
    return (Assignment(result, value),)


def _with_scc(result: Operand, value: Term) -> Effect:
    return Assignment(result, value), Assignment(_SCC, Apply(Op.NONZERO, (value,)))


def _split(exec_: Operand, others: Operand, chosen: Operand, _: Operand) -> Effect:
    return _set(others, _and(exec_, _not(chosen))) + _set(exec_, _and(exec_, chosen))


def _sequence(_: Operand, result: Operand, *pieces: Operand) -> Effect:
    undefined = _set(result, Apply(Op.UNDEFINED))
    return (*undefined, *placed) if (placed := _placed(result, pieces)) else ()


def _insertion(_: Operand, result: Operand, old: Operand, *piece: Operand) -> Effect:
    return (*_set(result, old), *placed) if (placed := _placed(result, piece)) else ()


def _merge(_: Operand, result: Operand, *words: Operand) -> Effect:
    if result.type != "s64" or len(words) != 2:
        return ()
    return tuple(Assignment(result, word, subregister(f"sub{n}")) for n, word in enumerate(words))


def _placed(result: Operand, pieces: Sequence[Operand]) -> Effect:
    parts = [subregister(index.name) if index.name else None for index in pieces[1::2]]
    placed = (Assignment(result, value, part) for value, part in zip(pieces[::2], parts, strict=False))
    return () if None in parts else tuple(placed)


def _copy(_: Operand, result: Operand, source: Operand) -> Effect:
    return _set(result, source)


# Each with the least and the most explicit operands that it can have.
_RULES: tuple[tuple[Family, int, int, _Rule], ...] = (
    (Family(families.MOVE, families.EXIT_STRICT, "S_MOV_B64_IMM_PSEUDO|WQM|SOFT_WQM"), 2, 2, _copy),
    (families.VECTOR_MOVE, 2, 2, lambda _, dst, src: _set(dst, Apply(Op.PER_LANE, (src,)))),
    (families.UNDEFINED, 1, 1, lambda _, dst: _set(dst, Apply(Op.UNDEFINED))),
    (Family("REG_SEQUENCE"), 3, 129, _sequence),
    (Family("INSERT_SUBREG"), 4, 4, _insertion),
    (Family("G_MERGE_VALUES"), 3, 3, _merge),
    (families.READ_LANE, 3, 3, lambda _, dst, src, lane: _set(dst, Apply(Op.READ_LANE, (src, lane)))),
    (
        families.WRITE_LANE,
        4,
        4,
        lambda _, dst, src, lane, old: _set(dst, Apply(Op.WRITE_LANE, (old, lane, src))),
    ),
    (families.SCALAR_SELECT, 3, 3, lambda _, dst, a, b: _set(dst, Apply(Op.SELECT, (a, b)))),
    (families.CONDITIONAL_MOVE, 2, 2, lambda _, dst, src: _set(dst, Apply(Op.SELECT, (src, dst)))),
    # By then, SI_ELSE has turned its operand's lanes on again, at the top of its block.
    (Family("SI_IF", families.ELSE), 3, 3, _split),
    (families.IF_BREAK, 3, 3, lambda exec_, dst, done, old: _set(dst, _or(_and(exec_, done), old))),
    (Family("SI_LOOP"), 2, 2, lambda exec_, done, _: _set(exec_, _and(exec_, _not(done)))),
    (families.END_CF, 1, 1, lambda exec_, saved: _set(exec_, _or(exec_, saved))),
    (families.LIVE_MASK_QUERY, 1, 1, lambda _, dst: _set(dst, Apply(Op.LIVE_MASK))),
    (Family("ENTER_STRICT_WQM"), 2, 2, lambda exec_, dst, _: _set(dst, exec_) + _set(exec_, _wqm(exec_))),
    (
        Family("ENTER_STRICT_WWM|SI_INIT_WHOLE_WAVE", families.WHOLE_WAVE_SETUP),
        1,
        2,
        lambda exec_, dst, *_: _set(dst, exec_) + _set(exec_, _ALL_ONES),
    ),
    (Family("SI_INIT_EXEC"), 1, 1, _set),
)


def effect_of(
    opcode: Opcode, explicit: Sequence[Operand], memory: Sequence[MemoryAccess], wave_size: int | None
) -> Effect:
    exec_ = _exec(wave_size)
    if found := _rule(opcode.name):
        least, most, rule = found
        has_results = all(each.is_def for each in explicit[: opcode.def_count])
        return rule(exec_, *explicit) if least <= len(explicit) <= most and has_results else ()
    if opcode.may_load or opcode.may_store:
        return _spill(opcode, explicit, memory)
    return _conditions(opcode, explicit, wave_size) if _makes_conditions(opcode) else ()


def in_sequence(steps: Iterable[tuple[Effect, Sequence[Operand]]]) -> Effect:
    """One effect for instructions that run in a row, each given by its own effect and its defs."""
    done: list[Assignment] = []

    def from_start(term: Term) -> Term:
        if isinstance(term, Apply):
            return Apply(term.op, tuple(map(from_start, term.inputs)))
        last = next((each for each in reversed(done) if each.result.overlaps(term.registers)), None)
        if last is None:
            return term
        is_whole = last.result.registers == term.registers and _depth(last.value) < _DEEPEST_TERM
        return last.value if is_whole else Apply(Op.UNKNOWN)

    for effect, defs in steps:
        stated = [Assignment(result, from_start(value)) for result, value, _ in effect]
        done += [*(Assignment(result, Apply(Op.UNKNOWN)) for result in defs), *stated]
    final = {each.result.registers: each for each in done}
    return tuple(each for each in done if final[each.result.registers] is each)


def _depth(term: Term) -> int:
    return 0 if isinstance(term, Operand) else 1 + max(map(_depth, term.inputs), default=0)


def _exec(wave_size: int | None) -> Operand:
    return register_operand("$exec_lo" if wave_size == 32 else "$exec")


@cache
def _rule(name: str) -> tuple[int, int, _Rule] | None:
    if found := next((row[1:] for row in _RULES if name in row[0]), None):
        return found
    if not (logic := _MASK_OPCODE.fullmatch(name)):
        return None
    if unary := _UNARY.get(logic[1]):
        return 2, 2, lambda _, dst, a: _with_scc(dst, unary(a))
    if not (binary := _BINARY.get(logic[1])):
        return None
    own = _exec(int(logic[3]))
    if logic[2] == "SAVEEXEC":
        return 2, 2, lambda _, dst, a: _set(dst, own) + _with_scc(own, binary(a, own))
    if logic[2] == "WREXEC":
        return 2, 2, lambda _, dst, a: _set(dst, binary(a, own)) + _with_scc(own, binary(a, own))
    alike = _OF_EQUAL_INPUTS.get(logic[1], lambda a: binary(a, a))
    return 3, 3, lambda _, dst, a, b: _with_scc(dst, alike(a) if a.spelling == b.spelling else binary(a, b))


@cache
def _makes_conditions(opcode: Opcode) -> bool:
    """The scalar results of `V_S_*` and of lane reads are numbers."""
    has_mask = opcode.index_of("sdst") is not None or not {"vcc", "exec"}.isdisjoint(opcode.implicit_defs)
    return has_mask and opcode.name.startswith("V_") and not opcode.name.startswith(("V_S_", "V_READ"))


def _conditions(opcode: Opcode, explicit: Sequence[Operand], wave_size: int | None) -> Effect:
    place = opcode.index_of("sdst")
    results = [] if place is None else [each for each in explicit[place : place + 1] if each.is_def]
    if "vcc" in opcode.implicit_defs:
        results.append(register_operand("$vcc_lo" if wave_size == 32 else "$vcc"))
    if "exec" in opcode.implicit_defs:
        results.append(_exec(wave_size))
    return tuple(Assignment(result, Apply(Op.CONDITION, (_exec(wave_size),))) for result in results)


def _spill(opcode: Opcode, explicit: Sequence[Operand], memory: Sequence[MemoryAccess]) -> Effect:
    """Once the frame is laid out, only the memory operand still names the slot."""
    if opcode.name in families.SPILL_PSEUDO and len(explicit) > 1:
        name = explicit[1].name
    else:
        name = next((each.pointer for each in memory if each.pointer.startswith("%stack.")), "")
    if not (name and explicit and explicit[0].registers):
        return ()
    data, slot = explicit[0], _slot(name)
    result, source = (data, slot) if data.is_def else (slot, data)
    if not (opcode.may_load if data.is_def else opcode.may_store):
        return ()
    return _set(result, source if opcode.name in families.SCALAR_SPILL else Apply(Op.PER_LANE, (source,)))


@lru_cache(maxsize=1 << 10)
def _slot(name: str) -> Operand:
    return Operand(OperandKind.STACK, name, name, registers=RegisterSet([(name, WHOLE)]))
