"""lit's boolean expressions over features, as far as they can be decided without a build of LLVM."""

import platform
import re

_TOKEN = re.compile(r"(?:\{\{.*?\}\}|[-+=.\w])+")
_LONGEST = 1000
# `?` is a feature that only a build knows. The operators come in their order of precedence.
_STEPS = [
    (re.compile(pattern), result)
    for pattern, result in (
        (r"\(([TF?])\)", r"\1"),
        (r"!T", "F"),
        (r"!F", "T"),
        (r"!\?", "?"),
        (r"F&&[TF?]|[TF?]&&F", "F"),
        (r"T&&([T?])", r"\1"),
        (r"\?&&[T?]", "?"),
        (r"(?<![&!])(?:T\|\|[TF?]|[TF?]\|\|T)(?!&)", "T"),
        (r"(?<![&!])F\|\|([F?])(?!&)", r"\1"),
        (r"(?<![&!])\?\|\|[F?](?!&)", "?"),
    )
]


def surely_holds(conditions: str) -> bool:
    """Whether one of an `XFAIL` line's conditions holds on this machine, whatever the build."""
    return any(each.strip() == "*" or _value(each) == "T" for each in conditions[:_LONGEST].split(","))


def _value(condition: str) -> str:
    text = "".join(_TOKEN.sub(lambda found: _feature(found[0]), condition).split())
    while step := next((step for step in _STEPS if step[0].search(text)), None):
        text = step[0].sub(step[1], text, count=1)
    return text


def _feature(name: str) -> str:
    if name.startswith("system-") and "{{" not in name:
        return "T" if name == f"system-{platform.system().lower()}" else "F"
    return "T" if name == "true" else "?"
