"""What a kernel's descriptor and metadata state: how the hardware starts its waves, and its arguments."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from amdgpu_ls.isa.float_mode import FloatMode
from amdgpu_ls.machine.registers import RegisterSet


class KernelArgument(NamedTuple):
    offset: int
    size: int
    kind: str
    """Such as `by_value`, `global_buffer` and `hidden_block_count_x`."""
    name: str
    address_space: str
    is_noalias: bool = False


@dataclass(frozen=True, slots=True)
class Kernel:
    """A value that depends on a symbol from another file is None."""

    float_mode: FloatMode
    user_sgprs: Mapping[str, RegisterSet]
    """By the descriptor's names: `kernarg_segment_ptr`, `dispatch_ptr`, `kernarg_preload`..."""
    system_sgprs: Mapping[str, RegisterSet]
    """`workgroup_id_x` and so on. Where the ids come in ttmp9 and the halves of ttmp7, those are given."""
    kernarg_preload_offset: int
    """In bytes, of the first argument that is preloaded."""
    workitem_id_dimensions: int
    lds_bytes: int | None
    scratch_bytes: int | None
    """For each lane."""
    has_dynamic_stack: bool | None
    descriptor: Mapping[str, int | None]
    """Every value that is written, without `.amdhsa_`: `next_free_vgpr`, `accum_offset`..."""
    arguments: tuple[KernelArgument, ...] | None
    """None if the file has no metadata for it."""
    max_workgroup_size: int | None
    required_workgroup_size: tuple[int, ...] | None
