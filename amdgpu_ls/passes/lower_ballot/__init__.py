"""Makes each ballot in a wave of 32 lanes 32 bits wide, with zeros above."""

from amdgpu_ls.analysis.masks.ballots import generic_ballots, half_filled_pairs, ir_ballots
from amdgpu_ls.analysis.masks.high_halves import stray_high_halves
from amdgpu_ls.model.context import AnyContext, IrContext, MirContext, is_ir, is_mir
from amdgpu_ls.passes.lower_ballot.ir import resize_ballot, zero_other_element
from amdgpu_ls.passes.lower_ballot.mir import narrow_generic_ballot, zero_high_half
from amdgpu_ls.passes.registry import NotApplicable, Pass
from amdgpu_ls.passes.rewrite import Rewrite


def _run_ir(context: IrContext) -> Rewrite:
    rewrite, taken = Rewrite(), set[str]()
    for call, bits in ir_ballots(context):
        if bits != 32:
            if (resized := resize_ballot(context, call, bits, 32, taken)) is None:
                raise NotApplicable(_too_narrow(bits))
            rewrite.extend(resized)
    for _, pair in half_filled_pairs(context):
        rewrite.extend(zero_other_element(pair))
    return rewrite


def _run_mir(context: MirContext) -> Rewrite:
    rewrite, taken = Rewrite(), set[str]()
    for call, bits in generic_ballots(context):
        if bits < 32:
            raise NotApplicable(_too_narrow(bits))
        if bits > 32:
            rewrite.extend(narrow_generic_ballot(context, call, bits, taken))
    for half in stray_high_halves(context):
        if (zeroed := zero_high_half(context, half, taken)) is None:
            raise NotApplicable(f"there is no way to put in the zero that `{half.at.name}` needs")
        rewrite.extend(zeroed)
    return rewrite


def _too_narrow(bits: int) -> str:
    return f"the code that uses a {bits}-bit ballot has no room for all 32 lanes"


def _obstacle(context: AnyContext) -> str | None:
    if context.target.wave_size is None:
        return "it is for wave32, and no processor is known"
    return None if context.target.wave_size == 32 else "it is for wave32, and this is wave64"


def _has_work(context: AnyContext) -> bool:
    if is_ir(context):
        return any(bits != 32 for _, bits in ir_ballots(context)) or any(half_filled_pairs(context))
    assert is_mir(context)
    return any(bits != 32 for _, bits in generic_ballots(context)) or bool(stray_high_halves(context))


PASS = Pass(
    "lower-ballot",
    "In wave32, build a 64-bit ballot from a 32-bit one and a zero high half",
    obstacle=_obstacle,
    has_work=_has_work,
    run_ir=_run_ir,
    run_mir=_run_mir,
)
