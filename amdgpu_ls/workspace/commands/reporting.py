"""Reports on many files."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from amdgpu_ls.llvm.programs.failures import WrongUseError
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.workspace.background.with_llvm import required_llvm
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.documents.expanded_document import assembled
from amdgpu_ls.workspace.documents.functions import latest_functions
from amdgpu_ls.workspace.files.reading import InputError, load
from amdgpu_ls.workspace.files.workers import Input, for_each
from amdgpu_ls.workspace.reports.report import Failure, Report
from amdgpu_ls.workspace.reports.reporting import reports_of
from amdgpu_ls.workspace.reports.versus import Change
from amdgpu_ls.workspace.settings import Settings


class FileCosts(NamedTuple):
    name: str
    reports: Sequence[Report | Failure] = ()
    changes: Sequence[Change] = ()
    error: str = ""
    skipped: str = ""
    """Why there is nothing to report of a file that is in order."""


def report_files(
    inputs: Sequence[Input], settings: Settings, function: str | None, versus: str
) -> Iterator[FileCosts]:
    work = partial(_report_file, settings, function, versus)
    return for_each(work, inputs, _failed)


def _failed(given: Input, reason: str) -> FileCosts:
    return FileCosts(given.name, error=reason)


def _report_file(settings: Settings, function: str | None, versus: str, given: Input) -> FileCosts:
    try:
        document = load(given.name, given.read(), settings)
        return _report(assembled(document), function, versus)
    except (InputError, WrongUseError) as error:
        return _failed(given, str(error))


def _report(document: Document, function: str | None, versus: str) -> FileCosts:
    name, language = document.name, document.source.language
    if document.configuration.target.arch not in ("amdgcn", ""):
        return FileCosts(name, skipped="its target is not amdgcn")
    sections = [each for each in latest_functions(document, None) if function in (None, each.name)]
    if not versus:
        return FileCosts(name, list(reports_of(document, sections)))
    if language not in (Language.IR, Language.MIR):
        return FileCosts(name, skipped="LLVM compiles only IR and MIR")
    sides = []
    for choice in (document.settings.llvm, versus):
        required_llvm(choice, language)
        document.use_settings(replace(document.settings, llvm=choice))
        sides.append({each.function: each for each in reports_of(document, sections, explains=False)})
    return FileCosts(
        name, changes=[Change(name, old, sides[1][key]) for key, old in sides[0].items() if key in sides[1]]
    )
