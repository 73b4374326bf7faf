"""Compares of floats, and their minimum, maximum and median."""

from amdgpu_ls.isa.semantics.bits import Bits
from amdgpu_ls.isa.semantics.floats import ordering
from amdgpu_ls.isa.semantics.floats.formats import FLAG, FORMATS, U32, Format
from amdgpu_ls.isa.semantics.floats.ordering import MAX, MAXIMUM, MIN, MINIMUM, chained
from amdgpu_ls.simulator.floats.modifiers import instruction, issued
from amdgpu_ls.simulator.machine.alu import Issue, operation

_OF_TWO = {"MIN": MIN, "MAX": MAX, "MINIMUM": MINIMUM, "MAXIMUM": MAXIMUM}
_OF_THREE = {
    **{f"{name}3": chained(formula, formula) for name, formula in _OF_TWO.items()},
    "MINMAX": chained(MIN, MAX),
    "MAXMIN": chained(MAX, MIN),
    "MINIMUMMAXIMUM": chained(MINIMUM, MAXIMUM),
    "MAXIMUMMINIMUM": chained(MAXIMUM, MINIMUM),
    "MED3": ordering.MEDIAN,
}


def _register(kind: Format) -> None:
    suffix = kind.name.upper()
    for count, formulas in ((2, _OF_TWO), (3, _OF_THREE)):
        for name, formula in formulas.items():
            instruction(f"(S|V|V_PK)_{name}(_NUM)?_{suffix}(_PSEUDO)?", formula, *[kind] * (1 + count))
    instruction(f"V_CMPX?_CLASS_{suffix}", ordering.CLASS, FLAG, kind, U32)

    @operation(
        f"V_CMPX?_(?!CLASS)[A-Z]+_{suffix}", f"mask <- {kind} {kind}", takes_issue=True, takes_bits=True
    )
    @operation(f"S_CMP_[A-Z]+_{suffix}", f"scc <- {kind} {kind}", takes_issue=True, takes_bits=True)
    def _(issue: Issue, *operands: Bits) -> Bits:
        formula = ordering.comparison(issue.stem.split("_")[2].lower())
        return issued(issue, formula.at(FLAG, kind, kind), operands)


for _kind in FORMATS.values():
    _register(_kind)
