"""Interpolation, exports and messages."""

from amdgpu_ls.isa import families
from amdgpu_ls.isa.semantics.bits import Bits, in_quads
from amdgpu_ls.isa.semantics.floats.formats import F16, F32, Format
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.simulator.floats.modifiers import modified
from amdgpu_ls.simulator.lanes import exports, interpolation
from amdgpu_ls.simulator.lanes.interpolation import P0, P10, P20, from_quad, half_of, interpolated
from amdgpu_ls.simulator.machine import alu
from amdgpu_ls.simulator.machine.operands import M0, immediate, named, word
from amdgpu_ls.simulator.machine.registry import handles
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.values import undefined


def _m0(waves: Waves) -> Bits:
    return waves.read(M0)[0]


@handles("V_INTERP_P[12]_F32(_16bank)?")
def _interpolate(waves: Waves, at: DecodedInstr) -> None:
    is_second = "_P2" in at.name
    attribute, channel = immediate(at, 2 + is_second), immediate(at, 3 + is_second)
    slope = interpolation.parameter(waves, P20 if is_second else P10, attribute, channel, _m0(waves))
    start = (
        word(waves, at, 1)
        if is_second
        else interpolation.parameter(waves, P0, attribute, channel, _m0(waves))
    )
    waves.write(named(at, 0), [interpolated(waves, slope, word(waves, at, 1 + is_second), start)])


@handles("V_INTERP_MOV_F32")
def _move_parameter(waves: Waves, at: DecodedInstr) -> None:
    number, attribute, channel = (immediate(at, place) for place in (1, 2, 3))
    waves.write(named(at, 0), [interpolation.moved_parameter(waves, number, attribute, channel, _m0(waves))])


def _half(issue: alu.Issue, which: int) -> Bits:
    waves, fields = issue.waves, issue.immediates
    pair = interpolation.parameter(waves, which, fields["attr"], fields["attrchan"], _m0(waves))
    return half_of(pair, bool(fields["high"]))


@alu.operation("V_INTERP_P1LL_F16", "f32 <- f32", takes_issue=True, takes_bits=True)
def _start_half(issue: alu.Issue, weight: Bits) -> Bits:
    return modified(issue, F32, interpolated(issue.waves, _half(issue, P10), weight, _half(issue, P0)))


@alu.operation("V_INTERP_P2_F16", "f16 <- f32 f32", takes_issue=True, takes_bits=True)
def _finish_half(issue: alu.Issue, weight: Bits, start: Bits) -> Bits:
    """It is to round towards zero, and `si-mode-register` sees to that."""
    value = interpolated(issue.waves, _half(issue, P20), weight, start, F16, truncates=True)
    return modified(issue, F16, value)


def _in_registers(stems: str, result: Format, slope_type: Format, start_type: Format) -> None:
    @alu.operation(stems, f"{result} <- {slope_type} f32 {start_type}", takes_issue=True, takes_bits=True)
    def _(issue: alu.Issue, slope: Bits, weight: Bits, start: Bits) -> Bits:
        waves, is_second = issue.waves, "_P2" in issue.stem
        slope = from_quad(waves, slope, P20 if is_second else P10)
        start = start if is_second else from_quad(waves, start, P0)
        value = interpolated(waves, slope, weight, start, result, truncates="RTZ" in issue.stem)
        return modified(issue, result, value)


_in_registers("V_INTERP_P(10|2)_F32", F32, F32, F32)
_in_registers("V_INTERP_P10(_RTZ)?_F16_F32", F32, F16, F16)
_in_registers("V_INTERP_P2(_RTZ)?_F16_F32", F16, F16, F32)


@handles(families.QUAD_LOAD)
def _load_for_quads(waves: Waves, at: DecodedInstr) -> None:
    """The hardware applies exec to whole quads here."""
    if "DIRECT" in at.name:
        loaded = interpolation.direct_word(waves, _m0(waves))
    else:
        loaded = interpolation.parameters_by_lane(
            waves, immediate(at, "attr"), immediate(at, "attrchan"), _m0(waves)
        )
    waves.write(named(at, 0), [loaded], in_quads(waves.exec))


@handles("EXP(_ROW)?(_DONE)?")
def _export(waves: Waves, at: DecodedInstr) -> None:
    sources = [named(at, f"src{n}") for n in range(2 if immediate(at, "compr") else 4)]
    exports.export(
        waves,
        at.target,
        immediate(at, "tgt"),
        immediate(at, "en"),
        [waves.read(each, 1)[0] if each.registers else undefined(32) for each in sources],
        is_done="DONE" in at.name,
        has_valid_mask=bool(immediate(at, "vm")),
        row=_m0(waves) if "ROW" in at.name else None,
    )


@handles("S_SENDMSG(HALT)?")
def _send_message(waves: Waves, at: DecodedInstr) -> None:
    exports.send_message(waves, at.target, immediate(at, 0), _m0(waves))


@handles("S_SENDMSG_RTN_B(32|64)")
def _ask(waves: Waves, at: DecodedInstr) -> None:
    answer = exports.answer_to(waves, at.target, immediate(at, 1))
    waves.write(named(at, 0), answer[: waves.size_of(named(at, 0))])
