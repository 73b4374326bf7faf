"""A report at the lines of the file that it is about."""

from collections.abc import Callable, Iterator

from amdgpu_ls.analysis.uniformity.cycles import cycles_of
from amdgpu_ls.ide.prose import Paragraph, Strong
from amdgpu_ls.llvm.programs.process import Cancellation
from amdgpu_ls.syntax.section import Language, Section
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.documents.expanded_document import assembled
from amdgpu_ls.workspace.documents.functions import own_functions
from amdgpu_ls.workspace.reports.code import Code
from amdgpu_ls.workspace.reports.report import Failure, Report
from amdgpu_ls.workspace.reports.reporting import reports_of
from amdgpu_ls.workspace.reports.wording import (
    cause_details,
    loop_details,
    loop_title,
    placed_message,
    summary,
)

_LONGEST_REASON = 140
_TITLES = {
    "spill": "Register pressure peaks here, and spills",
    "pressure": "Register pressure peaks here, and limits occupancy",
    "waterfall": "Runs in a waterfall loop",
    "scratch": "Uses scratch",
}


def detached(
    document: Document, path: str, section: Section, cancellation: Cancellation
) -> Callable[[], Report | Failure]:
    """Work for another thread, on a copy of the document as it is now."""
    text, label, line = document.buffer.text(), document.configuration.label, section.start
    language, settings = document.source.language, document.settings

    def work() -> Report | Failure:
        copy = type(document)(path, text, language, settings)
        copy.choose_configuration(label)
        if (whole := assembled(copy)) is not copy:
            for own in own_functions(whole):
                if own.name == section.name:
                    return next(reports_of(whole, [own]))
        return next(reports_of(copy, [copy.source.section_at(line)], cancellation=cancellation))

    return work


def report_at_label(document: Document, section: Section, line: int) -> Report | Failure | None:
    """Assembly needs no LLVM, so the label of a function or of a loop answers unasked."""
    if document.source.language is not Language.ASM or not section.is_function:
        return None
    if line != section.start:
        if ":" not in document.buffer.lines[line].partition(";")[0].strip().partition(" ")[0]:
            return None
        cycles = cycles_of(Code(document, section).context.function).all
        if all(section.file_line(each.header.span.line) != line for each in cycles):
            return None
    key = document.epoch, section.start
    if section.memo.get(report_at_label, (None,))[0] != key:
        section.memo[report_at_label] = key, next(reports_of(document, [section]))
    report: Report | Failure = section.memo[report_at_label][1]
    return report


def title_of(report: Report | Failure) -> str:
    return (
        f"No figures, as {report.reason[:_LONGEST_REASON]}"
        if isinstance(report, Failure)
        else summary(report)
    )


def titles_in(report: Report) -> Iterator[tuple[int, str]]:
    """For the lenses below the function's own."""
    titles = [(each.header.place.line, loop_title(each)) for each in report.loops]
    titles += [(each.place.line, _TITLES[each.kind]) for each in report.causes if each.kind in _TITLES]
    return (
        (line, title) for line, title in dict.fromkeys(titles) if line is not None and line != report.line
    )


def hover_at(report: Report, line: int) -> list[Paragraph]:
    """The function's first line has all the causes."""
    is_first = line == report.line
    said: list[Paragraph] = [[Strong(summary(report))]] if is_first else []
    for cause in report.causes:
        if is_first or cause.place.line == line:
            said += [
                placed_message(report, cause) if is_first else list(cause.message),
                *cause_details(cause),
            ]
    for loop in report.loops:
        if loop.header.place.line == line:
            said += [[Strong(loop_title(loop)), f" ({report.origin})"], *loop_details(loop)]
    return said
