"""The wording that the checks on IR and on MIR share."""

from amdgpu_ls.analysis.operands.scalar_operands import Outcome
from amdgpu_ls.analysis.uniformity import Divergence
from amdgpu_ls.blocks import Inst
from amdgpu_ls.text.span import Located

_MOST_REASONS = 5


def message(value: str, place: str, outcome: Outcome, *, is_proven: bool = False) -> str:
    if is_proven:
        return f"`{value}` differs between lanes, but {place} must be one scalar: {outcome.value}"
    return (
        f"`{value}` may differ between lanes, but {place} must be one scalar: {outcome.value}; "
        "if the lanes agree, pass it through `readfirstlane`"
    )


def reasons(divergence: Divergence[Inst]) -> list[tuple[Located, str]]:
    return [(link.at, f"this {link.explanation}") for link in divergence.summary(_MOST_REASONS)]
