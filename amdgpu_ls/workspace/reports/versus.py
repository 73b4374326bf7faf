"""How each function's figures change from one LLVM to another."""

from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

from amdgpu_ls.workspace.reports.report import Failure, Report

FIGURES: dict[str, Callable[[Report], int | None]] = {
    **{name: attrgetter(f"usage.{name}") for name in ("vgprs", "agprs", "sgprs", "scratch_bytes")},
    "lds_bytes": attrgetter("lds_bytes"),
    "occupancy": lambda report: report.occupancy.waves if report.occupancy else None,
    **{name: attrgetter(f"usage.{name}") for name in ("vgpr_spills", "sgpr_spills", "code_bytes")},
    **{name: attrgetter(name) for name in ("spill_stores", "instructions")},
}
"""By their names in JSON."""


def figures(report: Report) -> dict[str, int | None]:
    return {name: figure(report) for name, figure in FIGURES.items()}


class Change(NamedTuple):
    file: str
    before: Report | Failure
    after: Report | Failure

    @property
    def differences(self) -> dict[str, int]:
        if isinstance(self.before, Failure) or isinstance(self.after, Failure):
            return {}
        old, new = figures(self.before), figures(self.after)
        pairs = ((name, old[name], new[name]) for name in old)
        return {
            name: second - first
            for name, first, second in pairs
            if first is not None and second is not None and first != second
        }

    @property
    def harm(self) -> tuple[int, ...]:
        """Greater is worse: by what no longer compiles, then occupancy, spills, registers and size."""
        differences = self.differences

        def of(*names: str) -> int:
            return sum(differences.get(name, 0) for name in names)

        breaks = isinstance(self.after, Failure) - isinstance(self.before, Failure)
        spills = of("vgpr_spills", "sgpr_spills") or of("spill_stores")
        return (
            breaks,
            -of("occupancy"),
            spills,
            of("scratch_bytes"),
            of("vgprs", "agprs"),
            of("sgprs"),
            of("code_bytes"),
            of("instructions"),
        )
