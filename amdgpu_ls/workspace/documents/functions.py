"""Which of a document's functions a command is about."""

from collections.abc import Iterable

from amdgpu_ls.llvm.programs.failures import WrongUseError
from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.model.stage import Stage
from amdgpu_ls.syntax.nearest import nearest
from amdgpu_ls.syntax.section import Language, Section
from amdgpu_ls.text.wording import did_you_mean
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.documents.dump_document import DumpDocument


def is_own_function(document: Document, section: Section) -> bool:
    """In a MIR file, not one of the embedded IR."""
    return section.is_function and not (section.is_ir and document.source.language is Language.MIR)


def own_functions(document: Document, lines: range | None = None) -> list[Section]:
    source = document.source
    sections = source.sections if lines is None else source.sections_in(lines)
    return [section for section in sections if is_own_function(document, section)]


def functions_of(document: Document, name: str | None = None) -> list[Section]:
    """Those that passes work on, or the one of that name. Raises `WrongUseError`."""
    if document.source.language is Language.DUMP:
        raise WrongUseError("passes cannot run on a dump; take the IR or MIR that it was made from")
    if document.source.language is Language.ASM:
        raise WrongUseError("passes cannot run on assembly; take the IR or MIR that it was made from")
    return _named(own_functions(document), name)


def _named(sections: list[Section], name: str | None) -> list[Section]:
    if name is None:
        return sections
    if named := [section for section in sections if section.name == name]:
        return named[:1]
    meant = nearest(name, {section.name for section in sections})
    raise WrongUseError(f"there is no function `{name}`{did_you_mean(meant)}")


def latest_functions(document: Document, name: str | None) -> list[Section]:
    """Of any document. A dump gives each function as it was last printed."""
    if not isinstance(document, DumpDocument):
        return _named(own_functions(document), name)
    return [each.section for each in document.dumps.latest.values() if name in (None, each.section.name)]


def name_for_passes_at(document: Document, line: int) -> str:
    """The name of the function that passes work on there, or ""."""
    sections = own_functions(document, range(line, line + 1))
    return sections[0].name if sections and document.source.language in (Language.IR, Language.MIR) else ""


def function_name_at(document: Document, line: int) -> str:
    """Outside any, the file's only one: a kernel is opened with the cursor on its first line."""
    if (section := document.source.section_at(line)).is_function:
        return section.name
    sections = own_functions(document)
    return sections[0].name if len(sections) == 1 else ""


def earliest_stage(
    document: Document, sections: Iterable[Section], configuration: Configuration | None = None
) -> Stage:
    """Where llc must resume to compile them all."""
    stages = (document.context(section, configuration).stage for section in sections if not section.is_ir)
    return min(stages, default=Stage.IR)
