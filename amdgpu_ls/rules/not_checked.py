"""Something that you would take as checked was not.

## Why it matters
No finding should mean no fault. So whatever keeps a rule, LLVM's verifiers or the audit from some code is
reported, with the remedy: no processor is named, there is no LLVM that can read the file, or a RUN line
needs something that is not run. Each reason comes once for a file, on the first function that it concerns.

It is info, so it leaves the exit status alone. `check` counts it in its summary, and VS Code shows it in the
status bar. What you turned off yourself, with `--llvm none`, `--no-audit` or `--ignore`, is not reported.
`--select` keeps it for the codes that are selected.

## Wrong
```mir
# RUN: llc -mtriple=amdgcn -start-after=branch-relaxation %s -o -
---
name: load
body: |
  bb.0:
    $sgpr0 = S_LOAD_DWORD_IMM $sgpr4_sgpr5, 0, 0
    S_WAITCNT 0
    S_ENDPGM 0, implicit $sgpr0
...
```

## Right
```mir
# RUN: llc -mtriple=amdgcn -mcpu=gfx942 -start-after=branch-relaxation %s -o -
---
name: load
body: |
  bb.0:
    $sgpr0 = S_LOAD_DWORD_IMM $sgpr4_sgpr5, 0, 0
    S_WAITCNT 0
    S_ENDPGM 0, implicit $sgpr0
...
```
"""

from collections.abc import Iterable, Iterator

from amdgpu_ls.isa.target import Target
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Severity
from amdgpu_ls.rules.rule import Rule, code_of_comparison
from amdgpu_ls.text.span import Located
from amdgpu_ls.text.wording import counted

RULE = Rule("not-checked", Severity.INFO, __doc__, amdgpu_only=False)


def not_checked(at: Located, message: str, about: Iterable[str] = ()) -> Diagnostic:
    """The message reads `WHAT is not checked: REASON; REMEDY`, and a rule's `check` may yield the result.

    Its first line is what makes two the same, so details of one place go on a second.
    """
    return Diagnostic(at.span, RULE.code, RULE.severity, message, about=tuple(about))


def not_compared(at: Located, reason: str) -> Diagnostic:
    return not_checked(at, f"values are not compared: {reason}", [code_of_comparison()])


def why_no_processor(target: Target) -> str:
    """The reason and the remedy."""
    if target.cpu and not target.cpu.startswith("generic"):
        return (
            f"the processor `{target.cpu}` is not known; give one like it with --mcpu, or the setting `mcpu`"
        )
    return "no processor is named; give one with --mcpu, or the setting `mcpu`"


def is_gap(diagnostic: Diagnostic) -> bool:
    return diagnostic.code == RULE.code


def once_each(gaps: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
    """For each reason in a file, the first, which also tells of the others."""
    by_reason: dict[str, list[Diagnostic]] = {}
    for gap in sorted(gaps, key=lambda each: each.span):
        by_reason.setdefault(gap.message.partition("\n")[0], []).append(gap)
    for first, *rest in by_reason.values():
        others = [span for span in dict.fromkeys(each.span for each in rest) if span != first.span]
        labels = [each.configurations for each in (first, *rest)]
        more = f"\nThe same goes for {counted(len(others), 'other place')}." if others else ""
        yield first._replace(
            message=first.message + more,
            configurations=tuple(dict.fromkeys(sum(labels, ()))) if all(labels) else (),
        )
