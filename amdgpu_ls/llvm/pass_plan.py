"""The passes that an llc schedules, asked of that llc itself."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from amdgpu_ls.llvm.invoke import codegen_flags, run_text, target_flags
from amdgpu_ls.llvm.process import Limits
from amdgpu_ls.llvm.toolchain import Llvm
from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.syntax.section import Language

_ARGUMENTS = re.compile(r"^Pass Arguments: (.*)", re.MULTILINE)
_IR_PRINTERS = ("print-function", "print-module")
_MACHINE_PRINTER = "machineinstr-printer"
PIECEWISE_TITLES = {
    "licm": "Loop Invariant Code Motion",
    "loop-reduce": "Loop Strength Reduction",
    "structurizecfg": "Structurize control flow",
}
"""Passes over loops and regions. LLVM prints only the piece at hand after these."""


@dataclass(frozen=True)
class PassPlan:
    """In order, with repeats and without analyses."""

    ir: tuple[str, ...]
    machine: tuple[str, ...]

    @property
    def passes(self) -> tuple[str, ...]:
        return self.ir + self.machine

    def skipped_by(self, start_flag: str) -> tuple[str, ...]:
        """The passes that `-start-before=NAME,N` or `-start-after=NAME,N` leaves out."""
        flag, _, value = start_flag.partition("=")
        name, _, instance = value.partition(",")
        places = [index for index, each in enumerate(self.passes) if each == name]
        number = int(instance) if instance.isdecimal() else 0
        return self.passes[: places[number] + (flag == "-start-after")] if number < len(places) else ()


@lru_cache(maxsize=32)
def pass_plan(llvm: Llvm, configuration: Configuration) -> PassPlan:
    """Compiles an empty module. The plan is empty if that fails."""
    flags = [*target_flags("llc", Language.IR, configuration), *codegen_flags(configuration)]
    flags += ["-debug-pass=Arguments", "-print-after-all"]
    outcome = run_text(llvm, "llc", "", flags, configuration, cancellation=None, limits=Limits(10))
    found = _ARGUMENTS.search(outcome.stderr)
    names = [word[1:] for word in found[1].split()] if found else []
    pairs = list(pairwise(names))
    return PassPlan(
        tuple(name for name, then in pairs if then in _IR_PRINTERS or name in PIECEWISE_TITLES),
        tuple(name for name, then in pairs if then == _MACHINE_PRINTER),
    )
