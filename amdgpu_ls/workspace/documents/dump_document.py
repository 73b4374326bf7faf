"""A document that holds pass dumps: each function is read in the module and at the stage of its own dump."""

import re
from collections import Counter
from copy import copy
from dataclasses import replace
from functools import cached_property

from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.model.configuration import Configuration, configurations
from amdgpu_ls.model.context import AnyContext
from amdgpu_ls.model.dump import Dumps, Printing
from amdgpu_ls.model.module import Module
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Basis, Severity
from amdgpu_ls.rules.not_checked import is_gap, not_checked
from amdgpu_ls.syntax.dump.sections import DumpSection
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.text.buffer import Splice
from amdgpu_ls.text.span import Position, Span
from amdgpu_ls.workspace.background.job_run import heading
from amdgpu_ls.workspace.documents.document import CODE, COMMENTS, Document

_OPERATION = re.compile(r"@llvm\.[\w.]+|\b[A-Z]+_[A-Z0-9_]*[A-Z0-9]|\b[A-Z]{3,}\b")
_CUT_OFF = "the end of this function is not checked: its dump is cut off; save all that llc printed"
_NO_FUNCTION = (
    "nothing is checked: no whole function was found in this dump; llc prints them to standard error, "
    "with -print-after-all or -print-after=PASS"
)

_Kind = tuple[str, bool]
"""A code, and whether it is an alarm."""


class DumpDocument(Document):
    @cached_property
    def dumps(self) -> Dumps:
        return Dumps(self.source.sections)

    def context(self, section: Section, configuration: Configuration | None = None) -> AnyContext:
        configuration, printing = configuration or self.configuration, self.dumps.printings[section]
        if printing.target.runs:
            (configuration,) = configurations(printing.target, configuration.triple, configuration.overrides)
        staged = replace(configuration, stage=configuration.overrides.stage or printing.stage)
        return self._contexts.get(section, staged, printing.module)

    def cursor(self, position: Position) -> Cursor:
        """Its names lead to its own dump, and not to their namesakes in all the others."""
        cursor = super().cursor(position)
        cursor.source = copy(self.source)
        cursor.source.sections = list(self.dumps.visible_from(cursor.section))
        cursor.module = Module(cursor.source.sections)
        return cursor

    def follow(self, splice: Splice) -> None:
        old = self.dumps.printings
        resplit = self._resplit(splice)
        self.dumps = Dumps(self.source.sections)
        cache = self.caches[CODE]
        cache.forget(resplit.added)
        ir_changed = any(section.is_ir for section in (*resplit.removed, *resplit.added))
        for section, printing in self.dumps.printings.items():
            if section in old and self._is_stale(old[section], printing, ir_changed):
                cache.forget([section])
                self.epoch += 1
        self._configure()

    def check_spelling(self) -> bool:
        """Nobody types a dump."""
        return False

    def diagnostics(self) -> list[Diagnostic]:
        """A fault shows in the first dump that has it. A dump is a record, so nothing offers to edit it."""
        known, pending = self.caches[CODE].found, self.caches[CODE].pending
        histories: dict[str, _History] = {}
        found: list[Diagnostic] = []
        for section, printing in self.dumps.printings.items() if known else ():
            if section not in pending and _is_worth_checking(printing):
                history = histories.setdefault(section.name, _History())
                here = known.get(section, [])
                new = history.new_in(section, [each for each in here if not is_gap(each)])
                found += (_placed(each, printing) for each in (*new, *filter(is_gap, here)))
        if not any(map(_is_worth_checking, self.dumps.printings.values())):
            found.append(
                not_checked(Span(0, 0, 0, 0), _NO_FUNCTION)._replace(section=self.source.sections[0])
            )
        return self.shown(found)

    def _check_section(self, section: Section) -> None:
        self.caches[COMMENTS].record(section, [])
        if section in self.caches[CODE].pending:
            printing = self.dumps.printings.get(section)
            found = self._check_code(section) if printing and _is_worth_checking(printing) else []
            if printing and printing.section.is_cut_off and _is_worth_checking(printing):
                found.append(not_checked(heading(section), _CUT_OFF))
            kept = (_in_a_dump(diagnostic, printing.section) for diagnostic in found if printing)
            self.caches[CODE].record(section, [diagnostic for diagnostic in kept if diagnostic])

    def _is_long_function(self, section: Section) -> bool:
        printing = self.dumps.printings.get(section)
        return bool(printing and _is_worth_checking(printing)) and super()._is_long_function(section)

    def _is_stale(self, old: Printing, new: Printing, ir_changed: bool) -> bool:
        if (old.setting, old.wave_size, old.is_repeat) != (new.setting, new.wave_size, new.is_repeat):
            return True
        may_differ = ir_changed or _sources(old) != _sources(new)
        return may_differ and not all(map(new.module.still_answers, self._reads.get(new.section, ())))

    def _read_script(self) -> None:
        """The RUN lines in a log are lit's account of what it did."""


def _sources(printing: Printing) -> object:
    whole = printing.whole
    return printing.ir, whole and (whole.first, len(whole.sections), whole is printing.dump)


def _is_worth_checking(printing: Printing) -> bool:
    """A loop that is printed alone lacks the code that gives its values their meaning."""
    return not printing.section.is_fragment and not printing.is_repeat


def _in_a_dump(diagnostic: Diagnostic, section: DumpSection) -> Diagnostic | None:
    """LLVM printed this code, so what our grammar or tables lack is a matter of its version."""
    basis = diagnostic.basis
    if basis in (Basis.DECLARATIONS, Basis.INTRINSICS) or (basis is Basis.BODY and section.is_cut_off):
        return None
    return diagnostic._replace(severity=Severity.INFO) if basis.is_spelling else diagnostic


def _placed(diagnostic: Diagnostic, printing: Printing) -> Diagnostic:
    found, banner = diagnostic.placed(printing.section).labelled(), printing.dump.banner
    since = f" (first seen {banner.label})" if banner and printing.previous and not is_gap(found) else ""
    return found._replace(message=found.message + since, fix=None)


class _History:
    """One function's faults so far. Passes rename registers and move code, so the operation names a fault."""

    def __init__(self) -> None:
        self._seen: Counter[tuple[_Kind, str]] = Counter()
        self._last: Counter[_Kind] = Counter()
        self._last_in_ir: Counter[_Kind] = Counter()

    def new_in(self, section: Section, diagnostics: list[Diagnostic]) -> list[Diagnostic]:
        """Passes also change operations, so a fault that takes another's place is the same one."""
        keys = [_key(section, diagnostic) for diagnostic in diagnostics]
        kinds = Counter(kind for kind, _ in keys)
        known = Counter(keys) & self._seen
        replaced = (self._last | self._last_in_ir) - Counter(kind for kind, _ in known.elements())
        new = []
        for diagnostic, key in zip(diagnostics, keys, strict=True):
            if known[key]:
                known[key] -= 1
            elif replaced[key[0]]:
                replaced[key[0]] -= 1
            else:
                new.append(diagnostic)
        self._seen |= Counter(keys)
        self._last = kinds
        if section.is_ir:
            self._last_in_ir = kinds
        return new


def _key(section: Section, diagnostic: Diagnostic) -> tuple[_Kind, str]:
    operation = _OPERATION.search(section.code.lines[diagnostic.span.line])
    return (diagnostic.code, diagnostic.severity.is_alarm), operation[0] if operation else ""
