"""What VALU and SALU instructions share: how their operands are read, and where their results go.

An operation is registered once, for all its encodings, by the types that it takes and gives:

    operation("V_MUL_LO_U32|S_MUL_I32", "u32 <- u32 u32")(np.multiply)
"""

from amdgpu_ls.simulator.machine.alu.operations import Issue, operation, stem_of
from amdgpu_ls.simulator.machine.alu.plan import has_dpp, run_operation

__all__ = ["Issue", "has_dpp", "operation", "run_operation", "stem_of"]
