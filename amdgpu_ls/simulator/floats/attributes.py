"""What a function's attributes and llc's flags say of its floats."""

from collections.abc import Mapping

from amdgpu_ls.isa.float_mode import DEFAULT_MODE, FloatMode
from amdgpu_ls.isa.semantics.floats.formats import BF16, F16, F32, F64, Format
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import SHADERS, is_machine
from amdgpu_ls.simulator.program import Program

_FLUSHING = ("preserve-sign", "positive-zero")
_WITHOUT_IEEE = SHADERS | {"amdgpu_cs_chain", "amdgpu_cs_chain_preserve"}
_FLAGS_OF_ATTRIBUTE = {
    "no-nans-fp-math": ("nnan",),
    "no-infs-fp-math": ("ninf",),
    "no-signed-zeros-fp-math": ("nsz",),
    "approx-func-fp-math": ("afn",),
    "unsafe-fp-math": ("nsz", "arcp", "contract", "afn", "reassoc"),
}


@analysis
def _attributes(program: Program) -> Mapping[str, str]:
    """llc's flags stand in for those that the function lacks."""
    flags = (flag.lstrip("-").partition("=") for flag in program.context.configuration.flags)
    given = {name.removeprefix("enable-"): value or "true" for name, _, value in flags}
    return {**given, **program.context.attributes}


@analysis
def denormal_modes(program: Program) -> Mapping[Format, tuple[str, str]]:
    """For results and for inputs, as in `denormal-fp-math`."""
    attributes = _attributes(program)
    general = attributes.get("denormal-fp-math", "ieee")
    written = {
        F16: general,
        BF16: general,
        F64: general,
        F32: attributes.get("denormal-fp-math-f32", general),
    }
    return {kind: (text.split(",")[0], text.split(",")[-1]) for kind, text in written.items()}


@analysis
def function_flags(program: Program) -> frozenset[str]:
    """The fast-math flags that hold for all its instructions."""
    attributes = _attributes(program)
    flags = {
        flag for name, own in _FLAGS_OF_ATTRIBUTE.items() if attributes.get(name) == "true" for flag in own
    }
    contracts = attributes.get("fp-contract", "fast" if _is_from_triton(program) else "") == "fast"
    return frozenset(flags | {"contract"} if contracts else flags)


def _is_from_triton(program: Program) -> bool:
    """Triton has LLVM fuse whatever it can, and its IR does not say so."""
    unit = program.image.module.declaration("!0")
    return bool(unit and 'producer: "triton"' in unit.text)


def starting_mode(program: Program) -> FloatMode:
    """What machine code states, or else what llc makes of the attributes."""
    context = program.context
    if is_machine(context) and (stated := context.function.info.float_mode):
        return stated
    attributes, modes = _attributes(program), denormal_modes(program)
    single, double = (
        (modes[each][1] not in _FLUSHING) + 2 * (modes[each][0] not in _FLUSHING) for each in (F32, F64)
    )
    mode = DEFAULT_MODE._replace(denorm_32=single, denorm_16_64=double)
    if (context.target.generation or 0) >= 12:
        return mode._replace(ieee=None, dx10_clamp=None)
    usual = "false" if context.calling_convention in _WITHOUT_IEEE else "true"
    is_ieee, clamps = attributes.get("amdgpu-ieee", usual), attributes.get("amdgpu-dx10-clamp", "true")
    return mode._replace(ieee=is_ieee == "true", dx10_clamp=clamps == "true")
