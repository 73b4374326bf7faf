"""What one checker has found in each section of a document, and which sections it still owes."""

from collections import OrderedDict
from collections.abc import Iterable

from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.not_checked import is_gap
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.syntax.source import Resplit


class DiagnosticCache:
    """A section's diagnostics go as soon as they may be stale, so none that is here is out of date."""

    def __init__(self, sections: Iterable[Section], *, reads_comments: bool = False) -> None:
        self.reads_comments = reads_comments
        """Its spans then count a section's own lines, and not its code lines."""
        self.pending = OrderedDict.fromkeys(sections)
        """The section that was edited last comes first."""
        self.found: dict[Section, list[Diagnostic]] = {}
        """Only of sections that have any, so that publishing does not grow with a clean file."""
        self.dropped_codes: set[str] = set()
        """Of what edits have removed from `found`, until all is checked again."""

    def record(self, section: Section, diagnostics: list[Diagnostic]) -> None:
        """A result for a section that has since been replaced is dropped."""
        if section in self.pending:
            self.record_part(section, diagnostics)
            del self.pending[section]
        if not self.pending:
            self.dropped_codes.clear()

    def record_part(self, section: Section, diagnostics: list[Diagnostic]) -> None:
        """The section is still owed."""
        if diagnostics:
            self.found[section] = diagnostics
        else:
            self.found.pop(section, None)

    def forget(self, sections: Iterable[Section]) -> None:
        for section in sections:
            self._drop(section)
            self.pending[section] = None

    def follow(self, resplit: Resplit, same_code: dict[Section, Section]) -> None:
        """`same_code` maps an added section to the removed one that differs from it in comments alone."""
        for section in reversed(resplit.added):
            twin = None if self.reads_comments else same_code.get(section)
            if twin is None or twin in self.pending:
                self.pending[section] = None
                self.pending.move_to_end(section, last=False)
            elif twin in self.found:
                self.found[section] = self.found[twin]
        for section in resplit.removed:
            self.pending.pop(section, None)
            self._drop(section)

    def _drop(self, section: Section) -> None:
        self.dropped_codes.update(each.code for each in self.found.pop(section, ()) if not is_gap(each))
