"""The finding and the fix for a name that is not there, but is close to one that is."""

from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.rules.finding import Finding, Fix, Safety
from amdgpu_ls.text.span import Span
from amdgpu_ls.text.wording import did_you_mean

_LONGEST_SHOWN = 120


def respelling(span: Span, spelling: str) -> Fix:
    rewrite = Rewrite()
    rewrite.replace(span, spelling)
    return Fix(f"Change to `{spelling}`", rewrite, Safety.GUESS)


def respelling_in_comments(*changes: tuple[Span, str]) -> Fix:
    """The spans count the section's own lines. The first change gives the title."""
    rewrite = Rewrite()
    for span, spelling in changes:
        rewrite.replace_anywhere(span, spelling)
    return Fix(f"Change to `{changes[0][1]}`", rewrite, Safety.GUESS)


def no_such(what: str, name: str, span: Span, meant: str | None = None, sigil: str = "") -> Finding:
    """`span` holds the sigil and the name."""
    message = f"there is no {what} `{sigil}{name[:_LONGEST_SHOWN]}`"
    if not meant:
        return Finding(span, message)
    return Finding(span, message + did_you_mean(sigil + meant), fix=respelling(span, sigil + meant))
