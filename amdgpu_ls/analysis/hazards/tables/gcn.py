"""GFX6 to GFX9 and CDNA, where software counts the wait states. Matrix instructions are in `matrix.py`."""

from amdgpu_ls.analysis.hazards import kinds as k
from amdgpu_ls.analysis.hazards.registers import (
    ALL,
    EXEC,
    LDS_DIRECT,
    M0,
    SCALARS,
    VCC,
    VECTORS,
    VGPRS,
    Registers,
    mark,
)
from amdgpu_ls.analysis.hazards.rows import (
    OLD_LANES,
    OVERWRITES,
    S_NOP,
    STALE,
    Arming,
    Latch,
    Pair,
    Processors,
    Remedy,
    Role,
    Window,
    generations,
    having,
    operands,
    reads,
    runs,
    writes,
)
from amdgpu_ls.analysis.hazards.step import SELECTS_RESULT_HALF, SELECTS_SOURCE_HALF, Step

_GFX6, _GFX6_TO_9, _GFX8_TO_9, _GFX9 = (generations(*span) for span in ((6, 6), (6, 9), (8, 9), (9, 9)))
_GFX942_AND_950, _GFX950 = having("gfx940-insts"), having("gfx950-insts")

_TRAP_STATUS = 3
_WHOLE_REGISTER = 6  # SDWA's dst_sel

_OLD_SETTING = "this may use the hardware register before {first} has set it"
_PARTIAL = "this may use {register} before {first} has merged its partial result into it"
_ASM_PARTIAL = "this uses {register} directly after {first}, which LLVM assumes may have written part of it"


def _hardware_register(step: Step) -> Registers:
    return mark(step.number("simm16")) if "simm16" in step.numbers else 0


def _uses_gds_or_sends(step: Step) -> bool:
    return bool(step.kinds & (k.MESSAGE | k.ALWAYS_GDS) or step.number("gds"))


def _wide_data(step: Step) -> Registers:
    data = step.operand("vdata") if step.opcode.may_store else 0
    return data if data.bit_count() * 16 > 64 else 0


def _after_wide_store(pair: Pair) -> int:
    """A register offset saves one wait state. llc 22 takes it to save both; later versions do not."""
    states = 2 if _GFX942_AND_950(pair.first.target) else 1
    return states - bool(pair.first.kinds & k.BUFFER and "soffset" in pair.first.operands)


def _partial_result(step: Step) -> Registers:
    if step.kinds & k.SDWA:
        is_partial = step.numbers.get("dst_sel", _WHOLE_REGISTER) != _WHOLE_REGISTER
    elif "op_sel" not in step.numbers:
        is_partial = bool(step.kinds & k.ROUNDS_TO_FP4)
    else:
        is_partial = bool(
            step.number("src0_modifiers") & SELECTS_RESULT_HALF
            or (step.kinds & k.WRITES_CHOSEN_BYTE and step.number("src2_modifiers") & SELECTS_SOURCE_HALF)
            or step.kinds & k.ROUNDS_TO_FP4
        )
    return step.operand("vdst") if is_partial else 0


def _touched(step: Step) -> Registers:
    return step.reads | step.writes


def _clause_rows(name: str, kind: k.Kinds, on: Processors) -> list[Latch]:
    """After a page fault a run of loads starts again, and must find its sources as they were.

    One instruction alone may overwrite its own source, and so may the first load after a run of stores.
    """
    joined = mark(0)
    breaks = runs(k.ANY | k.ASM_START, ALL | joined, unless=kind)
    sources = Arming(Role(kind, lambda step: step.reads | joined), breaks, includes_itself=True)

    def spoils(step: Step) -> Registers:
        must_lead = step.reads & step.writes or step.opcode.may_store
        return step.writes | joined * bool(must_lead)

    def row(title: str, first: Role, second: Role, arming: Arming | None) -> Latch:
        return Latch(
            f"{name} clause {title}",
            lambda target: target.xnack != "off" and on(target),
            first,
            second,
            "after a page fault this is replayed together with {first}, and one of them overwrites a source",
            S_NOP,
            ends=breaks.of,
            arming=arming,
            is_replay=True,
        )

    has_result = runs(kind, ALL | joined, when=lambda step: step.writes)
    return [
        row("overwrites a source", has_result, Role(kind, spoils), sources),
        row("goes on without a source", writes(kind), runs(kind, ALL), sources),
        row("reads a result", writes(kind), reads(kind), None),
    ]


# fmt: off
ROWS: tuple[Window | Latch, ...] = (
    Window("VALU result to scalar load", _GFX6, writes(k.VALU, SCALARS), reads(k.SMEM), STALE, 4),
    Window("SALU result to scalar buffer load", _GFX6, writes(k.SALU), reads(k.BUFFER_SMEM), STALE, 4),
    Window("VALU result to VMEM", _GFX8_TO_9, writes(k.VALU, SCALARS), reads(k.VMEM), STALE, 5),
    Window("vcc to V_DIV_FMAS", _GFX6_TO_9, writes(k.VALU, VCC), reads(k.DIV_FMAS), STALE, 4),
    Window("VALU result to lane select", _GFX6_TO_9,
           writes(k.VALU, SCALARS), operands(k.LANE_SELECT, "src1"), STALE, 4),
    Window("VGPR to DPP", _GFX8_TO_9, writes(k.ANY | k.ASM_END, VGPRS), reads(k.DPP), STALE, 2),
    Window("exec to DPP", _GFX8_TO_9, writes(k.VALU, EXEC), runs(k.DPP, EXEC), OLD_LANES, 5),
    Window("wide store", generations(7, 9),
           Role(k.BUFFER | k.FLAT, _wide_data), writes(k.VALU | k.ASM_START),
           OVERWRITES, 2, _after_wide_store),

    Window("S_SETREG to S_GETREG", _GFX6_TO_9,
           Role(k.SETREG, _hardware_register), Role(k.GETREG, _hardware_register), _OLD_SETTING, 2),
    Window("S_SETREG to S_SETREG", _GFX6_TO_9,
           Role(k.SETREG, _hardware_register), Role(k.SETREG, _hardware_register), _OLD_SETTING,
           2, lambda pair: 2 if _GFX8_TO_9(pair.first.target) else 1),
    Window("S_SETREG to S_RFE", _GFX8_TO_9,
           Role(k.SETREG, _hardware_register), runs(k.RETURN_FROM_TRAP, mark(_TRAP_STATUS)), _OLD_SETTING, 1),

    Window("m0 to message or GDS", _GFX8_TO_9,
           writes(k.SALU, M0), runs(k.MESSAGE | k.DS, M0, when=_uses_gds_or_sends), STALE, 1),
    Window("m0 to index", _GFX9, writes(k.SALU, M0), runs(k.INDEXED_BY_M0 | k.LOAD_INTO_LDS, M0), STALE, 1),
    Window("m0 to lds_direct", _GFX9,
           writes(k.SALU, M0), runs(k.VALU, M0, when=lambda step: step.reads & LDS_DIRECT), STALE, 1),

    *_clause_rows("scalar", k.SMEM, generations(8, 12)),
    *_clause_rows("VMEM", k.VMEM, _GFX8_TO_9),
    Latch("half of vcc to branch", _GFX6_TO_9,
          runs(k.ANY, VCC, when=lambda step: step.writes & VCC not in (0, VCC)), runs(k.VCC_BRANCH, VCC),
          "this may test an old value of {register}, since {first} wrote only half of it",
          Remedy("$vcc = S_MOV_B64 $vcc"), ends=lambda step: step.writes & VCC == VCC),

    Window("VALU's scalar result to VALU", _GFX942_AND_950,
           writes(k.VALU, SCALARS), Role(k.VALU, lambda step: step.sources | step.reads & VCC), STALE, 2),
    Window("exec to lane access", _GFX942_AND_950,
           writes(k.VALU, EXEC), runs(k.LANE_READ | k.LANE_SELECT, EXEC), OLD_LANES, 4),
    Window("VGPR to lane read", _GFX942_AND_950,
           writes(k.VALU, VECTORS), operands(k.LANE_READ, "src0"), STALE, 1),
    Window("transcendental result to VALU", _GFX942_AND_950,
           writes(k.TRANS), reads(k.VALU, unless=k.TRANS), STALE, 1),
    Window("partial result to VALU", _GFX942_AND_950,
           Role(k.VALU, _partial_result), Role(k.VALU | k.ASM_START, _touched), _PARTIAL, 1),
    Window("assembly's result to VALU", _GFX942_AND_950,
           writes(k.ASM_END), Role(k.VALU | k.ASM_START, _touched), _ASM_PARTIAL, 1),
    Window("VGPR to lane swap", _GFX950, writes(k.VALU, VGPRS), reads(k.PERMLANE), STALE, 2),
    Window("V_CMPX to lane swap", _GFX950, writes(k.CMPX, EXEC), runs(k.PERMLANE, EXEC), OLD_LANES, 4),
)
# fmt: on
