"""Moves and selects that are more than an effect, and the instructions that change no value."""

from amdgpu_ls.isa import families
from amdgpu_ls.isa.semantics.bits import all_ones, bit_or, computed_from, constant, select
from amdgpu_ls.isa.semantics.integers import add_with_carry, subtract_with_borrow
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.operands import register_operand
from amdgpu_ls.simulator.machine.alu import operation
from amdgpu_ls.simulator.machine.registry import handles
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.run import UnsupportedError

for _bits in (16, 32, 64):
    # As floats, because they take `neg` and `abs`.
    operation(f"A?V_MOV_B{_bits}(_IMM|_DPP)?(_PSEUDO)?", f"f{_bits} <- f{_bits}", takes_bits=True)(
        lambda a: a
    )
    operation(f"V_CNDMASK_B{_bits}(_PSEUDO)?", f"f{_bits} <- f{_bits} f{_bits} mask", takes_bits=True)(
        lambda if_clear, if_set, mask: select(mask, if_set, if_clear)
    )
operation("V_PK_MOV_B32", "v2u32 <- v2u32 v2u32", takes_bits=True)(lambda a, b: (a[0], b[0]))


@handles("V_SWAP_B(16|32)")
def _swap(waves: Waves, at: DecodedInstr) -> None:
    first, second, *sources = at.explicit
    for result, words in zip((first, second), [waves.read(each) for each in sources], strict=True):
        waves.write(result, words)


@handles("S_CMOVK_I32")
def _move_constant_if_scc(waves: Waves, at: DecodedInstr) -> None:
    value = constant(((at.immediate("simm16") or 0) + 0x8000 & 0xFFFF) - 0x8000)
    waves.write(at.explicit[0], [select(waves.scc, value, waves.read(at.explicit[0])[0])])


@handles("SI_INIT_M0")
def _set_m0(waves: Waves, at: DecodedInstr) -> None:
    waves.write(register_operand("$m0"), waves.read(at.explicit[0], 1))


@handles("ARITH_FENCE")
def _copy(waves: Waves, at: DecodedInstr) -> None:
    waves.write(at.explicit[0], waves.read(at.explicit[1]))


@handles("S_U(ADD|SUB)O_PSEUDO|S_(ADD|SUB)_CO_PSEUDO")
def _add_with_uniform_mask(waves: Waves, at: DecodedInstr) -> None:
    """Its carries are lane masks, with the same bit for every lane."""
    result, carry_out, first, second, *carry_in = at.explicit
    sources = [waves.read(first, 1)[0], waves.read(second, 1)[0]]
    if any(each.value.shape[1] > 1 for each in sources):
        raise UnsupportedError("a scalar instruction reads a vector register")
    count = waves.launch.wave_size // 32
    words = waves.read(carry_in[0], count) if carry_in else [constant(0)]
    carry = bit_or(words[0], words[-1])
    compute = add_with_carry if "ADD" in at.name else subtract_with_borrow
    value, flag = compute(sources[0].value, sources[1].value, carry.value != 0)
    waves.write(result, [computed_from(value, [*sources, carry])])
    waves.write(carry_out, [computed_from(all_ones(flag), [*sources, carry])] * count)


@handles("KILL|INIT_UNDEF")
def _only_liveness(waves: Waves, at: DecodedInstr) -> None:
    """A physical register stays as it is."""
    for result in at.defs:
        if result.is_virtual and all(each.name != result.name for each in at.uses):
            is_scalar = waves.is_scalar(result)
            names = (f"{result.name}.{index}" for index in range(waves.size_of(result)))
            waves.write(result, [waves.junk(name, is_scalar=is_scalar) for name in names])


@handles(
    families.VALU_NOP,
    families.LDS_NOP,
    families.DELAY,
    families.CLAUSE,
    r"S_WAIT\w*|S_(MONITOR_)?SLEEP\w*|S_WAKEUP|S_SETPRIO\w*|S_(INC|DEC)PERFLEVEL|S_TTRACEDATA\w*",
    "S_INST_PREFETCH|S_ICACHE_INV|S_VERSION|S_CODE_END|S_SET_VGPR_MSB|V_PIPEFLUSH|V_CLREXCP_e(32|64)",
    "SCHED_(GROUP_)?BARRIER|IGLP_OPT|MEMBARRIER|FAKE_USE|PSEUDO_PROBE|LIFETIME_(START|END)",
    r"CFI_INSTRUCTION|(EH|GC|ANNOTATION)_LABEL|CONVERGENCECTRL_\w+|JUMP_TABLE_DEBUG_INFO|RELOC_NONE",
)
def _nothing(_waves: Waves, _at: DecodedInstr) -> None:
    """Waits and hazards are left to the rules."""
