"""Whether a phi's entries match the ways into its block, in IR and MIR alike."""

from collections.abc import Callable, Iterator, Sequence
from typing import Generic, NamedTuple

from amdgpu_ls.blocks import Block, Inst
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.rules.finding import Finding, Fix, Safety
from amdgpu_ls.rules.respelling import respelling
from amdgpu_ls.syntax.names import spelt
from amdgpu_ls.text.span import Span


class Entry(NamedTuple, Generic[Inst]):
    source: Block[Inst]
    value: Span
    label: Span


def mismatches(
    phi: Inst,
    entries: Sequence[Entry[Inst]],
    is_certain: Callable[[Block[Inst]], bool],
    *,
    needs_every_entry: bool = True,
) -> Iterator[Finding]:
    """`is_certain` says of a block that its edges are known, and are no fault in themselves."""
    predecessors, sources = set(phi.block.predecessors), {entry.source for entry in entries}
    missing = [block for block in phi.block.predecessors if block not in sources and is_certain(block)]
    stray = [
        i for i, entry in enumerate(entries) if entry.source not in predecessors and is_certain(entry.source)
    ]
    is_swap = len(stray) == len(missing) == 1
    for index in stray:
        entry = entries[index]
        message = f"`{label_of(entry.source)}` does not lead to this block"
        if is_swap:
            meant = label_of(missing[0])
            yield Finding(entry.label, f"{message}, but `{meant}` does", fix=respelling(entry.label, meant))
        else:
            yield Finding(entry.label, message, fix=None if missing else _removal(entries, index))
    if missing and needs_every_entry and not stray:
        names = ", ".join(f"`{label_of(block)}`" for block in missing)
        related = [
            (block.instructions[-1] if block.instructions else block, "leads here") for block in missing
        ]
        yield Finding(phi, f"this phi has no value for {names}", related=related)


def late_phi(phi: Inst, first_other: Inst, *, can_move: bool = True) -> Finding:
    rewrite = Rewrite()
    rewrite.move(phi, first_other)
    return Finding(
        phi,
        "a phi must come before the other instructions of its block",
        related=[(first_other, "the first of them")],
        fix=Fix("Move the phi up", rewrite) if can_move else None,
    )


def label_of(block: Block[Inst]) -> str:
    return "%" + spelt(block.name)


def _removal(entries: Sequence[Entry[Inst]], index: int) -> Fix | None:
    """Cutting between like parts of two entries leaves commas and brackets right."""
    if len(entries) == 1:
        return None
    if index:
        span = Span(*entries[index - 1].label.end, *entries[index].label.end)
    else:
        span = Span(*entries[0].value.start, *entries[1].value.start)
    rewrite = Rewrite()
    rewrite.replace(span, "")
    return Fix("Remove this entry", rewrite, Safety.GUESS)
