"""A ballot is narrower than the wave, or has bits set where the wave has no lanes.

## Why it matters
A ballot holds one bit per lane. In a wave of 64 lanes a 32-bit one has no room for half of them, and LLVM
stops with "Cannot select".

A 64-bit ballot in a wave of 32 lanes is legal, and code written for both sizes counts on its high half being
zero. Built from `$exec_hi`, `$vcc_hi` or an undefined value, it reports lanes that do not exist.

The fix uses the wave's width, and is offered only where every user can take the whole mask: a test for zero,
an extension, or a population count or search for the first lane whose result never meets the old width.
Where the file declares the old intrinsic, it declares the new one. In wave32, the fix makes the high half
zero.

A 32-bit ballot of `true` is how Clang reads `exec_lo`. It is no fault where it only goes to `mbcnt.lo`, or
where the function takes `exec_hi` too. A RUN line of llc with no processor compiles for wave64.

## Wrong
```llvm
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s -o -
define i1 @any(i1 %vote) {
  %votes = call i32 @llvm.amdgcn.ballot.i32(i1 %vote)
  %any = icmp ne i32 %votes, 0
  ret i1 %any
}
```

## Right
```llvm
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s -o -
define i1 @any(i1 %vote) {
  %votes = call i64 @llvm.amdgcn.ballot.i64(i1 %vote)
  %any = icmp ne i64 %votes, 0
  ret i1 %any
}
```
"""

from collections.abc import Iterator

from amdgpu_ls.analysis.masks.ballots import (
    generic_ballots,
    half_filled_pairs,
    ir_ballots,
    reads_low_half_of_exec,
)
from amdgpu_ls.analysis.masks.high_halves import stray_high_halves
from amdgpu_ls.model.context import AnyContext, IrContext, MachineContext, is_assembly
from amdgpu_ls.passes.lower_ballot.ir import resize_ballot, zero_other_element
from amdgpu_ls.passes.lower_ballot.mir import zero_high_half
from amdgpu_ls.rules.finding import Basis, Finding, Fix, Severity
from amdgpu_ls.rules.rule import InAudit, Rule

_SMALLEST_WAVE = 32
_NOT_ZERO = "the wave has 32 lanes, so the high half of this ballot must be zero, but it"
_ZEROING = "Make the high half zero"


def _lanes(context: AnyContext) -> int:
    """The fewest that the wave can have."""
    run = context.configuration
    is_default = run.tool == "llc" and not context.target.cpu and "mcpu" not in run.refused_flags
    return context.target.wave_size or (64 if is_default and not run.preprocessed else _SMALLEST_WAVE)


def _too_narrow(bits: int, wave: int) -> str:
    return f"a {bits}-bit ballot cannot hold the wave's {wave} lanes; use a {wave}-bit one"


def check_ir(context: IrContext) -> Iterator[Finding]:
    wave, taken = _lanes(context), set[str]()
    for call, bits in ir_ballots(context):
        if bits < wave and not reads_low_half_of_exec(context, call):
            widened = resize_ballot(context, call, bits, wave, taken)
            users = context.function.users(call.name)
            yield Finding(
                call,
                _too_narrow(bits, wave),
                related=[(user, f"this sees only {bits} lanes") for user in users],
                fix=Fix(f"Use a {wave}-bit ballot", widened) if widened else None,
            )
    for call, pair in half_filled_pairs(context):
        fix = Fix(_ZEROING, zero_other_element(pair))
        yield Finding(
            pair, f"{_NOT_ZERO} is undefined", related=[(call, "the low half is made here")], fix=fix
        )


def check_machine(context: MachineContext) -> Iterator[Finding]:
    wave, taken = _lanes(context), set[str]()
    for call, bits in generic_ballots(context):
        if bits < wave:
            yield Finding(call, _too_narrow(bits, wave))
    for half in stray_high_halves(context):
        # LLVM relies on `exec_hi` being zero in wave32, and assembly does not show who wrote it.
        is_of_exec = bool(half.source and half.source.name.startswith("$exec"))
        if is_of_exec and is_assembly(context):
            continue
        origin = f"comes from `{half.source.name.removesuffix('_hi')}_hi`" if half.source else "is undefined"
        related = [(half.mask, "the low half is made here"), (half.user, "the high half is used here")]
        zeroed = zero_high_half(context, half, taken)
        yield Finding(
            half.at,
            f"{_NOT_ZERO} {origin}",
            related=[(place, why) for place, why in related if place and place is not half.at],
            fix=Fix(_ZEROING, zeroed) if zeroed else None,
            basis=Basis.INTENT if is_of_exec else None,
        )


RULE = Rule(
    "ballot-wave-size",
    Severity.ERROR,
    __doc__,
    check_ir=check_ir,
    check_machine=check_machine,
    in_audit=InAudit(shows_as=("llvm",)),
)
