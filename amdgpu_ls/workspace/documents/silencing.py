"""Which codes the settings and a file's comments turn off."""

from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.not_checked import is_gap
from amdgpu_ls.rules.rule import all_rules
from amdgpu_ls.syntax.ignore_comments import ignored_in_file, ignored_on
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.syntax.source import Resplit, Source
from amdgpu_ls.workspace.settings import Settings


class Silencer:
    """A section's comments are read once, and not before the file has a diagnostic."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._unread = set(source.sections)
        self._file_codes: dict[Section, frozenset[str]] = {}
        self._off: frozenset[str] | None = None

    def follow(self, resplit: Resplit) -> None:
        for section in resplit.removed:
            self._unread.discard(section)
            self._file_codes.pop(section, None)
        self._unread.update(resplit.added)
        self._off = None

    def allows(self, diagnostic: Diagnostic, settings: Settings) -> bool:
        """Only a rule can be turned off, so a check that did not finish never looks clean."""
        if self._unread:
            self._file_codes |= {each: codes for each in self._unread if (codes := ignored_in_file(each))}
            self._unread = set()
        if self._off is None:
            self._off = frozenset().union(*self._file_codes.values())
        if diagnostic.code not in all_rules():
            return True
        ignored = {*settings.ignore, *self._off, *ignored_on(self._source.buffer.lines, diagnostic.span.line)}
        is_ignored = diagnostic.code in ignored or (diagnostic.about and ignored.issuperset(diagnostic.about))
        return not is_ignored


def is_selected(diagnostic: Diagnostic, settings: Settings) -> bool:
    """To select a code is to rely on its silence, so it brings along what says that it was not checked."""
    selected = set(settings.select)
    if not selected or diagnostic.code in selected or diagnostic.code not in all_rules():
        return True
    return is_gap(diagnostic) and not selected.isdisjoint(diagnostic.about or selected)
