"""Why a function has low occupancy, spills, has waterfall loops, or uses scratch."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from amdgpu_ls.analysis.costs.ir_causes import StackUse, divergent_operand, stack_uses
from amdgpu_ls.analysis.costs.loops import Loop, Waterfall, waterfall_of
from amdgpu_ls.analysis.costs.occupancy import Limit, Resource
from amdgpu_ls.analysis.costs.spills import is_indexed
from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.analysis.values.pressure import live_at_peak, pressure_peaks
from amdgpu_ls.ide.prose import LineLink, Piece, Quoted
from amdgpu_ls.isa.registers import Bank
from amdgpu_ls.model.context import is_ir
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.text.wording import counted
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.reports.code import Code, place_in
from amdgpu_ls.workspace.reports.report import Cause, LiveValues, Place, Report
from amdgpu_ls.workspace.reports.wording import spills_text, where

_ROLES = {
    "srsrc": "descriptor",
    "rsrc": "descriptor",
    "ssamp": "sampler",
    "samp": "sampler",
    "soffset": "scalar offset",
}


def occupancy_causes(report: Report, code: Code) -> Iterator[Cause]:
    occupancy, place = report.occupancy, Place(report.line)
    if occupancy and not occupancy.waves:
        yield Cause(
            "occupancy", place, [f"No workgroup fits: {report.lds_bytes:,} B of LDS is more than there is."]
        )
    elif occupancy and occupancy.limits:
        amounts = " and by ".join(_amount(each, report) for each in occupancy.limits)
        said = f"Occupancy is {occupancy.waves} of {occupancy.most} waves, limited by {amounts}."
        if all(each.enough is not None for each in occupancy.limits):
            said += f" {' and '.join(map(_saving, occupancy.limits))} would give {occupancy.next_waves}."
        yield Cause("occupancy", place, [said])
    instructions = code.context.function.instructions
    if (
        occupancy
        and not report.lds_bytes
        and code.context.function.kernel
        and any(each.opcode.is_ds and each.opcode.may_store for each in instructions)
    ):
        said = "It writes LDS but declares none, so its occupancy may be lower. Give the launch's size with "
        yield Cause("occupancy", place, [said, Quoted("--dynamic-lds"), " or its setting."])


def _amount(limit: Limit, report: Report) -> str:
    has_agprs = limit.amount > report.usage.vgprs
    return {
        Resource.VGPRS: f"{limit.amount} VGPRs{' and AGPRs' * has_agprs}",
        Resource.SGPRS: f"{limit.amount} SGPRs",
        Resource.LDS: f"{limit.amount:,} B of LDS",
        Resource.WORKGROUP_SIZE: f"workgroups of {limit.amount}, which leave wave slots empty",
        Resource.WAVES_PER_EU: "registers that it reserves and does not use, as for amdgpu-waves-per-eu",
    }[limit.resource]


def _saving(limit: Limit) -> str:
    saved = limit.amount - (limit.enough or 0)
    noun = (
        f"{saved:,} B less LDS"
        if limit.resource is Resource.LDS
        else f"{saved} fewer {limit.resource[:4].upper()}{'s' * (saved > 1)}"
    )
    return f"{noun} (at most {limit.enough:,})"


def pressured_bank(report: Report, code: Code) -> Bank | None:
    """That whose registers ran out, or limit the occupancy."""
    usage, limits = (
        report.usage,
        [each.resource for each in report.occupancy.limits] if report.occupancy else [],
    )
    spills_vectors = (
        any(not each.opcode.is_valu for each in code.spills.stores)
        if usage.vgpr_spills is None
        else usage.vgpr_spills
    )
    if spills_vectors:
        return Bank.VGPR
    if usage.sgpr_spills or (usage.sgpr_spills is None and code.spills.stores):
        return Bank.SGPR
    return Bank.VGPR if Resource.VGPRS in limits else Bank.SGPR if Resource.SGPRS in limits else None


def pressure_causes(report: Report, code: Code, bank: Bank) -> Iterator[Cause]:
    """Before allocation, `code` shows how many registers it would take to spill nothing."""
    function = code.context.function
    for peak in pressure_peaks(function):
        if peak.bank is not bank or not (at := function.instruction_at(peak.line)):
            continue
        used = report.usage.vgprs if bank is Bank.VGPR else report.usage.sgprs
        if report.usage.vgpr_spills is None and report.spill_stores and peak.registers < used // 2:
            said = "Pressure is low, so its spill stores likely save registers for a caller or a callee."
            yield Cause("spill", Place(report.line), [said])
            continue
        groups = defaultdict[Place, Counter[str]](Counter)
        firsts: dict[object, Place] = {}
        for definition, registers in live_at_peak(function, peak).items():
            place = code.place(definition) if definition else Place()
            groups[firsts.setdefault(place.source or place.line, place)][
                code.opcode(definition) if definition else ""
            ] += registers
        live = [LiveValues(place, own.total(), own.most_common(1)[0][0]) for place, own in groups.items()]
        near = (
            code.place(each)
            for each in [*at.block.instructions[at.index :], *at.block.instructions[: at.index][::-1]]
        )
        place = next((each for each in near if each.line is not None), Place(report.line))
        spills = spills_text(report)
        has_spills = not spills.startswith("no ")
        stage = " before allocation" if function.virtual_registers else ""
        said = f"It has {spills}. " * has_spills
        said += f"Pressure peaks at {counted(peak.registers, bank.value)}{stage}"
        live.sort(key=lambda each: -each.registers)
        yield Cause("spill" if has_spills else "pressure", place, [said, *where(place, " on "), "."], live)


def waterfall_causes(
    document: Document, section: Section, code: Code, loops: Sequence[Loop]
) -> Iterator[Cause]:
    for loop in loops:
        if not (waterfall := waterfall_of(code.context.function, loop)):
            continue
        role = "callee" if waterfall.user.opcode.is_call else _ROLES.get(waterfall.operand, "")
        place = code.place(waterfall.user if role else waterfall.reads[0])
        reason = _in_ir(document, section, place, role) or _in_registers(code, waterfall)
        lead = "A waterfall loop goes round once for each value that the lanes have in "
        advice: list[Piece] = [" If the lanes agree, one ", Quoted("readfirstlane"), " will do."]
        yield Cause("waterfall", place, [lead, f"the {role}" if role else "an operand", *reason, *advice])


def _ir_at(document: Document, section: Section, place: Place) -> IrInstruction | None:
    context = document.context(section)
    rows = range(0) if place.line is None else section.code_lines_in(range(place.line, place.line + 1))
    return context.function.instruction_at(rows[0]) if rows and is_ir(context) else None


def _in_ir(document: Document, section: Section, place: Place, role: str) -> list[Piece]:
    context, at = document.context(section), _ir_at(document, section, place)
    if not (
        at and is_ir(context) and (found := divergent_operand(context, at, role in ("descriptor", "sampler")))
    ):
        return []
    operand, source = found[0], found[1].source
    link = LineLink(section.file_line(source.at.span.line))
    return [
        ", ",
        Quoted(operand.text),
        ". That is divergent through ",
        link,
        f", which {source.explanation}.",
    ]


def _in_registers(code: Code, waterfall: Waterfall) -> list[Piece]:
    read = waterfall.reads[0]
    said: list[Piece] = [", which ", Quoted(code.text(read)), " reads"]
    writers = value_graph(code.context.function).reaching_defs(read, read.explicit[-1])
    # The loop's own instruction may reuse the register, but only in the lanes that are done.
    writer = next((each for each in writers if each and each is not waterfall.user), None)
    return [*said, *(where(code.place(writer), " from what is written on ") if writer else ()), "."]


def scratch_causes(report: Report, document: Document, section: Section, code: Code) -> Iterator[Cause]:
    context, accesses = document.context(section), code.spills.other_scratch
    uses: list[StackUse] = []
    if is_ir(context) and report.usage.scratch_bytes:
        own = {at for each in accesses if (at := _ir_at(document, section, code.place(each)))}
        uses = list(stack_uses(context.function, own))
    for use in uses:
        yield Cause(
            "scratch", place_in(document, section, use.alloca), _why_in_scratch(document, section, use)
        )
    indexed = defaultdict[object, list[Place]](list)
    for place in () if uses else map(code.place, filter(is_indexed, accesses)):
        indexed[place.source or place.line].append(place)
    for places in indexed.values():
        said = f"Scratch is indexed by a VGPR in {counted(len(places), 'instruction')}, as an array is."
        yield Cause("scratch", places[0], [said])
    if report.usage.has_dynamic_stack:
        said = "Its stack may grow further, through recursion, an unknown callee or a dynamic alloca."
        yield Cause("scratch", Place(report.line), [said])


def _why_in_scratch(document: Document, section: Section, use: StackUse) -> list[Piece]:
    lead: list[Piece] = [Quoted(f"%{use.alloca.name}"), " is kept in scratch"]
    if any(each.is_local for each in use.alloca.operands):
        return [*lead, ": its size is not a constant."]
    if not use.at:
        return [*lead, ", as LLVM did not promote it to registers."]
    place = where(place_in(document, section, use.at), " on ")
    return [
        *lead,
        *([": it is indexed by ", Quoted(use.variable.text)] if use.variable else [": its address escapes"]),
        *place,
        ".",
    ]
