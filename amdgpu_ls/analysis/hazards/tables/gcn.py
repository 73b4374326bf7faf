"""GFX6 to GFX9 and CDNA, where software counts the wait states. Matrix instructions are in `matrix.py`."""

from amdgpu_ls.analysis.hazards import kinds as k
from amdgpu_ls.analysis.hazards.kinds import kinds_of
from amdgpu_ls.analysis.hazards.roles import (
    ALL,
    EXEC,
    LDS_DIRECT,
    M0,
    SCALARS,
    VCC,
    VECTORS,
    VGPRS,
    Bits,
    Role,
    mark,
    operand,
    reads,
    runs,
    sources,
    touches,
    writes,
)
from amdgpu_ls.analysis.hazards.rules import (
    OLD_LANES,
    OVERWRITES,
    STALE,
    WAIT_STATES,
    Pair,
    PersistentHazard,
    Precondition,
    Processors,
    Remedy,
    WaitStateHazard,
    generations,
    having,
)
from amdgpu_ls.machine.decoded import DecodedInstr

_GFX6, _GFX6_TO_9, _GFX8_TO_9, _GFX9 = (generations(*span) for span in ((6, 6), (6, 9), (8, 9), (9, 9)))
_GFX942_AND_950, _GFX950 = having("gfx940-insts"), having("gfx950-insts")

_TRAP_STATUS = 3
_SELECTS_SOURCE_HALF, _SELECTS_RESULT_HALF = 4, 8  # among the modifiers of a source
_WHOLE_REGISTER = 6  # SDWA's dst_sel

_OLD_SETTING = "this may use the hardware register before {first} has set it"
_PARTIAL = "this may use {register} before {first} has merged its partial result into it"
_ASM_PARTIAL = "this uses {register} directly after {first}, which LLVM assumes may have written part of it"


def _hardware_register(instr: DecodedInstr) -> Bits:
    return 0 if (number := instr.immediate("simm16")) is None else mark(number)


def _uses_gds_or_sends(instr: DecodedInstr) -> bool:
    return bool(kinds_of(instr) & (k.MESSAGE | k.ALWAYS_GDS) or instr.immediate("gds"))


def _wide_data(instr: DecodedInstr) -> Bits:
    data = instr.registers("vdata").bits if instr.opcode.may_store else 0
    return data if data.bit_count() * 16 > 64 else 0


def _after_wide_store(pair: Pair) -> int:
    """A register offset saves one wait state. llc 22 takes it to save both; later versions do not."""
    states = 2 if _GFX942_AND_950(pair.first.target) else 1
    offset = pair.first.operand("soffset")
    return states - bool(offset and offset.registers)


def _dpp_sources(instr: DecodedInstr) -> Bits:
    return instr.registers("src0").bits | instr.registers("src1").bits


def _mask(instr: DecodedInstr) -> Bits:
    """A carry-in, or what a select goes by."""
    return instr.registers("src2").bits if instr.operand("src2") else instr.reads.bits & VCC


def _constants(instr: DecodedInstr) -> Bits:
    if kinds_of(instr) & (k.MASK_READER | k.DIV_FMAS) == k.MASK_READER:
        return instr.registers("src0").bits | instr.registers("src1").bits
    return sources(instr) | instr.reads.bits & VCC


def _partial_result(instr: DecodedInstr) -> Bits:
    kinds = kinds_of(instr)
    if kinds & k.SDWA:
        is_partial = instr.immediate("dst_sel") not in (None, _WHOLE_REGISTER)
    elif instr.immediate("op_sel") is None:
        is_partial = False
    else:
        is_partial = bool(
            (instr.immediate("src0_modifiers") or 0) & _SELECTS_RESULT_HALF
            or (
                kinds & k.WRITES_CHOSEN_BYTE
                and (instr.immediate("src2_modifiers") or 0) & _SELECTS_SOURCE_HALF
            )
        )
    return instr.registers("vdst").bits if is_partial or kinds & k.ROUNDS_TO_FP4 else 0


def _clause_rules(name: str, kind: k.Kinds, on: Processors) -> list[PersistentHazard]:
    """After a page fault a run of loads starts again, and must find its sources as they were.

    One instruction alone may overwrite its own source, and so may the first load after a run of stores.
    """
    joined = mark(0)
    breaks = runs(k.ANY | k.ASM_START, ALL | joined, unless=kind)
    read = Precondition(Role(kind, lambda instr: instr.reads.bits | joined), breaks, includes_itself=True)

    def spoils(instr: DecodedInstr) -> Bits:
        must_lead = instr.reads.bits & instr.writes.bits or instr.opcode.may_store
        return instr.writes.bits | joined * bool(must_lead)

    def rule(title: str, first: Role, second: Role, precondition: Precondition | None) -> PersistentHazard:
        return PersistentHazard(
            f"{name} clause {title}",
            lambda target: target.xnack != "off" and on(target),
            first,
            second,
            "after a page fault this is replayed together with {first}, and one of them overwrites a source",
            WAIT_STATES,
            ends=breaks.of,
            precondition=precondition,
            is_replay=True,
        )

    has_result = runs(kind, ALL | joined, when=lambda instr: instr.writes.bits)
    return [
        rule("overwrites a source", has_result, Role(kind, spoils), read),
        rule("goes on without a source", writes(kind), runs(kind, ALL), read),
        rule("reads a result", writes(kind), reads(kind), None),
    ]


# fmt: off
RULES: tuple[WaitStateHazard | PersistentHazard, ...] = (
    WaitStateHazard("VALU result to scalar load", _GFX6, writes(k.VALU, SCALARS), reads(k.SMEM), STALE, 4),
    WaitStateHazard("SALU result to scalar buffer load", _GFX6,
        writes(k.SALU), reads(k.BUFFER_SMEM), STALE, 4),
    WaitStateHazard("VALU result to VMEM", _GFX8_TO_9,
        writes(k.VALU, SCALARS), reads(k.VMEM, ALL & ~EXEC), STALE, 5),
    WaitStateHazard("exec to VMEM", _GFX8_TO_9, writes(k.VALU, EXEC), reads(k.VMEM), STALE, 5,
        caution="lists it for an SGPR that the access names, and AMD's own kernels do not pad exec"),
    WaitStateHazard("vcc to V_DIV_FMAS", _GFX6_TO_9, writes(k.VALU, VCC), reads(k.DIV_FMAS), STALE, 4),
    WaitStateHazard("VALU result to lane select", _GFX6_TO_9,
        writes(k.VALU, SCALARS), operand(k.LANE_SELECT, "src1"), STALE, 4),
    WaitStateHazard("VGPR to DPP", _GFX8_TO_9, writes(k.VALU, VGPRS), Role(k.DPP, _dpp_sources), STALE, 2),
    WaitStateHazard("other VGPR to DPP", _GFX8_TO_9, writes(k.ANY | k.ASM_END, VGPRS), reads(k.DPP), STALE, 2,
        caution="lists it for a VALU's result as a source, and not for a load's or the one that is kept"),
    WaitStateHazard("exec to DPP", _GFX8_TO_9, writes(k.VALU, EXEC), runs(k.DPP, EXEC), OLD_LANES, 5),
    WaitStateHazard("wide store", generations(7, 9),
        Role(k.BUFFER | k.FLAT, _wide_data), writes(k.VALU | k.ASM_START), OVERWRITES, 2, _after_wide_store),

    WaitStateHazard("S_SETREG to S_GETREG", _GFX6_TO_9,
        Role(k.SETREG, _hardware_register), Role(k.GETREG, _hardware_register), _OLD_SETTING, 2),
    WaitStateHazard("S_SETREG to S_SETREG", _GFX6_TO_9,
        Role(k.SETREG, _hardware_register), Role(k.SETREG, _hardware_register), _OLD_SETTING, 2,
        lambda pair: 2 if _GFX8_TO_9(pair.first.target) else 1),
    WaitStateHazard("S_SETREG to S_RFE", _GFX8_TO_9,
        Role(k.SETREG, _hardware_register), runs(k.RETURN_FROM_TRAP, mark(_TRAP_STATUS)), _OLD_SETTING, 1),

    WaitStateHazard("m0 to message or GDS", _GFX8_TO_9,
        writes(k.SALU, M0), runs(k.MESSAGE | k.DS, M0, when=_uses_gds_or_sends), STALE, 1),
    WaitStateHazard("m0 to index", _GFX9,
        writes(k.SALU, M0), runs(k.INDEXED_BY_M0 | k.LOAD_INTO_LDS, M0, unless=k.BUFFER), STALE, 1),
    WaitStateHazard("m0 to buffer load into LDS", _GFX9,
        writes(k.SALU, M0), runs(k.LOAD_INTO_LDS, M0, unless=k.FLAT), STALE, 1,
        caution="lists it for global and scratch loads into LDS, and not for buffer loads"),
    WaitStateHazard("m0 to lds_direct", _GFX9,
        writes(k.SALU, M0), runs(k.VALU, M0, when=lambda instr: instr.reads.bits & LDS_DIRECT), STALE, 1),

    *_clause_rules("scalar", k.SMEM, generations(8, 12)),
    *_clause_rules("VMEM", k.VMEM, _GFX8_TO_9),
    PersistentHazard("half of vcc to branch", _GFX6_TO_9,
        runs(k.ANY, VCC, when=lambda instr: instr.writes.bits & VCC not in (0, VCC)), runs(k.VCC_BRANCH, VCC),
        "this may test an old value of {register}, since {first} wrote only half of it",
        Remedy(("S_MOV_B64", "$vcc", "$vcc")), ends=lambda instr: instr.writes.bits & VCC == VCC),

    WaitStateHazard("VALU's scalar result to VALU", _GFX942_AND_950,
        writes(k.VALU, SCALARS), Role(k.VALU, _constants), STALE, 2),
    WaitStateHazard("VALU's scalar result to mask", _GFX942_AND_950,
        writes(k.VALU, SCALARS), Role(k.MASK_READER, _mask, unless=k.DIV_FMAS), STALE, 2,
        caution="asks for none before a carry-in, and AMD's own kernels select by a fresh mask too"),
    WaitStateHazard("exec to lane access", _GFX942_AND_950,
        writes(k.VALU, EXEC), runs(k.LANE_READ | k.LANE_SELECT, EXEC), OLD_LANES, 4),
    WaitStateHazard("VGPR to lane read", _GFX942_AND_950,
        writes(k.VALU, VECTORS), operand(k.LANE_READ, "src0"), STALE, 1),
    WaitStateHazard("transcendental result to VALU", _GFX942_AND_950,
        writes(k.TRANS), reads(k.VALU, unless=k.TRANS), STALE, 1),
    WaitStateHazard("partial result to VALU", _GFX942_AND_950,
        Role(k.VALU, _partial_result, unless=k.PACKED), touches(k.VALU | k.ASM_START), _PARTIAL, 1),
    WaitStateHazard("packed result to VALU", _GFX942_AND_950,
        Role(k.PACKED, _partial_result), touches(k.VALU | k.ASM_START), _PARTIAL, 1,
        caution="lists it for a result that is moved within its register, which a packed one is not"),
    WaitStateHazard("assembly's result to VALU", _GFX942_AND_950,
        writes(k.ASM_END), touches(k.VALU | k.ASM_START), _ASM_PARTIAL, 1),
    WaitStateHazard("VGPR to lane swap", _GFX950, writes(k.VALU, VGPRS), reads(k.PERMLANE), STALE, 2),
    WaitStateHazard("V_CMPX to lane swap", _GFX950,
        writes(k.CMPX, EXEC), runs(k.PERMLANE, EXEC), OLD_LANES, 4),
)
# fmt: on
