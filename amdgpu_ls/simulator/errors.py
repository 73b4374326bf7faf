"""How a simulation gives up."""

from amdgpu_ls.blocks import Instruction

FAILED = "the simulator failed, which is a bug to report unless `check` finds the code invalid"


class UnsupportedError(Exception):
    """The simulator cannot say what something does. The verdict is then `unknown`, and never `same`."""

    def __init__(self, reason: str) -> None:
        self.reason = reason
        """Such as "`V_FOO` has no semantics"."""
        self.at: Instruction | None = None
        """Set by the loop that ran the instruction."""


class InputsError(Exception):
    """The inputs that a user gives do not fit the function. The message says how."""
