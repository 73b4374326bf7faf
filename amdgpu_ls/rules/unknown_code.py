"""An `ignore` comment names a code that does not exist.

## Why it matters

That part of the comment turns nothing off. Its other codes still count.

## Wrong

```llvm
; amdgpu-ls: ignore-file[dead-chek]
define void @empty() {
  ret void
}
```

## Right

```llvm
; amdgpu-ls: ignore-file[dead-check]
define void @empty() {
  ret void
}
```
"""

from collections.abc import Iterator

from amdgpu_ls.rules.finding import Finding, Severity
from amdgpu_ls.rules.respelling import respelling_in_comments
from amdgpu_ls.rules.rule import Rule, all_rules
from amdgpu_ls.syntax.ignore_comments import named_codes
from amdgpu_ls.syntax.nearest import sparing_nearest
from amdgpu_ls.syntax.run_lines import Script
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.text.wording import did_you_mean


def check_comments(section: Section, _script: Script) -> Iterator[Finding]:
    suggest = sparing_nearest()
    for code, span in named_codes(section):
        if code in all_rules():
            continue
        message = f"`{code}` is no code that can be turned off"
        if meant := suggest(code, all_rules()):
            yield Finding(span, message + did_you_mean(meant), fix=respelling_in_comments((span, meant)))
        else:
            yield Finding(span, f"{message}; `amdgpu-ls rule` lists them")


RULE = Rule("unknown-code", Severity.WARNING, __doc__, check_comments=check_comments, amdgpu_only=False)
