"""The passes that an llc schedules, asked of that llc itself."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from amdgpu_ls.llvm.invoke import codegen_flags, run_text, target_flags
from amdgpu_ls.llvm.programs.process import Limits
from amdgpu_ls.llvm.programs.toolchain import Llvm
from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.syntax.dump.banners import read_banner

_ARGUMENTS = re.compile(r"^Pass Arguments: (.*)", re.MULTILINE)
_SMALLEST_MODULE = "define amdgpu_kernel void @f() { ret void }"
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
    titles: dict[str, str]

    @property
    def passes(self) -> tuple[str, ...]:
        return self.ir + self.machine

    def skipped_by(self, flags: Iterable[str]) -> tuple[str, ...]:
        """The passes that `-start-before=NAME,N` or `-start-after=NAME,N` leaves out."""
        flag, _, value = next((each for each in flags if each.startswith("-start-")), "").partition("=")
        name, _, instance = value.partition(",")
        places = [index for index, each in enumerate(self.passes) if each == name]
        number = int(instance) if instance.isdecimal() else 0
        return self.passes[: places[number] + (flag == "-start-after")] if number < len(places) else ()


@lru_cache(maxsize=32)
def pass_plan(llvm: Llvm, configuration: Configuration) -> PassPlan:
    """Compiles an empty function. The plan is empty if that fails."""
    flags = [*target_flags(configuration), *codegen_flags(configuration)]
    flags += ["-debug-pass=Arguments", "-print-after-all"]
    outcome = run_text(
        llvm, "llc", _SMALLEST_MODULE, flags, configuration, cancellation=None, limits=Limits(10)
    )
    found = _ARGUMENTS.search(outcome.stderr)
    names = [word[1:] for word in found[1].split()] if found else []
    titles, machine = dict(PIECEWISE_TITLES), set()
    for line in outcome.stderr.split("\n"):
        if (banner := read_banner(line)) and banner.argument:
            titles[banner.argument] = banner.title
            if line.startswith("#"):
                machine.add(banner.argument)
    return PassPlan(
        tuple(name for name in names if name in titles and name not in machine),
        tuple(name for name in names if name in machine),
        titles,
    )
