"""`opt` knows what some functions compute that are not in the file, and may do without a call to one."""

from amdgpu_ls.simulator.call_sites import calls_in
from amdgpu_ls.simulator.outside import is_pure
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.sides import Sides

_MANGLED = "_Z"
"""As OpenCL's built-in functions are."""


def folded_call(sides: Sides) -> str:
    """Such a callee that only the first side calls, or "". Its made-up results are no evidence."""
    if not sides.before.is_ir or not sides.after.is_ir:
        return ""
    for name in sorted(_outside_callees(sides.before) - _outside_callees(sides.after)):
        signature = sides.before.image.signature(name)
        if name.startswith(_MANGLED) or (signature and is_pure(signature.attributes)):
            return name
    return ""


def _outside_callees(program: Program) -> set[str]:
    names = {at.callee_name for calls in calls_in(program, program.name) for at in calls}
    return {name for name in names if name and not program.image.program(name)}
