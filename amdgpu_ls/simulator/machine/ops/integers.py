"""Integer arithmetic."""

import numpy as np

from amdgpu_ls.isa.semantics.spread import upward
from amdgpu_ls.simulator.machine.alu import operation

operation("V_MUL_LO_[UI]32|S_MUL_I32", "u32 <- u32 u32", spread=upward)(np.multiply)
