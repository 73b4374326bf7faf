"""The classes of instruction that the tables speak of. Each is a bit, so `VMEM | DS` means either."""

import re
from collections.abc import Callable
from functools import cache

from amdgpu_ls.isa.opcodes import Opcode

Kinds = int

_TESTS: list[Callable[[Opcode], object]] = []


def _kind(test: Callable[[Opcode], object]) -> Kinds:
    _TESTS.append(test)
    return 1 << len(_TESTS) - 1


def _named(pattern: str) -> Kinds:
    return _kind(lambda opcode: re.match(pattern, opcode.name))


@cache
def kinds_of(opcode: Opcode) -> Kinds:
    return sum(1 << index for index, test in enumerate(_TESTS) if test(opcode))


ANY = _kind(lambda _: True)

SALU = _kind(lambda o: o.is_salu)
SOPP = _kind(lambda o: o.is_sopp)
BRANCH = _kind(lambda o: o.is_branch)
CALL = _kind(lambda o: o.is_call)
HANDS_OVER = _kind(
    lambda o: (o.is_call or o.is_return or o.is_indirect_branch) and not o.name.startswith("S_ENDPGM")
)
VCC_BRANCH = _named("S_CBRANCH_VCC")
COUNTER_WAIT = _named("S_WAIT(?!CNT_DEPCTR|_EVENT)")
NO_SCALAR_WORK = _named("S_SETVSKIP|S_VERSION|S_WAITCNT")
SETREG = _named("S_SETREG")
GETREG = _named("S_GETREG")
RETURN_FROM_TRAP = _named("S_RFE_B64")
DENORM_MODE = _named("S_DENORM_MODE")
MESSAGE = _named("S_SENDMSG(?!_RTN)|S_TTRACEDATA(?!_IMM)")
INDEXED_BY_M0 = _kind(lambda o: o.is_vintrp or re.match(r"S_MOVREL[SD]_|DS_\w+_ADDTID", o.name))

VALU = _kind(lambda o: o.is_valu)
"""As in LLVM, loads into LDS are among them."""
V_NOP = _named("V_NOP")
TRANS = _kind(lambda o: o.is_trans)
DPP = _kind(lambda o: o.is_dpp)
SDWA = _kind(lambda o: o.is_sdwa)
DOT = _kind(lambda o: o.is_dot)
CMPX = _named("V_CMPS?X_")
DIV_FMAS = _named("V_DIV_FMAS")
FMA_F64 = _named("V_FMAC?_F64")
MASK_READER = _named("V_CNDMASK|V_ADDC_|V_SUBB(REV)?_|V_DIV_FMAS")
LANE_SELECT = _named("V_(READ|WRITE)LANE")
LANE_READ = _named("V_READ(FIRST)?LANE")
PERMLANE = _named("V_PERMLANE")
WRITES_CHOSEN_BYTE = _named("V_CVT_(SCALEF32_)?(SR_[FB][PF]8|PK_FP4)_")
ROUNDS_TO_FP4 = _named("V_CVT_SCALEF32_SR_PK_FP4_")

MFMA = _named("V_S?MFMAC?_(?!LD_SCALE)")
DGEMM = _kind(lambda o: o.is_dgemm)
ACC_READ = _named("V_ACCVGPR_READ")
ACC_WRITE = _named("V_ACCVGPR_WRITE")
WMMA = _kind(lambda o: o.is_wmma or o.is_swmmac)
XDL_WMMA = _kind(lambda o: o.is_xdl_wmma)

SMEM = _kind(lambda o: o.is_smrd)
BUFFER_SMEM = _kind(lambda o: o.is_buffer_smrd)
VMEM = _kind(lambda o: o.is_vmem)
BUFFER = _kind(lambda o: o.is_mubuf or o.is_mtbuf)
IMAGE = _kind(lambda o: o.is_mimg)
FLAT = _kind(lambda o: o.is_flat)
FP_ATOMIC = _kind(lambda o: o.is_vmem and o.is_fp_atomic)
LOAD_INTO_LDS = _kind(lambda o: o.is_vmem and o.is_valu)
DS = _kind(lambda o: o.is_ds)
DS_NOP = _named("DS_NOP")
ASYNC_ARRIVE = _named("DS_ATOMIC_ASYNC_BARRIER_ARRIVE")
ALWAYS_GDS = _named(r"DS_(GWS|ORDERED_COUNT|\w+_GS_REG)")
LDS_PARAM = _kind(lambda o: o.is_ldsdir)
EXPORT = _kind(lambda o: o.is_exp)

# No opcode has these.
ASM_START = _kind(lambda _: False)
"""Where inline assembly begins. It holds the operands whose use the text does not show."""
ASM_END = _kind(lambda _: False)
UNREADABLE = _kind(lambda _: False)
"""It may be any number of instructions, so it ends every hazard."""
