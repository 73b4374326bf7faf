"""What llc and opt take on their command lines, in any LLVM from 16 to 24."""

from collections.abc import Sequence
from functools import cache

from amdgpu_ls.isa.table import Table

_PASSES = Table("passes")
_TUNING_FLAGS = Table("tuning-flags")


def may_be_pass(name: str) -> bool:
    """Also for a few words of LLVM 24 that look like one."""
    return _PASSES.get(name) is not None


@cache
def pass_names() -> frozenset[str]:
    """Under either pass manager, with the analyses."""
    return frozenset(name for name, is_certain in _PASSES.items() if is_certain)


def tuning_values(flag: str) -> Sequence[str]:
    """For a flag that only tunes passes or turns them off: `switch`, `number`, or `=WORD` for each choice."""
    return _TUNING_FLAGS.get(flag) or ()
