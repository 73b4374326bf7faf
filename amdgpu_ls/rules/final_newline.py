"""The one `syntax` error that lies in a file's end, and in none of its code."""

from collections.abc import Sequence

from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.rules import syntax
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Fix, Safety
from amdgpu_ls.rules.merging import merge
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.syntax.source import Source
from amdgpu_ls.text.span import Span

_END_OF_DOCUMENT = "..."


def check_final_newline(source: Source, configurations: Sequence[Configuration]) -> list[Diagnostic]:
    """llc takes a `...` with nothing after it for a key. We add a newline, so only a RUN line's llc fails."""
    last = source.sections[-1]
    if source.language is not Language.MIR or last.lines[-1] != _END_OF_DOCUMENT:
        return []
    span = Span.on_line(len(last.lines) - 1, 0, len(_END_OF_DOCUMENT))
    rewrite = Rewrite()
    rewrite.replace_anywhere(span, f"{_END_OF_DOCUMENT}\n")
    message = "llc cannot read a file that ends in `...` with no newline after it"
    fix = Fix("Add the final newline", rewrite, Safety.SAFE)
    found = Diagnostic(span, syntax.RULE.code, syntax.RULE.severity, message, fix=fix)
    merged = merge([(each, [found]) for each in configurations if each.tool == "llc"])
    return [each.placed(last, in_comments=True) for each in merged]
