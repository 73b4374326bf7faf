"""A RUN line names a processor, a feature or a pass that does not exist.

## Why it matters
`llc` only warns of a processor or a feature that it does not know, and then compiles for something else, so
the test can pass without testing what it names. With an unknown pass it stops, and nothing here can compile
the file either. The message names the nearest name that exists, and the quick fix takes it.

A name is known if any LLVM from 16 to 24 has it, or the one that is [in use](llvm.md#which-llvm), such as
your own build. A line under `not` is left alone, and so is one whose warning the test checks. Other targets'
lines are not read.

## Wrong
```llvm
; RUN: llc -mtriple=amdgcn -mcpu=gfx924 %s -o -
define amdgpu_kernel void @nothing() {
  ret void
}
```

## Right
```llvm
; RUN: llc -mtriple=amdgcn -mcpu=gfx942 %s -o -
define amdgpu_kernel void @nothing() {
  ret void
}
```
"""

import re
from collections.abc import Iterator

from amdgpu_ls.model.invocation import invocations
from amdgpu_ls.model.run_names import RunName, unknown_names
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Basis, Finding, Severity
from amdgpu_ls.rules.not_checked import not_checked
from amdgpu_ls.rules.respelling import respelling_in_comments
from amdgpu_ls.rules.rule import Rule
from amdgpu_ls.syntax.run_lines import MOST_COMMANDS, RunLine, Script, lit_directives, read_script
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.text.span import Span
from amdgpu_ls.text.wording import did_you_mean

_TOO_LONG = f"a RUN line is read only up to {MOST_COMMANDS} commands; split it into several"


def check_comments(section: Section, script: Script) -> Iterator[Finding | Diagnostic]:
    if not any(each.keyword == "RUN" for each in lit_directives(section)):
        return
    found: dict[Span, RunName] = {}
    for run in read_script([section]).runs:
        if run.is_cut_off:
            yield not_checked(_whole(section, run), _TOO_LONG)
        for invocation in invocations(run.commands):
            for unknown in () if invocation.expects_failure else unknown_names(invocation):
                if not _is_expected(section, unknown):
                    found[_place(section, run, unknown.name)] = unknown
    severity = Severity.INFO if script.expected_to_fail else None
    yield from (_finding(span, unknown, severity) for span, unknown in found.items())


def _is_expected(section: Section, unknown: RunName) -> bool:
    return any(f"{unknown.name}' is not a recognized" in line for line in section.lines)


def _place(section: Section, run: RunLine, name: str) -> Span:
    """On the line itself, or else in the `DEFINE` that it comes from."""
    word = re.compile(rf"(?:[=,(]\s*['\"]?[-+]?|\s['\"]?[-+]?)({re.escape(name)})(?![-\w.=])")
    own = range(run.line - section.start, run.end_line - section.start + 1)
    defining = (each.row for each in lit_directives(section) if each.keyword.endswith("DEFINE"))
    for row in (*own, *defining):
        if found := word.search(section.lines[row]):
            return Span.on_line(row, *found.span(1))
    return _whole(section, run)


def _whole(section: Section, run: RunLine) -> Span:
    row = run.line - section.start
    return Span.on_line(row, section.lines[row].find("RUN:"), len(section.lines[row]))


def _finding(span: Span, unknown: RunName, severity: Severity | None) -> Finding:
    meant, is_on_name = unknown.meant, span.end_column - span.column == len(unknown.name)
    fix = respelling_in_comments((span, meant)) if meant and is_on_name else None
    advice = did_you_mean(meant) or "; if your own build has it, choose that with --llvm"
    return Finding(span, f"there is no {unknown.kind} `{unknown.name}`{advice}", fix=fix, severity=severity)


RULE = Rule(
    "run-line", Severity.ERROR, __doc__, check_comments=check_comments, amdgpu_only=False, basis=Basis.OPTIONS
)
