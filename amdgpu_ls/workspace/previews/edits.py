"""Previews of quick fixes and built-in passes. They are made on the document's thread."""

from collections.abc import Iterable, Sequence

from amdgpu_ls.llvm.programs.failures import WrongUseError
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import AnyContext
from amdgpu_ls.passes.registry import NotApplicable, built_in_passes
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.runner import internal_error
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.text.buffer import Buffer, edited
from amdgpu_ls.text.span import Edit, Span
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.documents.functions import functions_of
from amdgpu_ls.workspace.previews.notes import moved_notes
from amdgpu_ls.workspace.previews.request import Request
from amdgpu_ls.workspace.previews.view import SUFFIXES, View


def offered_passes(document: Document, section: Section) -> list[str]:
    """The built-in passes that may have work in a function. None is run."""
    context = document.context(section)
    return [
        name
        for name, each in built_in_passes().items()
        if not each.why_not(context) and each.has_work(context)
    ]


def pass_edits(document: Document, function: str, name: str) -> tuple[list[Edit], list[tuple[int, str]]]:
    """With the reasons for them, by line. If there is no edit, the one reason says why."""
    if name not in built_in_passes():
        raise WrongUseError(f"`{name}` is no built-in pass")
    (section,) = functions_of(document, function)
    context = document.context(section)
    rewrites = _rewrites(context)
    try:
        if name not in rewrites:
            rewrites[name] = built_in_passes()[name].run(context)
    except NotApplicable as reason:
        return [], [(section.span.line, f"{name} does not apply to `{function}`: {reason}")]
    except Exception as error:  # it costs this pass, and not the other actions in the menu
        bug = internal_error(f"{name} did not run", error, section.span)
        return [], [(section.span.line, bug.message)]
    if not (rewrite := rewrites[name]):
        return [], [(section.span.line, f"{name} has nothing to change in `{function}`")]
    return rewrite.edits(section), [(section.file_line(at.line), why) for at, why in rewrite.reasons]


def pass_caveat(document: Document, function: str, name: str) -> str | None:
    """Why the pass may be previewed, but not applied."""
    (section,) = functions_of(document, function)
    return built_in_passes()[name].caveat(document.context(section))


def pass_view(document: Document, request: Request) -> View:
    edits, notes = pass_edits(document, request.function, request.passes)
    if edits and (caveat := pass_caveat(document, request.function, request.passes)):
        notes = [(edits[0].span.line, f"not to be applied: {caveat}"), *notes]
        return _view(document, request.passes, edits, notes)._replace(edits=None)
    return _view(document, request.passes, edits, notes)


class FollowedFix:
    """Finds one fix again after edits, by the text of its line and its place in its function."""

    def __init__(self, document: Document, request: Request) -> None:
        self._request = request
        section = document.source.section_at(request.line)
        self._owner = section.kind, section.name
        self._row = request.line - section.start
        self._text = "".join(document.buffer.lines[request.line : request.line + 1])

    def view(self, document: Document) -> View:
        title, (kind, name) = self._request.title, self._owner
        if name and not any((each.kind, each.name) == (kind, name) for each in document.source.sections):
            raise WrongUseError(f"there is no function `{name}`")
        found = min(self._candidates(document), key=self._distance, default=None)
        if found is None:
            return _view(document, title, [], [(0, f"there is nothing left for “{title}” to fix")])
        self._row, self._text = found.span.line - found.section.start, document.buffer.lines[found.span.line]
        return _view(document, title, found.fix_edits(), [(found.span.line, f"fixes: {found.message}")])

    def _candidates(self, document: Document) -> Iterable[Diagnostic]:
        request = self._request
        for section in document.source.sections:
            if (section.kind, section.name) == self._owner:
                for found in document.diagnostics_on(Span(section.start, 0, section.stop - 1, 0)):
                    is_alike = found.fix and (found.code, found.fix.title) == (request.code, request.title)
                    if is_alike and not all(self._distance(found)[:2]):
                        yield found

    def _distance(self, found: Diagnostic) -> tuple[bool, int, int]:
        line, column, *_ = found.span
        return (
            found.section.lines[line - found.section.start] != self._text,
            abs(line - found.section.start - self._row),
            abs(column - self._request.column),
        )


@analysis
def _rewrites(context: AnyContext) -> dict[str, Rewrite]:
    """A context outlives edits to other functions and to comments, and so do these."""
    return {}


def _view(document: Document, title: str, edits: Sequence[Edit], notes: list[tuple[int, str]]) -> View:
    source = document.buffer.text()
    text = edited(source, edits)
    moved = moved_notes(document.buffer.lines, Buffer(text).lines, edits, notes)
    return View(title, SUFFIXES[document.source.language], text, source, edits=edits, notes=moved)
