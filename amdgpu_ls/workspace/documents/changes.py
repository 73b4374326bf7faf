"""What an edit has changed, beyond the text of the sections that it replaced."""

from amdgpu_ls.model.assembly_target import target_signs_of
from amdgpu_ls.model.ir.outline import outline_of
from amdgpu_ls.model.module import header_of
from amdgpu_ls.model.stage_evidence import traces_of
from amdgpu_ls.syntax.asm.sections import AsmSection
from amdgpu_ls.syntax.check_names import check_names
from amdgpu_ls.syntax.run_lines import lit_directives
from amdgpu_ls.syntax.section import Kind, Language, Section
from amdgpu_ls.syntax.source import Resplit


def with_same_code(resplit: Resplit) -> dict[Section, Section]:
    """Each added section that differs from a removed one in comments alone, with that one."""
    old = {section.meaning: section for section in resplit.removed}
    return {new: twin for new in resplit.added if (twin := old.get(new.meaning))}


def changes_script(resplit: Resplit) -> bool:
    return _directives(resplit.removed) != _directives(resplit.added)


def changes_check_names(resplit: Resplit) -> bool:
    return check_names(resplit.removed) != check_names(resplit.added)


def changes_module(resplit: Resplit, language: Language) -> bool:
    return _outside_view(resplit.removed, language) != _outside_view(resplit.added, language)


def _directives(sections: list[Section]) -> list[tuple[str, str]]:
    return [(found.keyword, found.text) for section in sections for found in lit_directives(section)]


def _outside_view(sections: list[Section], language: Language) -> list[object]:
    """What other sections can see of these."""
    if language is Language.ASM:
        return [
            (target_signs_of(each), each.surroundings.file)
            for each in sections
            if isinstance(each, AsmSection)
        ]
    return [
        header_of(section) if _shows_only_header(section, language) else section.code.lines
        for section in sections
        if section.is_ir
    ] + [(section.name, traces_of(section)) for section in sections if section.kind is Kind.MIR_FUNCTION]


def _shows_only_header(ir: Section, language: Language) -> bool:
    """A machine function sees into its IR function, and a definition may follow a `}` on its line."""
    return ir.is_function and language is not Language.MIR and not outline_of(ir).symbols
