"""A FileCheck line is never checked, or its result cannot depend on the compiler.

## Why it matters

FileCheck passes over every line that is not exactly a directive with one of its prefixes, so the test goes
on passing whatever the compiler does. The causes are a prefix that no RUN line turns on, a missing colon and
a misspelt suffix.

A prefix that is switched off on purpose draws nothing: one that a disabled RUN line names (`XUN:`), one with
a mark such as `FIXME-GCN` or `XGCN`, and a line behind `COM:`. A run of lines with one unused prefix is one
finding.

A line that FileCheck reads is reported if it can never fail, as a `CHECK-NOT` with a misspelt instruction,
or never pass: a `CHECK-LABEL` of no function in the file, or a use of a variable that nothing defines.

## Wrong

```llvm
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck -check-prefix=GCN %s

; GCN-LABEL: empty:
; GCN-NXET: s_endpgm
define amdgpu_kernel void @empty() {
  ret void
}
```

## Right

```llvm
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck -check-prefix=GCN %s

; GCN-LABEL: empty:
; GCN: s_endpgm
define amdgpu_kernel void @empty() {
  ret void
}
```
"""

from collections.abc import Iterator
from itertools import groupby

from amdgpu_ls.passes.rewrite import Rewrite as Rewrite
from amdgpu_ls.rules.dead_check.impossible import impossible_checks
from amdgpu_ls.rules.dead_check.lookalikes import Cause, DeadLine, dead_lines
from amdgpu_ls.rules.finding import Finding, Severity
from amdgpu_ls.rules.finding import Fix as Fix
from amdgpu_ls.rules.finding import Safety as Safety
from amdgpu_ls.rules.respelling import respelling_in_comments
from amdgpu_ls.rules.rule import Rule
from amdgpu_ls.syntax.run_lines import Script
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.text.span import Span
from amdgpu_ls.text.wording import did_you_mean

_WHY = {
    Cause.NO_COLON: "`{word}` needs a colon straight after it",
    Cause.BAD_SUFFIX: "`{word}` is no FileCheck directive",
    Cause.BAD_PREFIX: "no RUN line turns on the prefix `{prefix}`",
    Cause.UNUSED_PREFIX: "no RUN line turns on the prefix `{prefix}`",
}


def check_comments(section: Section, script: Script) -> Iterator[Finding]:
    lines = enumerate(dead_lines(section, script))
    for _, run in groupby(lines, lambda each: (each[1].span.line - each[0], each[1].prefix, each[1].cause)):
        dead = [line for _, line in run]
        if dead[0].cause in (Cause.UNUSED_PREFIX, Cause.BAD_PREFIX):
            yield _finding(dead)
        else:
            yield from (_finding([line]) for line in dead)
    for span, why, meant in impossible_checks(section, script):
        fix = respelling_in_comments((span, meant)) if meant else None
        yield Finding(span, f"this check {why}{did_you_mean(meant)}", fix=fix)


def _finding(lines: list[DeadLine]) -> Finding:
    first = lines[0]
    what = "this line is" if len(lines) == 1 else f"these {len(lines)} lines are"
    message = f"{what} never checked: {_WHY[first.cause].format(word=first.word, prefix=first.prefix)}"
    if first.meant and first.cause is not Cause.NO_COLON:
        message += did_you_mean(first.meant)
    span = Span(*first.span.start, *lines[-1].span.end)
    changes = [(line.span, line.meant) for line in lines]
    fix = respelling_in_comments(*changes) if all(line.meant for line in lines) else None
    return Finding(span, message, fix=fix)


RULE = Rule("dead-check", Severity.WARNING, __doc__, check_comments=check_comments, amdgpu_only=False)
