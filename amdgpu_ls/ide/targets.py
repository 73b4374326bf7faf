"""Which processor the text under the cursor is for."""

from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.isa.target import Target
from amdgpu_ls.model.configuration import configurations, target_for
from amdgpu_ls.syntax.filecheck import is_filecheck, prefixes_of
from amdgpu_ls.syntax.run_lines import RunLine, Script, read_script


def target_at(cursor: Cursor) -> Target:
    return cursor.context.target if cursor.context else cursor.configuration.target


def may_be_amdgcn(target: Target) -> bool:
    """The tables hold for it, or nothing says that they do not."""
    return target.is_amdgcn or not target.arch


def targets_checked_by(cursor: Cursor, prefix: str) -> list[Target]:
    """Those of the RUN lines that turn a FileCheck prefix on. They need not include the editor's own."""
    runs = tuple(run for run in read_script(cursor.source.sections).runs if prefix in _prefixes(run))
    attributes = cursor.context.attributes if cursor.context else {}
    checked = (
        configurations(Script(runs), cursor.module.triple, cursor.configuration.overrides) if runs else ()
    )
    targets = [target_for(configuration, attributes) for configuration in checked]
    return list(dict.fromkeys(target for target in targets if target.arch)) or [target_at(cursor)]


def _prefixes(run: RunLine) -> set[str]:
    return {name for command in run.commands if is_filecheck(command) for name in prefixes_of(command)}
