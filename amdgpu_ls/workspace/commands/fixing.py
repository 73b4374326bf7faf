"""Applies fixes to a file."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from amdgpu_ls.isa.target import Target
from amdgpu_ls.llvm.assembler.code_objects import is_binary
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Basis, Safety, Severity
from amdgpu_ls.rules.runner import check_function
from amdgpu_ls.syntax.section import Kind, Section
from amdgpu_ls.text.buffer import edited
from amdgpu_ls.text.encoding import to_bytes
from amdgpu_ls.text.span import Edit
from amdgpu_ls.workspace.background.with_llvm import check_with_llvm, check_without_llvm
from amdgpu_ls.workspace.documents.assembly_document import AssemblyDocument
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.files.reading import InputError, load
from amdgpu_ls.workspace.files.saving import ChangedMeanwhileError, replace_contents
from amdgpu_ls.workspace.files.workers import Input, for_each
from amdgpu_ls.workspace.settings import Settings

# One fix often settles other findings too, so at first each function gets one at a time.
_CAREFUL_ROUNDS = 16
_MOST_ROUNDS = 200
_TRIES = 3
_FILECHECK = re.compile(
    r"(?m:^)(?>.*?RUN:).*\bFileCheck\b"
    r"|[;#][ \t]*(?:CHECK[-\w]*|\w[-\w]*-(?:NEXT|SAME|LABEL|DAG|NOT|EMPTY|COUNT-\d+)):"
)
_NAME = re.compile(r"[%@$][-\w.]+")


class FixOptions(NamedTuple):
    unsafe: bool
    """Also those that may change what the code computes."""
    force: bool
    """Also in files with FileCheck lines."""


class Fixed(NamedTuple):
    name: str
    applied: int = 0
    data: bytes | None = None
    """For standard input: the text, fixed or not."""
    note: str = ""
    """Why fixes were held back."""
    error: str = ""
    """Why the file could not be written."""


def fix_files(inputs: Sequence[Input], settings: Settings, options: FixOptions) -> Iterator[Fixed]:
    return for_each(partial(fix_file, settings=settings, options=options), inputs, _unfixed)


def _unfixed(given: Input, reason: str) -> Fixed:
    return Fixed(given.name, data=given.data, error=reason)


def fix_file(given: Input, settings: Settings, options: FixOptions) -> Fixed:
    """A file that cannot be read is left for the check that follows to report."""
    for _ in range(_TRIES):
        try:
            return _fix_once(given, replace(settings, audit=False), options)
        except ChangedMeanwhileError:
            continue
        except InputError:
            return Fixed(given.name, data=given.data)
        except OSError as error:
            return Fixed(given.name, error=error.strerror or str(error))
    return Fixed(given.name, error="it keeps changing")


def _fix_once(given: Input, settings: Settings, options: FixOptions) -> Fixed:
    old = given.read()
    if is_binary(old):
        return Fixed(given.name, data=given.data)
    document = load(given.name, old, settings, every_configuration=True)
    fixer = _Fixer(document, options.unsafe)
    if not options.force and _FILECHECK.search(document.buffer.text()):
        note = "left alone, as it has FileCheck lines and may be wrong on purpose; --force fixes it"
        return Fixed(given.name, data=given.data, note=note if fixer.fixable() else "")
    count = fixer.fix_all()
    new = to_bytes(document.buffer.text())
    if given.data is None and new != old:
        replace_contents(given.name, old, new)
    note = "some fixes suit only some of its RUN lines and were not applied; --mcpu picks a processor"
    return Fixed(given.name, count, None if given.data is None else new, note if fixer.held_back else "")


class _Fixer:
    def __init__(self, document: Document, unsafe: bool) -> None:
        self.held_back = False
        self._allowed = (Safety.SAFE, Safety.UNSAFE) if unsafe else (Safety.SAFE,)
        self._document = document
        self._failed: set[tuple[str, str, str]] = set()

    def fix_all(self) -> int:
        """Until none is left. A fix that brings a new error, or brings back an earlier text, is undone."""
        document, count = self._document, 0
        text = document.buffer.text()
        seen = {hash(text)}
        careful_until = _CAREFUL_ROUNDS
        for round_number in range(_MOST_ROUNDS):
            is_careful = round_number < careful_until
            chosen = self._choose(is_careful)
            if not chosen:
                break
            errors = self._errors()
            new = edited(text, [edit for _, edits in chosen for edit in edits])
            self._become(new)
            worse = {name for name, _ in self._errors() - errors}
            if not worse and hash(new) not in seen:
                text, count = new, count + len(chosen)
                seen.add(hash(new))
                continue
            self._become(text)
            guilty = [found for found, _ in chosen if found.section.name in worse] or [f for f, _ in chosen]
            if is_careful:
                self._failed.update(map(_identity, guilty))
            careful_until = round_number + _CAREFUL_ROUNDS
        return count

    def fixable(self) -> list[Diagnostic]:
        """A hint or an info is no fault: a test leaves such things in on purpose."""
        document = self._document
        document.check()
        if Safety.UNSAFE in self._allowed:
            check_without_llvm(document)
        if isinstance(document, AssemblyDocument) and document.awaits_expansion:
            check_with_llvm(document)
        elif any(
            self._may_fix(found) and found.severity is Severity.ERROR for found in document.diagnostics()
        ):
            check_with_llvm(document, only_llvm=True)  # a newer LLVM may accept what our tables do not
        found = [d for d in document.diagnostics() if self._may_fix(d) and _identity(d) not in self._failed]
        # A line that does not parse may read a register that a fix would take for free.
        broken = {
            d.section for d in document.diagnostics() if d.basis is Basis.GRAMMAR and d.severity.is_alarm
        }
        return [d for d in found if d.section not in broken or d.basis.is_spelling]

    def _may_fix(self, found: Diagnostic) -> bool:
        return bool(found.fix and found.fix.safety in self._allowed and found.severity.is_alarm)

    def _choose(self, is_careful: bool) -> list[tuple[Diagnostic, list[Edit]]]:
        by_section: dict[Section, list[Diagnostic]] = {}
        for found in self.fixable():
            by_section.setdefault(found.section, []).append(found)
        self.held_back = False
        chosen: list[tuple[Diagnostic, list[Edit]]] = []
        declared: set[object] = set()
        for section, findings in by_section.items():
            names = set(_NAME.findall("\n".join(section.code.lines)))
            taken: set[object] = set()
            for found, edits in self._agreed(section, findings):
                lines = {line for edit in edits for line in range(edit.span.line, edit.span.end_line + 1)}
                # Two fixes may each pick the same unused name, or declare the same function.
                fresh = {name for edit in edits for name in _NAME.findall(edit.text)} - names
                declares = {line for edit in edits for line in edit.text.split("\n") if "declare " in line}
                if edits and taken.isdisjoint({*lines, *fresh}) and declared.isdisjoint(declares):
                    taken |= {*lines, *fresh}
                    declared |= declares
                    chosen.append((found, edits))
                    if is_careful:
                        break
        return chosen

    def _agreed(
        self, section: Section, findings: list[Diagnostic]
    ) -> Iterator[tuple[Diagnostic, list[Edit]]]:
        """Opcodes and their encodings differ by processor, so in MIR each must ask for the very same edit."""
        asked = self._asked_by_target(section) if section.kind is Kind.MIR_FUNCTION else []
        for found in findings:
            edits = found.fix_edits()
            if all(tuple(edits) in each for each in asked):
                yield found, edits
            else:
                self.held_back = True

    def _asked_by_target(self, section: Section) -> list[set[tuple[Edit, ...]]]:
        contexts = [self._document.context(section, each) for each in self._document.configurations]
        asked: dict[Target, set[tuple[Edit, ...]]] = {context.target: set() for context in contexts}
        if len(asked) == 1:
            return []
        for context in contexts:
            fixes = (each.fix for each in check_function(context))
            asked[context.target].update(tuple(fix.rewrite.edits(section)) for fix in fixes if fix)
        return list(asked.values())

    def _become(self, text: str) -> None:
        self._document.follow(self._document.buffer.replace_all(text))

    def _errors(self) -> Counter[tuple[str, str]]:
        """By function and code. LLVM's are left out, as it is not asked in every round."""
        self._document.check()
        known = (pair for cache in self._document.caches.values() for pair in cache.found.items())
        return Counter(
            (section.name, diagnostic.code)
            for section, found in known
            for diagnostic in found
            if diagnostic.severity is Severity.ERROR
        )


def _identity(found: Diagnostic) -> tuple[str, str, str]:
    section = found.section
    return section.name, found.code, section.lines[found.span.line - section.start]
