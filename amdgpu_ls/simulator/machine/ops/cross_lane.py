"""DPP, permutations, lane reads and wave reductions."""

from functools import partial

from amdgpu_ls.isa import families
from amdgpu_ls.isa.semantics import routes
from amdgpu_ls.isa.semantics.bits import ALL_LANES, Bits, computed_from, halves, joined
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.memo import analysis
from amdgpu_ls.simulator.lanes import reads, votes
from amdgpu_ls.simulator.lanes.reads import Dpp
from amdgpu_ls.simulator.machine import alu
from amdgpu_ls.simulator.machine.alu.sources import OP_SEL
from amdgpu_ls.simulator.machine.effects import copied
from amdgpu_ls.simulator.machine.operands import immediate, named, word
from amdgpu_ls.simulator.machine.registry import handles
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.run import UnsupportedError

_DPP8_FETCHES_INACTIVE = 0xEA


@analysis
def _dpp_of(at: DecodedInstr) -> Dpp:
    size, fi = at.target.wave_size or 64, at.immediate("fi")
    if at.opcode.index_of("dpp8") is not None:
        route = routes.dpp8(immediate(at, "dpp8"), size)
        return Dpp(route, fetches_inactive=fi in (1, _DPP8_FETCHES_INACTIVE))
    control, rows, banks, bound = (
        immediate(at, name) for name in ("dpp_ctrl", "row_mask", "bank_mask", "bound_ctrl")
    )
    return Dpp.of(control, rows, banks, bound, size)._replace(fetches_inactive=bool(fi))


@handles(alu.has_dpp)
def _with_dpp(waves: Waves, at: DecodedInstr) -> None:
    if (dpp := _dpp_of(at)).route.source.shape[1] != waves.launch.wave_size:
        raise UnsupportedError("its wave size is not known")
    alu.run_operation(waves, at, partial(dpp.apply, waves))


@alu.operation("V_MBCNT_(LO|HI)_U32_B32", "u32 <- u32 u32", takes_issue=True, takes_bits=True)
def _count_lanes(issue: alu.Issue, mask: Bits, base: Bits) -> Bits:
    return votes.lanes_below(issue.waves, mask, base, is_high=issue.stem in families.COUNTS_HIGH_LANES)


@handles(families.READ_FIRST_LANE)
def _read_first_lane(waves: Waves, at: DecodedInstr) -> None:
    waves.write(named(at, 0), reads.from_first_lane(waves, [word(waves, at, 1)]))


@handles("S_INVERSE_BALLOT_U(32|64)")
def _take_as_mask(waves: Waves, at: DecodedInstr) -> None:
    waves.write(named(at, 0), copied(waves, named(at, 1), named(at, 0)))


@handles(r"WAVE_REDUCE_\w+")
def _reduce(waves: Waves, at: DecodedInstr) -> None:
    words = waves.read(named(at, 1), 2 if at.name.endswith("64") else 1)
    result = votes.reduced(waves, at.name.split("_")[2].lower(), joined(*words) if words[1:] else words[0])
    waves.write(named(at, 0), halves(result) if words[1:] else [result])


@handles("V_PERMLANEX?16(_VAR)?_B32_e64")
def _permute_rows(waves: Waves, at: DecodedInstr) -> None:
    size, select = waves.launch.wave_size, word(waves, at, "src1")
    if "VAR" not in at.name:
        low, high = (reads.uniform(waves, each) for each in (select, word(waves, at, "src2")))
        select = routes.nibbles(low, high, size)
    fetches_inactive, fills_zero = (bool(immediate(at, f"src{n}_modifiers") & OP_SEL) for n in (0, 1))
    permute = Dpp(routes.in_row(select, "X16" in at.name, size), ALL_LANES, fills_zero, fetches_inactive)
    moved = permute.apply(waves, [word(waves, at, "src0")])
    waves.write(named(at, 0), moved.or_else([word(waves, at, "vdst_in")]))


@handles("V_PERMLANE64_B32")
def _swap_halves(waves: Waves, at: DecodedInstr) -> None:
    if waves.launch.wave_size == 64:
        waves.write(named(at, 0), reads.from_other_half(waves, [word(waves, at, 1)]))


@handles("V_PERMLANE(16|32)_SWAP_B32_e(32|64)")
def _swap_rows(waves: Waves, at: DecodedInstr) -> None:
    words = reads.swapped(
        waves,
        word(waves, at, "vdst_in"),
        word(waves, at, "src0"),
        16 if "16" in at.name else 32,
        fetches_inactive=bool(at.immediate("fi")),
        fills_zero=bool(at.immediate("bound_ctrl")),
    )
    for result, each in zip(at.explicit, words, strict=False):
        waves.write(result, [each])


@handles("DS_SWIZZLE_B32")
def _swizzle(waves: Waves, at: DecodedInstr) -> None:
    waves.write(named(at, 0), reads.swizzled(waves, [word(waves, at, "addr")], immediate(at, "offset")))


@handles("DS_B?PERMUTE(_FI)?_B32(_agpr)?")
def _permute(waves: Waves, at: DecodedInstr) -> None:
    base, data = word(waves, at, "addr"), word(waves, at, "data0")
    offset = immediate(at, "offset") & 0xFFFF
    address = computed_from(base.value + offset, [base]) if offset else base
    if at.name.startswith("DS_PERMUTE"):
        moved = reads.permuted_forward(waves, address, data, at.target)
    else:
        (moved,), _ = reads.permuted_backward(waves, address, data, at.target, ignores_exec="_FI" in at.name)
    waves.write(named(at, 0), [moved])
