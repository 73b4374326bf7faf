"""Assembly is unrolled, and made by scripts and macros, so one habit shows in hundreds of places."""

import re
from collections.abc import Hashable, Iterable, Iterator

from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Finding, Fix, Related

_FEWEST = 4
_MOST_LISTED = 3
_DETAIL = re.compile(r"`[^`]*`|;.*", re.DOTALL)


def once_per_pattern(found: Iterable[Finding | Diagnostic]) -> Iterator[Finding | Diagnostic]:
    """Of one rule's in one function. The first of each pattern tells of the others, and mends them too."""
    groups: dict[Hashable, list[Finding]] = {}
    for each in found:
        if isinstance(each, Diagnostic):
            yield each
        else:
            groups.setdefault((each.severity, each.pattern or _DETAIL.sub("", each.message)), []).append(each)
    for group in groups.values():
        yield from group if len(group) < _FEWEST else [_together(sorted(group, key=lambda each: each.span))]


def _together(group: list[Finding]) -> Finding:
    first, *others = group
    first.message += f"\nThe same pattern is in {len(others):,} other places in this function."
    first.related += tuple(Related(each.span, "it is here too") for each in others[:_MOST_LISTED])
    if first.fix:
        first.fix = _for_all(first.fix, [each.fix for each in others if each.fix])
    return first


def _for_all(fix: Fix, others: list[Fix]) -> Fix:
    """One that edits another's lines is left for the next round."""
    rewrite, taken, count = Rewrite(), set[int](), 0
    for each in (fix, *others):
        if each.safety is fix.safety and taken.isdisjoint(lines := each.rewrite.lines):
            rewrite.extend(each.rewrite)
            taken |= lines
            count += 1
    return Fix(f"{fix.title}, and mend {count - 1:,} like it", rewrite, fix.safety) if count > 1 else fix
