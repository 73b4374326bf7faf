"""The image instructions."""

import re
from collections.abc import Iterator

import numpy as np

from amdgpu_ls.isa.semantics.bits import ALL_LANES, Bits, constant, select, spoilt
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.ir.function import IrFunction
from amdgpu_ls.simulator.lanes import images
from amdgpu_ls.simulator.lanes.reads import only_if_on
from amdgpu_ls.simulator.machine.abi.state import LinkedWaves
from amdgpu_ls.simulator.machine.operands import immediate, named
from amdgpu_ls.simulator.machine.registry import handles
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.run import UnsupportedError
from amdgpu_ls.simulator.values import repacked, undefined


@analysis
def _operation(at: DecodedInstr) -> images.Operation:
    return images.Operation.named(re.sub(r"_V\d.*", "", at.name).lower().split("_")[1:])


@handles(r"IMAGE_BVH(64)?_INTERSECT_RAY\w+")
def _intersect_ray(waves: Waves, at: DecodedInstr) -> None:
    """From GFX11 on, separate operands pair each half of the direction with that of its inverse."""
    words, start = _address_words(waves, at), 6 if "BVH64" in at.name else 5
    directions = _elements(words[start:], "a16" in at.name)[:6]
    if "a16" in at.name and (at.target.generation or 10) >= 11 and at.operand("vaddr1"):
        directions = directions[::2] + directions[1::2]
    descriptor = waves.read(at.operand("srsrc") or named(at, "rsrc"))
    waves.write(named(at, 0), images.intersect_ray(waves, [*words[:start], *directions], descriptor))


def _address_words(waves: Waves, at: DecodedInstr) -> list[Bits]:
    slots = zip(at.opcode.operands, at.explicit, strict=False)
    return [word for slot, each in slots if slot.name.startswith("vaddr") for word in waves.read(each)]


@handles(lambda opcode: opcode.is_image and opcode.name.startswith("IMAGE_"))
def _image(waves: Waves, at: DecodedInstr) -> None:
    what, is_d16 = _operation(at), bool(at.immediate("d16"))
    if is_d16 and at.target.has("unpacked-d16-vmem"):
        raise UnsupportedError("unpacked 16-bit texels have no semantics")
    access = _access(waves, at, what)
    if what.name.startswith(("atomic", "store")):
        data = _elements(waves.read(named(at, "vdata")), is_d16)
        found = images.store(waves, access, [*data, *[undefined(32)] * 4][: access.elements])
        if result := at.operand("vdst"):
            waves.write(result, found[: len(found) // (1 + what.name.endswith("cmpswap"))])
    elif "nortn" not in what.variants:
        _load(waves, at, access, is_d16)


def _load(waves: Waves, at: DecodedInstr, access: images.Access, is_d16: bool) -> None:
    result, address = named(at, "vdata"), access.address
    neighbours = only_if_on(waves, address) if waves.frame.widths.has_helpers else address
    texels, status = images.load(waves, access, neighbours, is_d16=is_d16)
    words = texels
    if is_d16:
        padding = [spoilt(Bits(np.zeros((1, 1), np.uint16)), ALL_LANES)] * (len(texels) % 2)
        words = repacked(
            [*texels, *padding], (16,) * (len(texels) + len(padding)), (32,) * -(-len(texels) // 2)
        )
    if at.immediate("tfe") or at.immediate("lwe"):
        tied = next((each for each in at.operands if each.is_implicit and each.tied_to == 0), result)
        # `finalize-isel` ties the result to zeros.
        before = [constant(0)] * len(words) if tied.is_virtual and tied is result else waves.read(tied)
        words = [*(select(status, *pair) for pair in zip(before, words, strict=False)), status]
    waves.write(result, words[: waves.size_of(result)])


def _elements(words: list[Bits], are_halves: bool) -> list[Bits]:
    return repacked(words, (32,) * len(words), (16,) * 2 * len(words)) if are_halves else words


def _access(waves: Waves, at: DecodedInstr, what: images.Operation) -> images.Access:
    operands = dict(zip((slot.name for slot in at.opcode.operands), at.explicit, strict=False))
    address = _address_words(waves, at)
    resource = waves.read(operands.get("srsrc") or named(at, "rsrc"))
    sampler = waves.read(operands.get("ssamp") or named(at, "samp")) if what.has_sampler else []
    if "dim" in operands:
        dimension = images.DIMENSIONS[immediate(at, "dim") & 7]
        address = list(_unpacked(at, what, dimension, address))
        resource = resource[:4] if at.immediate("r128") else resource
    elif at.immediate("r128"):  # `a16`, up to GFX9
        dimension = _dimension_meant(waves, at, what, len(address))
        address = list(_unpacked(at, what, dimension, address))
    else:
        dimension = images.Dimension("", 0, 0, bool(at.immediate("da")))
    if len(address) < len(what.leading) + len(what.trailing):
        raise UnsupportedError(f"`{at.name}` has too few address registers")
    channels, is_unnormalised = immediate(at, "dmask") & 15, bool(at.immediate("unorm"))
    descriptors = [*resource, *sampler]
    return images.Access(
        what, at.target, dimension.name, dimension.is_layered, channels, address, descriptors, is_unnormalised
    )


def _unpacked(
    at: DecodedInstr, what: images.Operation, dimension: images.Dimension, words: list[Bits]
) -> Iterator[Bits]:
    for count, are_halves in _groups(at, what, dimension):
        used = -(-count // 2) if are_halves else count
        if used > len(words):
            raise UnsupportedError(f"`{at.name}` has too few address registers")
        yield from _elements(words[:used], are_halves)[:count]
        words = words[used:]


def _groups(at: DecodedInstr, what: images.Operation, dimension: images.Dimension) -> list[tuple[int, bool]]:
    """How many operands each has, and whether they have 16 bits. Each group begins in a new word."""
    is_a16 = bool(at.immediate("a16" if at.operand("dim") else "r128"))
    groups = [(1, is_a16 and name == "b") for name in what.leading]
    if what.has_gradients:
        groups += [(dimension.gradients, "g16" in what.variants or (is_a16 and not at.target.has("g16")))] * 2
    return [*groups, (dimension.coordinates * (what.name != "getresinfo") + len(what.trailing), is_a16)]


def _dimension_meant(waves: Waves, at: DecodedInstr, what: images.Operation, words: int) -> images.Dimension:
    """Only the descriptor says whether the last half is a coordinate. Ours are made up, so ask the IR."""
    fitting = {
        each.name: each
        for each in images.DIMENSIONS
        if each.is_layered == bool(at.immediate("da"))
        and sum(-(-count // (1 + are_halves)) for count, are_halves in _groups(at, what, each)) == words
    }
    source = waves.source.context.function if isinstance(waves, LinkedWaves) else None
    if isinstance(source, IrFunction):
        calls = (each.callee_name for each in source.instructions if ".image." in each.callee_name)
        fitting = {part: fitting[part] for name in calls for part in name.split(".") if part in fitting}
    if len({tuple(_groups(at, what, each)) for each in fitting.values()}) != 1:
        raise UnsupportedError(
            "before GFX10, only the descriptor tells how many 16-bit coordinates there are"
        )
    return next(iter(fitting.values()))
