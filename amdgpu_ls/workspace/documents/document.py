"""One file: its text, what it is compiled as, and what has been found in it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.isa.versions import TABLES_VERSION
from amdgpu_ls.model.configuration import Configuration, configurations, preferred
from amdgpu_ls.model.context import AnyContext
from amdgpu_ls.model.ir.globals import read_ir_globals
from amdgpu_ls.model.module import Module, ModuleView, Reads
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.final_newline import check_final_newline
from amdgpu_ls.rules.finding import Basis, Severity
from amdgpu_ls.rules.llvm_fixes import with_fix
from amdgpu_ls.rules.merging import merge, without_repeats
from amdgpu_ls.rules.not_checked import is_gap, not_checked, once_each
from amdgpu_ls.rules.rule import spelling_rules
from amdgpu_ls.rules.runner import check_ahead, check_comments, check_function, check_globals, internal_error
from amdgpu_ls.syntax.filecheck import runs_filecheck
from amdgpu_ls.syntax.run_lines import Script, read_script
from amdgpu_ls.syntax.section import Kind, Language, Section
from amdgpu_ls.syntax.source import Resplit, Source
from amdgpu_ls.text.buffer import Splice
from amdgpu_ls.text.span import Position, Span
from amdgpu_ls.workspace.background.job_state import Background
from amdgpu_ls.workspace.documents.changes import (
    changes_check_names,
    changes_module,
    changes_script,
    with_same_code,
)
from amdgpu_ls.workspace.documents.contexts import RecentContexts
from amdgpu_ls.workspace.documents.diagnostic_cache import DiagnosticCache
from amdgpu_ls.workspace.documents.silencing import Silencer, is_selected
from amdgpu_ls.workspace.settings import Settings

CODE, COMMENTS = "code", "comments"
_LINES_IN_ONE_STEP = 200
_UNREAD = "the rules pass over this, which LLVM reads but their tables lack; a newer amdgpu-ls may know it"


class Document:
    def __init__(
        self,
        name: str,
        text: str,
        language: Language,
        settings: Settings,
        *,
        every_configuration: bool = False,
    ) -> None:
        """`name` is a path or a URI. The editor checks one configuration, and the command line every one."""
        self.name = name
        self.version = 0
        self.source = Source(text, language)
        self.buffer = self.source.buffer
        self.settings = settings
        self.module = Module(self.source.sections)
        self.caches = {
            CODE: DiagnosticCache(self.source.sections),
            COMMENTS: DiagnosticCache(self.source.sections, reads_comments=True),
        }
        self.background = Background(self.source)
        self.test_failures: dict[int, list[Diagnostic]] = {}
        """From running the test, by the line of the lens that ran it. Any edit clears them."""
        self.epoch = 0
        """Grows when something changes that any function may depend on."""
        self.configurations: tuple[Configuration, ...] = ()
        self.checked_configurations: tuple[Configuration, ...] = ()
        self._every_configuration = every_configuration
        self._chosen_label = ""
        self._llvm_version = TABLES_VERSION
        self._silencer = Silencer(self.source)
        self._contexts = RecentContexts()
        self._reads: dict[Section, list[Reads]] = {}
        self._script = Script()
        self._read_script()
        self._configure()

    @property
    def configuration(self) -> Configuration:
        """The one that hovers, hints and previews use."""
        chosen = [each for each in self.configurations if each.label == self._chosen_label]
        return chosen[0] if chosen else preferred(self.configurations)

    @property
    def script(self) -> Script:
        """With its RUN lines where they now stand."""
        return read_script(self.source.sections) if self._script.runs else self._script

    def choose_configuration(self, label: str) -> None:
        self._chosen_label = label
        self._configure()

    def use_settings(self, settings: Settings) -> None:
        if (settings.llvm, settings.audit) != (self.settings.llvm, self.settings.audit):
            self.background.use(None)
            self._llvm_version = TABLES_VERSION
        self.settings = settings
        self._configure()

    def use_llvm_version(self, version: int) -> bool:
        """That of the chosen LLVM, once it is found. Whether the document is to be checked again."""
        is_change, self._llvm_version = version != self._llvm_version, version
        if is_change:
            self._configure()
        return is_change

    def context(self, section: Section, configuration: Configuration | None = None) -> AnyContext:
        return self._contexts.get(section, configuration or self.configuration, self.module)

    def written_line(self, line: int) -> int:
        """In the user's file. It differs only where this text was made from that."""
        return line

    def cursor(self, position: Position) -> Cursor:
        section = self.source.section_at(position.line)
        context = self.context(section) if section.is_function else None
        return Cursor(self.source, self.module, self.configuration, section, position, context)

    def follow(self, splice: Splice) -> None:
        """Catch up with a change to the buffer. Sections that it does not touch keep their results."""
        resplit = self._resplit(splice)
        script_changed = changes_script(resplit) or (self._script.runs and changes_check_names(resplit))
        module_changed = changes_module(resplit, self.source.language)
        if script_changed:
            was_test = runs_filecheck(self._script)
            self._read_script()
            self.caches[COMMENTS].forget(self.source.sections)
            if runs_filecheck(self._script) != was_test:
                self.background.forget()
        if module_changed:
            self._revalidate()
        if script_changed or module_changed:
            self._configure()

    @property
    def is_checked(self) -> bool:
        """By the product's own rules."""
        return not self.caches[CODE].pending and not self.caches[COMMENTS].pending

    def check_next(self) -> bool:
        """One short step, so that a caller can answer requests in between. True if it finished a section."""
        section = self._next_section()
        if self._is_long_function(section):
            with suppress(Exception):  # checking the section meets it again, and reports it
                if check_ahead(self.context(section)):
                    return False
        self._check_section(section)
        return True

    def check_spelling(self) -> bool:
        """The first step for an edited long function: its syntax, names and operands.

        True if that is worth showing before the rest. It is not if another finding would blink meanwhile.
        """
        cache, rules = self.caches[CODE], spelling_rules()
        if len(cache.pending) != 1 or not self._is_long_function(section := self._next_section()):
            return False
        if not cache.dropped_codes <= rules.keys():
            return False
        found = []
        with suppress(Exception):  # checking the section meets it again, and reports it
            context = self.context(section)
            found = merge([(context.configuration, check_function(context, rules.values()))])
        if is_news := bool(cache.dropped_codes) or not all(map(is_gap, found)):
            cache.record_part(section, found)
            for each in [*self.caches[COMMENTS].pending]:
                self._check_comments(each)
        return is_news

    def check(self) -> None:
        while not self.is_checked:
            self._check_section(self._next_section())

    def diagnostics(self) -> list[Diagnostic]:
        """What is known so far, in the order of the file."""
        found = [
            kept.placed(section, in_comments=cache.reads_comments)
            for cache in self.caches.values()
            for section, diagnostics in cache.found.items()
            for diagnostic in diagnostics
            if (kept := self._unless_excused(section, diagnostic))
        ]
        found += [each.placed(at) for at, each in self.background.diagnostics()]
        found += [failure for failures in self.test_failures.values() for failure in failures]
        shown = self.shown(found + check_final_newline(self.source, self.checked_configurations))
        if any(each.severity is Severity.ERROR or is_gap(each) for each in shown):
            return shown
        # What kept LLVM from a function is expected or ignored, and the rest must not look clean for that.
        gaps = self.shown(self.background.passed_over(self.checked_configurations))
        return sorted([*shown, *gaps], key=lambda each: each.span)

    def _unless_excused(self, section: Section, own: Diagnostic) -> Diagnostic | None:
        """What only LLVM can read is no fault, but the rules see nothing in it."""
        if not self.background.excuses(section, own):
            return own
        is_unread = own.basis in (Basis.GRAMMAR, Basis.NAMES) and section.is_function
        return not_checked(own, _UNREAD) if is_unread and self.configuration.target.is_amdgcn else None

    def gaps(self) -> list[Diagnostic]:
        """Those that say what was not checked."""
        return list(filter(is_gap, self.diagnostics()))

    def diagnostics_on(self, span: Span) -> list[Diagnostic]:
        """The faults on the span's lines. A request can come before the check that follows an edit."""
        for section in self.source.sections_in(range(span.line, span.end_line + 1)):
            self._check_section(section)
        faults = (each for each in self.diagnostics() if not is_gap(each))
        found = (d for d in faults if d.span.line <= span.end_line and span.line <= d.span.end_line)
        return [with_fix(d, self.context(d.section)) if d.section.is_function else d for d in found]

    def wanted(self, found: Iterable[Diagnostic]) -> list[Diagnostic]:
        """Those that are on, and repeat no other. To ignore a fault is to ignore its repeats too."""
        by_section: dict[Section, list[Diagnostic]] = {}
        for each in found:
            if is_selected(each, self.settings):
                by_section.setdefault(self.source.section_at(each.span.line), []).append(each)
        told = (each for group in by_section.values() for each in without_repeats(group))
        return [each for each in told if self._silencer.allows(each, self.settings)]

    def shown(self, found: Iterable[Diagnostic]) -> list[Diagnostic]:
        """As the user gets them."""
        wanted = self.wanted(found)
        merged = [*(each for each in wanted if not is_gap(each)), *once_each(filter(is_gap, wanted))]
        shown = (each.labelled() for each in merged)
        return sorted(shown, key=lambda diagnostic: (diagnostic.span, diagnostic.code, diagnostic.message))

    def _resplit(self, splice: Splice) -> Resplit:
        resplit = self.source.resplit(splice)
        same_code = with_same_code(resplit)
        for cache in self.caches.values():
            cache.follow(resplit, same_code)
        self.background.follow(resplit, same_code)
        self._silencer.follow(resplit)
        self._contexts.follow(resplit.removed, same_code)
        self._reads |= {new: self._reads[old] for new, old in same_code.items() if old in self._reads}
        for section in resplit.removed:
            self._reads.pop(section, None)
        self.module = self.module.after(*resplit)
        self.test_failures.clear()
        return resplit

    def _read_script(self) -> None:
        self._script = read_script(self.source.sections)

    def _next_section(self) -> Section:
        return next(iter(self.caches[CODE].pending or self.caches[COMMENTS].pending))

    def _is_long_function(self, section: Section) -> bool:
        is_owed = section.is_function and section in self.caches[CODE].pending
        return is_owed and len(section.code.lines) > _LINES_IN_ONE_STEP

    def _check_section(self, section: Section) -> None:
        if section in self.caches[CODE].pending:
            self.caches[CODE].record(section, self._check_code(section))
        if section in self.caches[COMMENTS].pending:
            self._check_comments(section)

    def _check_comments(self, section: Section) -> None:
        self.caches[COMMENTS].record(section, list(check_comments(section, self._script)))

    def _check_code(self, section: Section) -> list[Diagnostic]:
        try:
            if section.is_function:
                contexts = [self.context(section, each) for each in self.checked_configurations]
                self._reads[section] = [context.module.reads for context in contexts]
                return merge([(context.configuration, check_function(context)) for context in contexts])
            if section.kind is Kind.IR_GLOBALS:
                view = ModuleView(self.module)
                self._reads[section] = [view.reads]
                diagnostics = list(check_globals(read_ir_globals(section.code.lines), view))
                return merge([(each, diagnostics) for each in self.checked_configurations])
        except Exception as error:
            return [internal_error("this part of the file was not checked", error, Span(0, 0, 0, 0))]
        return []

    def _find_configurations(self) -> tuple[Configuration, ...]:
        return configurations(
            self._script, self.module.triple, self.settings.overrides(), self.module.shared_target
        )

    def _configure(self) -> None:
        found = self._find_configurations()
        self.configurations = tuple(replace(each, llvm_version=self._llvm_version) for each in found)
        checked = self.configurations if self._every_configuration else (self.configuration,)
        if checked != self.checked_configurations:
            self.checked_configurations = checked
            self.epoch += 1
            for cache in self.caches.values():
                cache.forget(self.source.sections)
            self.background.forget()

    def _revalidate(self) -> None:
        self.epoch += 1
        self.caches[CODE].forget(
            section
            for section, reads in self._reads.items()
            if not all(map(self.module.still_answers, reads))
        )
        self.background.forget()
