"""Makes the reports of a document's functions. It may run LLVM, so the document must be the thread's own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from amdgpu_ls.analysis.costs.loops import loops_in
from amdgpu_ls.analysis.costs.occupancy import Occupancy
from amdgpu_ls.llvm.programs.failures import TransformError, WrongUseError
from amdgpu_ls.llvm.programs.process import Cancellation
from amdgpu_ls.model.context import is_machine
from amdgpu_ls.model.stage import Stage
from amdgpu_ls.readers.assembly.function import AsmFunction
from amdgpu_ls.syntax.section import Language, Section
from amdgpu_ls.workspace.background.with_llvm import llvm_for
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.previews.compilation import Compilation
from amdgpu_ls.workspace.reports import causes
from amdgpu_ls.workspace.reports.code import Code
from amdgpu_ls.workspace.reports.compiled import Compiled
from amdgpu_ls.workspace.reports.measuring import loop_report, measured
from amdgpu_ls.workspace.reports.report import Failure, Report


def reports_of(
    document: Document,
    sections: Sequence[Section],
    *,
    explains: bool = True,
    cancellation: Cancellation | None = None,
) -> Iterator[Report | Failure]:
    """Without `explains`, only the figures. Raises `WrongUseError` and `Cancelled`."""
    language = document.source.language
    has_llvm = llvm_for(document.settings.llvm, language)[0]
    if language is Language.IR or (has_llvm and language is Language.MIR):
        yield from _compiled(document, sections, explains, cancellation or Cancellation())
        return
    for section in sections:
        found = as_written(document, section)
        if isinstance(found, Report) and explains:
            code = Code(document, section)
            found = _explained(found, document, section, code, None)
        yield found


def as_written(document: Document, section: Section) -> Report | Failure:
    """The figures of allocated code, with no LLVM."""
    context, line = document.context(section), document.written_line(section.start)
    if not is_machine(context) or context.function.virtual_registers:
        return Failure(section.name, line, "it has no registers allocated yet, and no LLVM can compile it")
    function = context.function
    if problems := function.problems or (function.gaps if isinstance(function, AsmFunction) else None):
        at = document.written_line(section.file_line(problems[0].span.line))
        reason = f"line {at + 1} cannot be read: {problems[0].message}"
        return Failure(section.name, line, reason)
    origin = f"{context.target.cpu or 'unknown processor'}, as written"
    code = Code(document, section)
    return measured(code, context, line, origin, code.usage)


def _compiled(
    document: Document, sections: Sequence[Section], explains: bool, cancellation: Cancellation
) -> Iterator[Report | Failure]:
    """Together if they compile so, and else each alone."""
    if not sections:
        return
    only = sections[0].name if len(sections) == 1 else None
    compilation = replace(Compilation.of(document, only), cancellation=cancellation)
    try:
        if not (only or compilation.configuration.target.cpu) and any(
            document.context(e).target.cpu for e in sections
        ):
            raise TransformError("each function names its own processor")
        compiled = Compiled(document, compilation)
    except WrongUseError:
        raise
    except TransformError as error:
        if only:
            yield Failure(only, sections[0].start, f"it does not compile: {error}")
        for section in () if only else sections:
            yield from _compiled(document, [section], explains, cancellation)
        return
    for section in sections:
        if code := compiled.final(section):
            report = _figures(document, section, code, compiled, compilation.label)
            yield _explained(report, document, section, code, compiled) if explains else report
        elif only:
            yield Failure(only, section.start, "llc emits no code for it")


def _figures(document: Document, section: Section, code: Code, compiled: Compiled, origin: str) -> Report:
    own, function = document.context(section), code.context.function
    report = measured(code, own, section.start, origin, compiled.usage(section, code))
    assert isinstance(function, AsmFunction)
    stated, overrides = dict(function.surroundings.notes).get("Occupancy"), own.configuration.overrides
    if stated is None or overrides.dynamic_lds or overrides.workgroup_size:
        return report
    if report.occupancy and report.occupancy.waves == stated:
        return report
    # LLVM's versions reckon differently, and the figure is to be this one's.
    return replace(
        report, occupancy=Occupancy(stated, report.occupancy.most if report.occupancy else stated, [], stated)
    )


def _explained(
    report: Report, document: Document, section: Section, code: Code, compiled: Compiled | None
) -> Report:
    own = document.context(section)
    written = Code(document, section) if is_machine(own) else None
    if written and own.stage >= Stage.WAITS_INSERTED:
        code = written if compiled else code
    loops = loops_in(code.context, code.spills)
    found = list(causes.occupancy_causes(report, code))
    if bank := causes.pressured_bank(report, code):
        before = (
            written if written and own.stage >= Stage.SELECTED else compiled and compiled.unallocated(section)
        )
        found += causes.pressure_causes(report, before or code, bank)
    found += causes.waterfall_causes(document, section, code, loops)
    found += causes.scratch_causes(report, document, section, code)
    return replace(report, loops=[loop_report(code, each) for each in loops], causes=found)
