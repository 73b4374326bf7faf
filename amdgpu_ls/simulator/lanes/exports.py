"""What a shader sends to the rest of the pipeline."""

from collections.abc import Sequence

from amdgpu_ls.isa.immediates.memory import export_target
from amdgpu_ls.isa.immediates.scalar import message
from amdgpu_ls.isa.semantics.bits import Bits, halves
from amdgpu_ls.isa.target import Target
from amdgpu_ls.simulator.noise import noise
from amdgpu_ls.simulator.run import Run, UnsupportedError


def export(
    run: Run,
    target: Target,
    destination: int,
    enabled: int,
    words: Sequence[Bits],
    *,
    is_done: bool,
    has_valid_mask: bool,
    row: Bits | None = None,
) -> None:
    """Two words are compressed: each has two channels. From GFX11 on, the mask is always valid."""
    each = 4 // len(words)
    sent = [word for index, word in enumerate(words) if enabled >> index * each & (1 << each) - 1]
    channels = "".join(name for index, name in enumerate("xyzw") if enabled >> index & 1)
    flags = {"compr": each == 2, "done": is_done, "vm": has_valid_mask and (target.generation or 9) < 11}
    form = " ".join(filter(None, (channels, *(name for name, is_set in flags.items() if is_set))))
    name = export_target(destination, target) or f"target {destination}"
    kind = f"export to {name}" + f" ({form})" * bool(form)
    # LLVM takes an export for a mere write, and so hoists an invariant one out of its loop.
    run.observe(kind, [*sent, row] if row else sent, run.exec, replaces=row is None)


def send_message(run: Run, target: Target, number: int, m0: Bits) -> None:
    """llc adds the one that frees the VGPRs. Helper lanes make no difference to a message."""
    name = message(number, target) or f"message {number}"
    if "DEALLOC_VGPRS" not in name:
        run.observe(name, [m0], run.exec & run.launch.lanes)


def answer_to(run: Run, target: Target, number: int) -> list[Bits]:
    if "REALTIME" in (message(number, target) or ""):
        raise UnsupportedError("it reads a clock")
    return halves(Bits(noise(run.launch.seeds, "message", number)))
