"""Opcodes that do one thing, where LLVM's tables have no flag for it. Ask `name in KILL`."""

import re
from collections.abc import Iterable
from functools import cached_property
from string import ascii_uppercase, digits

_LITERALS = ascii_uppercase + digits + "_"


class Family:
    def __init__(self, *members: "str | Family") -> None:
        """Each member is a pattern for whole names, or a smaller family."""
        self._pattern: str = "|".join(each if isinstance(each, str) else each._pattern for each in members)
        self._known: dict[str, bool] = {}

    def __contains__(self, name: str) -> bool:
        if (found := self._known.get(name)) is None:
            found = self._known[name] = name.endswith(self._endings) and bool(self._regex.fullmatch(name))
        return found

    @cached_property
    def _endings(self) -> tuple[str, ...]:
        """A member ends in one of these. There are a thousand families, and this saves compiling most."""
        return tuple(each[len(each.rstrip(_LITERALS)) :] for each in self._pattern.split("|"))

    @cached_property
    def _regex(self) -> re.Pattern[str]:
        return re.compile(self._pattern)

    def is_among(self, names: Iterable[str]) -> bool:
        return any(map(self.__contains__, names))


INLINE_ASM = Family("INLINEASM(_BR)?")

# Copies and spills
COPY = Family("COPY")
PHI = Family("(G_)?PHI")
SCALAR_MOVE = Family(r"S_MOV_B(32|64)(_term)?")
MOVE = Family(COPY, SCALAR_MOVE)
VECTOR_MOVE = Family(r"V_MOV_B(32|64)_(e32|e64|PSEUDO)|V_ACCVGPR_(READ|WRITE|MOV)_B32(_e64)?|WWM_COPY")
PAIRING = Family("REG_SEQUENCE|INSERT_SUBREG|G_MERGE_VALUES")
UNDEFINED = Family("(G_)?IMPLICIT_DEF")
READ_LANE = Family("V_READLANE_B32|SI_RESTORE_S32_FROM_VGPR")
WRITE_LANE = Family("V_WRITELANE_B32|SI_SPILL_S32_TO_VGPR")
READ_FIRST_LANE = Family("V_READFIRSTLANE_B32")
READS_ONE_LANE = Family(READ_LANE, READ_FIRST_LANE)
SCALAR_SPILL = Family(r"SI_SPILL_S\d+_(SAVE|RESTORE)")
SPILL_PSEUDO = Family(r"SI_SPILL_\w+_(SAVE|RESTORE)")
INDEXED = Family(r"\w*(MOVREL|indirect|INDIRECT_REG)\w*")
"""These reach any register of a tuple that they name implicitly."""
IGNORES_EXEC = Family(READ_LANE, WRITE_LANE, SCALAR_SPILL, r"V_NOP\w*|SI_SPILL_WWM\w+")
"""They stand among vector code, but do the same whichever lanes are on."""

# Scalar arithmetic
CONSTANT = Family("S_MOVK_I32|G_CONSTANT")
MOVE_32 = Family(r"S_MOV_B32|S_MOVK_I32|V_MOV_B32_e(32|64)")
ADD_32 = Family(r"S_ADD_[IU]32|V_ADD(_CO)?_U32_e(32|64)")
MULTIPLY_32 = Family(r"S_MUL_I32|V_MUL_(U32_U24|LO_U32)_e(32|64)")
AND_32 = Family(r"S_AND_B32|V_AND_B32_e(32|64)")
SHIFT_LEFT_32 = Family("S_LSHL_B32")
SHIFT_LEFT_REVERSED_32 = Family(r"V_LSHLREV_B32_e(32|64)")
CARRY_STARTER = Family("S_(ADD|SUB)_U32")
CARRY_READER = Family("S_(ADDC|SUBB)_U32")
CARRY_WRITER = Family(CARRY_STARTER, CARRY_READER)
SCALAR_SELECT = Family("S_CSELECT_B(32|64)")
SCALAR_COMPARE = Family(r"S_(BIT)?CMP\w+")
SETS_SCC_IN_PASSING = Family(r"SI_\w+|ADJCALLSTACK\w+|S_WQM_\w+")
SETS_INDEX_MODE = Family(r"\w*GPR_IDX\w*")
"""These name m0 only to reserve it."""
CLOCK = Family(r"S_MEM(REAL)?TIME|S_SENDMSG_RTN\w+|GET_SHADERCYCLES\w*")
"""Their result is new each time."""
CONDITIONAL_MOVE = Family("S_CMOV_B(32|64)")
BIT_FIELD_MASK = Family("S_BFM_B(32|64)")

# Across lanes
CROSS_LANE = Family(
    r"\w*(PERMLANE|READFIRSTLANE|_DPP|_dpp|DS_SWIZZLE|DS_B?PERMUTE|WAVE_REDUCE|_S?WMMAC?_)\w*"
)
"""They read other lanes, if those are on. `V_READLANE` is not among them, as it ignores exec."""
VECTOR_SELECT = Family(r"V_CNDMASK\w+")
COUNTS_HIGH_LANES = Family(r"V_MBCNT_HI\w+")
"""It counts the lanes from 32 up, so in wave32 it ignores its mask."""

# Generic code
GENERIC_LOGIC = Family("G_(AND|OR|XOR)")
GENERIC_LOAD = Family("G_([SZ]EXT)?LOAD")
GENERIC_ATOMIC = Family(r"G_(AMDGPU_(BUFFER_)?)?ATOMIC\w+")
GENERIC_BUFFER_WRITE = Family(r"G_AMDGPU_T?BUFFER_(STORE|ATOMIC)\w*")
GENERIC_BRANCH = Family("G_BRCOND")
ADDRESS_SPACE_CAST = Family("G_ADDRSPACE_CAST")
GENERIC_INTRINSIC = Family(r"G_INTRINSIC(_CONVERGENT)?(_W_SIDE_EFFECTS)?")

# Control flow
END_CF = Family("SI_END_CF")
VCC_BRANCH = Family(r"S_CBRANCH_VCCN?Z(_pad_s_nop)?")
SCC_BRANCH = Family(r"S_CBRANCH_SCC[01](_pad_s_nop)?")
BRANCH_IF_NO_LANE = Family(r"S_CBRANCH_EXECZ(_pad_s_nop)?")
BRANCH_IF_ANY_LANE = Family(r"S_CBRANCH_EXECNZ(_pad_s_nop)?")
EXEC_BRANCH = Family(BRANCH_IF_NO_LANE, BRANCH_IF_ANY_LANE)
WATERFALL_LOOP = Family("SI_WATERFALL_LOOP")
ELSE = Family("SI_ELSE")
STRUCTURED_BRANCH = Family("SI_IF|SI_LOOP", ELSE, WATERFALL_LOOP)
IF_BREAK = Family("SI_IF_BREAK")
UNIFORM_BRANCH = Family(SCC_BRANCH, VCC_BRANCH, GENERIC_BRANCH)
BRANCH_IF_NO_SCC = Family("S_CBRANCH_SCC0")
RETURN_TO_EPILOG = Family("SI_RETURN_TO_EPILOG")
END_PROGRAM = Family(r"S_ENDPGM\w*")
FAR_JUMP = Family("S_SETPC_B64|S_ADD_PC_I64")
TAIL_JUMP = Family(r"SI_TCRETURN\w*|SI_CS_CHAIN\w*|S_SETPC\w*")

# Lane modes
MODE_MARKER = Family("WQM|SOFT_WQM|STRICT_WQM|STRICT_WWM")
KILL = Family(r"SI_KILL_\w+")
DEMOTE = Family("SI_DEMOTE_I1")
DROPS_LANES = Family(KILL, DEMOTE)
PICKS_LANES = Family(r"SI_IF\w*|SI_KILL_I1\w+|S_AND_SAVEEXEC\w+", DEMOTE)
"""Scalar instructions that give each lane's bit of their operand a meaning."""
SET_INACTIVE = Family("V_SET_INACTIVE_B(32|64)")
QUAD_LOAD = Family("L?DS_(PARAM|DIRECT)_LOAD")
INTERPOLATION = Family(r"V_INTERP_\w+", QUAD_LOAD)
ACTS_WITH_NO_LANE = Family(
    r"(S_SENDMSG|S_TRAP|S_BARRIER|S_SETREG|S_(DENORM|ROUND)_MODE|DS_ORDERED|INLINEASM|V_(READ|WRITE)\w*LANE)\w*"
)
LIVE_MASK_QUERY = Family("SI_PS_LIVE|SI_LIVE_MASK")
INIT_EXEC = Family("SI_INIT_EXEC|SI_INIT_EXEC_FROM_INPUT|SI_INIT_WHOLE_WAVE")
LANE_MODE_PSEUDO = Family(MODE_MARKER, r"SI_KILL_\w+_TERMINATOR", DEMOTE, LIVE_MASK_QUERY, INIT_EXEC)
"""None of these is left once lane modes are lowered."""
WHOLE_WAVE_SETUP = Family("SI_WHOLE_WAVE_FUNC_SETUP")
ENTER_STRICT = Family("ENTER_STRICT_W[QW]M")
EXIT_STRICT = Family("EXIT_STRICT_W[QW]M")
EARLY_TERMINATE = Family("SI_EARLY_TERMINATE_SCC0")

# Waits, and what they wait for
NOP = Family(r"S_NOP\w*")
VALU_NOP = Family(r"V_NOP\w*")
LDS_NOP = Family(r"DS_NOP\w*")
DELAY = Family("S_DELAY_ALU")
CLAUSE = Family("S_CLAUSE")
GET_PC = Family(r"S_GETPC\w*")
DEPENDENCY_WAIT = Family(r"S_WAITCNT_DEPCTR\w*")
COUNTER_WAIT = Family(r"S_WAIT(?!CNT_DEPCTR|_EVENT)\w*")
NO_SCALAR_WORK = Family(r"(S_SETVSKIP|S_VERSION|S_WAITCNT)\w*")
SEND_MESSAGE = Family(r"S_SENDMSG(?!_RTN)\w*")
MESSAGE = Family(r"S_SENDMSG\w*")
TRACE_FROM_M0 = Family(r"S_TTRACEDATA(?!_IMM)\w*")
WHOLE_BARRIER = Family("S_BARRIER")
BARRIER_SIGNAL = Family(WHOLE_BARRIER, r"S_BARRIER_SIGNAL\w*")
BARRIER_SIGNAL_IS_FIRST = Family(r"S_BARRIER_SIGNAL_ISFIRST\w*")
GET_BARRIER_STATE = Family(r"S_GET_BARRIER_STATE\w*")
RETURN_TO_CALLER = Family(r"(S_SETPC_B64_return|SI_RETURN|SI_TCRETURN|SI_WHOLE_WAVE_FUNC_RETURN)\w*")
RETURN_FROM_TRAP = Family(r"S_RFE_B64\w*")
SETREG = Family(r"S_SETREG\w*")
GETREG = Family(r"S_GETREG\w*")
DENORM_MODE = Family(r"S_DENORM_MODE\w*")
DRAINS_XCNT = Family(r"(S_BARRIER|S_TRAP|S_SET_VGPR_MSB)\w*", MESSAGE, SETREG, GETREG, GET_BARRIER_STATE)
WRITE_BACK = Family("BUFFER_WBL2|GLOBAL_WB|GLOBAL_WBINV")
COUNTED_INVALIDATE = Family("GLOBAL_INV")
WORKGROUP_INVALIDATE = Family("BUFFER_GL0_INV")
INVALIDATE_AFTER_LOADS = Family(r"BUFFER_WBINVL1\w*|BUFFER_GL1_INV", WORKGROUP_INVALIDATE)
INVALIDATE = Family(INVALIDATE_AFTER_LOADS, COUNTED_INVALIDATE, r"BUFFER_INV\w*")
WIDE_LOAD_INTO_LDS = Family(r"\w+_LOAD_(LDS_DWORDX[34]|DWORDX[34]_LDS)\w*")
LOAD_INTO_LDS = Family(r"(BUFFER|GLOBAL|SCRATCH|CLUSTER)_LOAD\w*_LDS\w*")
ALWAYS_GDS = Family(r"DS_(GWS|ORDERED_COUNT|\w+_GS_REG)\w*")
ASYNC_ARRIVE = Family(r"DS_ATOMIC_ASYNC_BARRIER_ARRIVE\w*")
INDEXED_BY_M0 = Family(r"(S_MOVREL[SD]_|DS_\w+_ADDTID)\w*")

# Vector arithmetic
COMPARE_INTO_EXEC = Family(r"V_CMPS?X_\w*")
DIV_FMAS = Family(r"V_DIV_FMAS\w*")
INTEGER_SRC1 = Family(r"V_LDEXP_F16\w*|V_CMPX?_CLASS\w*")
"""LLVM's tables give their SDWA forms a float there."""
FMA_F64 = Family(r"V_FMAC?_F64\w*")
DOUBLE_PRECISION = Family(
    r"V_(ADD|MUL)_F64_pseudo\w*|V_(MIN|MAX)(IMUM|_NUM)_F64\w*|V_CVT_[FIU]32_F64\w*",
    r"V_(FMA|LDEXP|CEIL|FLOOR|FRACT|RNDNE|TRUNC|TRIG_PREOP|DIV_[A-Z]+|FREXP_\w+)_F64\w*",
)
"""What LLVM 24 sends to gfx12's DPMACC unit, which does not keep in step with the other VALUs."""
READS_LANE_MASK = Family(r"(V_CNDMASK|V_ADDC_|V_SUBB(REV)?_)\w*", DIV_FMAS)
PERMLANE = Family(r"V_PERMLANE\w*")
WRITES_CHOSEN_BYTE = Family(r"V_CVT_(SCALEF32_)?(SR_[FB][PF]8|PK_FP4)_\w*")
ROUNDS_TO_FP4 = Family(r"V_CVT_SCALEF32_SR_PK_FP4_\w*")
MFMA = Family(r"V_S?MFMAC?_(?!LD_SCALE)\w*")
SCALED_WMMA = Family(r"V_WMMA_SCALE\w*")
"""Each is two instructions to the hardware, of which the first loads the scales."""
ACC_READ = Family(r"V_ACCVGPR_READ\w*")
ACC_WRITE = Family(r"V_ACCVGPR_WRITE\w*")
