"""What an edit did to a machine function, for the analyses that may outlive it."""

from typing import NamedTuple

from amdgpu_ls.machine.function import MachineBlock, MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr


class Patch(NamedTuple):
    """Some instructions have replaced others, above the terminators of one block.

    All other instructions are the same objects as before, and their registers have the same classes and
    types. The edges, the live-ins and the wave size are the same too. The block may have gained or lost a
    line that does not parse.
    """

    function: MachineFunction
    """After the edit."""
    block: MachineBlock
    changed: list[MachineInstr]
    """Those that went and those that came."""
