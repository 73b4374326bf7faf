"""Gives a ballot in IR the width of the wave."""

import re

from amdgpu_ls.analysis.masks.ballots import BALLOT
from amdgpu_ls.model.context import IrContext
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.passes.instruction_edits import declare_like, fresh_value, local_uses
from amdgpu_ls.passes.lower_ballot.widening import real_users, takes_any_width, zero_test
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.text.span import Span

_RANGE = re.compile(r",\s*!range\s+!(?:\d+|\{[^}]*\})")


def resize_ballot(
    context: IrContext, call: IrInstruction, bits: int, wave: int, taken: set[str]
) -> Rewrite | None:
    """A wide one becomes a cast of the new ballot. A narrow one's users get all of it, or else it is None."""
    assert call.callee
    function, rewrite = context.function, Rewrite()
    rewrite.because(call, f"the wave has {wave} lanes")
    widened = real_users(function, call.name) if bits < wave else []
    if function.problems or not all(takes_any_width(function, user, bits, wave) for user in widened):
        return None
    # What else names it is debug information, which describes a variable of the old width.
    keeps_cast = bits > wave or len(local_uses(function, call.name)) > len(widened)
    old = call.text.partition("=")[0].strip() if call.form.is_named else f"%{call.name}"
    new = fresh_value(context, call, f"wave{wave}", taken) if keeps_cast else old
    tail = "".join(f"{flag} " for flag in call.flags if flag in ("tail", "notail"))
    head = Span(*call.span.start, *call.callee.span.end)
    rewrite.replace(head, f"{new} = {tail}call i{wave} @{BALLOT}.i{wave}")
    declare_like(context, call, f"i{wave}", f"@{BALLOT}.i{wave}", "i1", rewrite)
    if stale := _RANGE.search(call.cut.text):
        rewrite.replace(call.cut.span_of(*stale.span()), "")
    if keeps_cast:
        cast = "zext" if bits > wave else "trunc"
        rewrite.insert_after(call, f"{old} = {cast} i{wave} {new} to i{bits}")
    for user in widened:
        _widen(context, user, new, wave, rewrite, taken)
    return rewrite


def zero_other_element(pair: IrInstruction) -> Rewrite:
    rewrite = Rewrite()
    rewrite.because(pair, "the wave has no lanes from 32 up, so their bits must be zero")
    rewrite.replace(pair.operands[0], "zeroinitializer")
    return rewrite


def _widen(
    context: IrContext, user: IrInstruction, mask: str, wave: int, rewrite: Rewrite, taken: set[str]
) -> None:
    name = user.text.partition("=")[0].strip()
    last = user.operands[-1].span
    if user.opcode == "icmp":
        rewrite.replace(
            Span(*user.span.start, *last.end), f"{name} = icmp {zero_test(user)} i{wave} {mask}, 0"
        )
    elif user.opcode == "zext":
        rewrite.replace(Span(*user.span.start, *last.end), f"{name} = bitcast i{wave} {mask}")
    else:
        total = fresh_value(context, user, f"wave{wave}", taken)
        counter = f"@{user.callee_name.rpartition('.')[0]}.i{wave}"
        flags = user.arguments[1:]
        arguments = f"i{wave} {mask}" + "".join(f", i1 {flag.text}" for flag in flags)
        rewrite.replace(user, f"{total} = call i{wave} {counter}({arguments})")
        declare_like(context, user, f"i{wave}", counter, f"i{wave}" + ", i1" * len(flags), rewrite)
        rewrite.insert_after(user, f"{name} = trunc i{wave} {total} to {user.type}")
