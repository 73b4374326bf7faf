"""The classes of instruction that the tables speak of. Each is a bit, so `VMEM | DS` means either."""

from collections.abc import Callable
from functools import cache

from amdgpu_ls.isa import families
from amdgpu_ls.isa.opcodes import Opcode
from amdgpu_ls.isa.waits import is_wait
from amdgpu_ls.machine import emitted
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.waits import wait_of
from amdgpu_ls.memo import analysis

Kinds = int

_TESTS: list[Callable[[Opcode], object]] = []


@analysis
def kinds_of(instruction: DecodedInstr) -> Kinds:
    opcode, explicit = instruction.opcode, instruction.explicit
    if not instruction.is_known or (len(explicit) < len(opcode.operands) and not opcode.is_variadic):
        return UNREADABLE
    kinds = _kinds_of(opcode)
    if kinds & _WAIT and explicit and wait_of(instruction, instruction.target) is None:
        return UNREADABLE
    return kinds


@cache
def _kinds_of(opcode: Opcode) -> Kinds:
    return sum(1 << index for index, test in enumerate(_TESTS) if test(opcode))


def _kind(test: Callable[[Opcode], object]) -> Kinds:
    _TESTS.append(test)
    return 1 << len(_TESTS) - 1


def _family(family: families.Family) -> Kinds:
    return _kind(lambda opcode: opcode.name in family)


UNREADABLE = _kind(lambda _: False)
"""It may be any number of instructions, so it ends every hazard."""
ASM_START = _kind(lambda o: o is emitted.ASM_START)
ASM_END = _kind(lambda o: o is emitted.ASM_END)
ANY = _kind(lambda o: o not in (emitted.ASM_START, emitted.ASM_END))

SALU = _kind(lambda o: o.is_salu)
SOPP = _kind(lambda o: o.is_sopp)
BRANCH = _kind(lambda o: o.is_branch)
CALL = _kind(lambda o: o.is_call)
HANDS_OVER = _kind(
    lambda o: (o.is_call or o.is_return or o.is_indirect_branch) and o.name not in families.END_PROGRAM
)
VCC_BRANCH = _family(families.VCC_BRANCH)
NOP = _family(families.NOP)
_WAIT = _kind(lambda o: is_wait(o.name))
COUNTER_WAIT = _family(families.COUNTER_WAIT)
NO_SCALAR_WORK = _family(families.NO_SCALAR_WORK)
SETREG = _family(families.SETREG)
GETREG = _family(families.GETREG)
RETURN_FROM_TRAP = _family(families.RETURN_FROM_TRAP)
DENORM_MODE = _family(families.DENORM_MODE)
MESSAGE = _family(families.Family(families.SEND_MESSAGE, families.TRACE_FROM_M0))
INDEXED_BY_M0 = _kind(lambda o: o.is_vintrp or o.name in families.INDEXED_BY_M0)

VALU = _kind(lambda o: o.is_valu)
"""As in LLVM, loads into LDS are among them."""
VALU_NOP = _family(families.VALU_NOP)
TRANS = _kind(lambda o: o.is_trans)
DPP = _kind(lambda o: o.is_dpp)
SDWA = _kind(lambda o: o.is_sdwa)
PACKED = _kind(lambda o: o.is_vop3p and o.name.startswith("V_PK_"))
DOT = _kind(lambda o: o.is_dot)
CMPX = _family(families.COMPARE_INTO_EXEC)
DIV_FMAS = _family(families.DIV_FMAS)
FMA_F64 = _family(families.FMA_F64)
MASK_READER = _family(families.READS_LANE_MASK)
LANE_SELECT = _family(families.Family(families.READ_LANE, families.WRITE_LANE))
LANE_READ = _family(families.READS_ONE_LANE)
PERMLANE = _family(families.PERMLANE)
WRITES_CHOSEN_BYTE = _family(families.WRITES_CHOSEN_BYTE)
ROUNDS_TO_FP4 = _family(families.ROUNDS_TO_FP4)

MFMA = _family(families.MFMA)
DGEMM = _kind(lambda o: o.is_dgemm)
ACC_READ = _family(families.ACC_READ)
ACC_WRITE = _family(families.ACC_WRITE)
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
LDS_NOP = _family(families.LDS_NOP)
ASYNC_ARRIVE = _family(families.ASYNC_ARRIVE)
ALWAYS_GDS = _family(families.ALWAYS_GDS)
LDS_PARAM = _kind(lambda o: o.is_ldsdir)
EXPORT = _kind(lambda o: o.is_exp)
