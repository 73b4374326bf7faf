"""One instruction, whatever it was read from. It holds no position, so equal instructions share one."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache, reduce
from operator import or_
from typing import TYPE_CHECKING, Any

from amdgpu_ls.isa import families
from amdgpu_ls.isa.opcodes import UNKNOWN, Opcode
from amdgpu_ls.isa.registers import preserved_by
from amdgpu_ls.isa.target import Target
from amdgpu_ls.machine.effects import Effect, Term, effect_of
from amdgpu_ls.machine.memory import MemoryAccess
from amdgpu_ls.machine.operands import Operand, OperandKind, register_operand
from amdgpu_ls.machine.registers import EXEC, EXEC_LO, NOTHING, VCC_LO, VECTORS, RegisterSet

if TYPE_CHECKING:
    from amdgpu_ls.machine.inline_asm import InlineAssembly

IS_GLOBAL = "is-global"
"""A flag for a flat access that is taken to miss LDS, though no memory operand says so."""
_WAVE32_HALVES = {"$vcc": VCC_LO, "$exec": EXEC_LO}


@dataclass(eq=False, repr=False)
class DecodedInstr:
    """Get one from `decode`, and never change it. Facts about it are kept in `memo`, through `@analysis`."""

    name: str
    opcode: Opcode
    target: Target
    operands: tuple[Operand, ...]
    """Results first, as LLVM numbers them, with the implicit ones that its source spells out."""
    explicit: tuple[Operand, ...]
    memory: tuple[MemoryAccess, ...]
    flags: tuple[str, ...]
    """Such as `frame-setup` and `nnan`."""
    defs: tuple[Operand, ...] = ()
    uses: tuple[Operand, ...] = ()
    """The registers that the code says it sets and takes: its opcode's implicit ones, `undef` ones, a call's
    arguments and `S_NOP 0, implicit %0` among them. A bundle's header and a debug value have none."""
    liveness_only: tuple[Operand, ...] = ()
    """Implicit operands that only keep LLVM's liveness right, such as the tuple around a split copy."""
    assembly: "InlineAssembly | None" = None
    """Of an INLINEASM in a function. Its `defs` then include what the text writes to exec."""
    memo: dict[object, Any] = field(default_factory=dict)

    @property
    def is_known(self) -> bool:
        return self.opcode is not UNKNOWN

    @property
    def is_phi(self) -> bool:
        return self.name in ("PHI", "G_PHI")

    @property
    def is_inline_asm(self) -> bool:
        return self.name in ("INLINEASM", "INLINEASM_BR")

    @property
    def is_debug(self) -> bool:
        return self.name[:4] == "DBG_"

    @property
    def is_bundle_header(self) -> bool:
        return self.name == "BUNDLE"

    @property
    def is_annotation(self) -> bool:
        """Its operands only repeat or describe those of other instructions."""
        return self.is_bundle_header or self.is_debug

    @cached_property
    def reads(self) -> RegisterSet:
        """What the hardware reads when it issues this. An `undef` operand has no value, and is left out."""
        return RegisterSet.union(each.registers for each in self._real(self.uses) if not each.is_undef)

    @cached_property
    def writes(self) -> RegisterSet:
        """What the hardware writes."""
        return RegisterSet.union(each.registers for each in self._real(self.defs))

    @cached_property
    def def_bits(self) -> int:
        """The `bits` of all its `defs`, by which a scan of a long function passes over most instructions."""
        return reduce(or_, [each.registers.bits for each in self.defs], 0)

    @cached_property
    def use_bits(self) -> int:
        return reduce(or_, [each.registers.bits for each in self.uses], 0)

    @cached_property
    def effect(self) -> Effect:
        if self.assembly:
            return self.assembly.effect
        return effect_of(self.opcode, self.explicit, self.memory, self.target.wave_size)

    @cached_property
    def new_exec(self) -> Term | None:
        """None also for a write whose value is not known."""
        return self.value_of(EXEC) if self.def_bits & EXEC.bits else None

    @property
    def restores_exec(self) -> bool:
        return isinstance(self.new_exec, Operand) and bool(self.new_exec.registers)

    @cached_property
    def preserved(self) -> frozenset[str] | None:
        """The 32-bit registers that a call leaves as they are. None if it does not say."""
        masks = (each.name for each in self.operands if each.kind is OperandKind.REGISTER_MASK)
        return next(map(preserved_by, masks), None)

    def operand(self, name: str) -> Operand | None:
        """By its name in LLVM's tables, such as `src0` or `vdata`."""
        index = self.opcode.index_of(name)
        if index is None or index >= len(self.operands) or self.operands[index].is_implicit:
            return None
        return self.operands[index]

    def registers(self, name: str) -> RegisterSet:
        """Those of a named operand. An `undef` use has none."""
        operand = self.operand(name)
        return operand.registers if operand and (operand.is_def or not operand.is_undef) else NOTHING

    def immediate(self, name: str) -> int | None:
        operand = self.operand(name)
        return operand.value if operand and operand.kind is OperandKind.IMMEDIATE else None

    def value_of(self, registers: RegisterSet) -> Term | None:
        """What its effect puts into them."""
        return next((each.value for each in reversed(self.effect) if each.result.overlaps(registers)), None)

    def _real(self, operands: tuple[Operand, ...]) -> Iterator[Operand]:
        """An SDWA instruction names the register whose other bytes it keeps in an implicit operand."""
        is_open = self.is_inline_asm or self.opcode.is_sdwa or self.name in families.INDEXED
        own = implicit_operands(self.opcode)
        for each in operands:
            if is_open or not each.is_implicit or each.tied_to is not None or _key(each) in own:
                yield each

    def __repr__(self) -> str:
        return f"<{self.name} {', '.join(each.text for each in self.operands)}>"


@lru_cache(maxsize=1 << 14)
def decode(
    name: str,
    opcode: Opcode,
    operands: tuple[Operand, ...],
    target: Target,
    memory: tuple[MemoryAccess, ...] = (),
    flags: tuple[str, ...] = (),
) -> DecodedInstr:
    """The opcode's own implicit operands need not be given."""
    is_wave32 = target.wave_size == 32
    if is_wave32:
        operands = tuple([_in_wave32(each) if each.is_implicit else each for each in operands])
    explicit = tuple([each for each in operands if not each.is_implicit])
    decoded = DecodedInstr(name, opcode, target, operands, explicit, memory, flags)
    if decoded.is_annotation:
        return decoded
    implicit = tuple([each for each in operands if each.is_implicit])
    missing, extra = _compare_implicit(opcode, implicit, is_wave32)
    if extra:
        decoded.liveness_only = tuple([each for each in extra if _is_for_liveness(decoded, each)])
        operands = tuple([each for each in operands if each not in decoded.liveness_only])
    registers = [each for each in operands + missing if each.registers]
    decoded.defs = tuple([each for each in registers if each.is_def])
    decoded.uses = tuple([each for each in registers if not each.is_def])
    return decoded


@lru_cache(maxsize=1 << 10)
def _in_wave32(implicit: Operand) -> Operand:
    """There, an implicit vcc or exec means its low half."""
    low = _WAVE32_HALVES.get(implicit.name)
    return replace(implicit, registers=low) if low else implicit


def _key(implicit: Operand) -> tuple[str, bool]:
    return implicit.name.removesuffix("_lo"), implicit.is_def


@cache
def implicit_operands(opcode: Opcode) -> dict[tuple[str, bool], Operand]:
    """Those that it always has, by their register and whether they are defs."""
    named = [(name, True) for name in opcode.implicit_defs] + [(name, False) for name in opcode.implicit_uses]
    return {
        (f"${name}", is_def): register_operand(f"${name}", is_def=is_def, is_implicit=True)
        for name, is_def in named
    }


@lru_cache(maxsize=1 << 12)
def _compare_implicit(
    opcode: Opcode, given: tuple[Operand, ...], is_wave32: bool
) -> tuple[tuple[Operand, ...], tuple[Operand, ...]]:
    """The opcode's implicit operands that are not given, and the given ones that are not its own."""
    own = implicit_operands(opcode)
    missing = [operand for key, operand in own.items() if key not in map(_key, given)]
    extra = tuple(each for each in given if _key(each) not in own)
    return tuple(map(_in_wave32, missing) if is_wave32 else missing), extra


def _is_for_liveness(decoded: DecodedInstr, implicit: Operand) -> bool:
    """Spills and split copies name the whole tuple, of which they touch one part.

    Around a spill of an SGPR, the writes of exec name the VGPR that it passes through. The copy that saves
    exec claims to write it, to keep other code from crossing it.
    """
    opcode = decoded.opcode
    is_open = decoded.is_inline_asm or opcode.is_call or opcode.is_return or decoded.name in families.INDEXED
    if is_open or implicit.is_virtual or implicit.tied_to is not None or opcode.is_sdwa:
        return False
    if implicit.is_exec:
        return implicit.is_def and bool(decoded.effect)
    if implicit.registers.bits & VECTORS.bits and (opcode.may_load or opcode.may_store or opcode.is_sop1):
        return True
    return any(each.overlaps(implicit.registers) for each in decoded.explicit)
