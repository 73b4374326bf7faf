"""The compiled code behaves otherwise than its source.

## Why it matters
Most miscompiles are simply a wrong value, which no rule about waits or lanes describes. So the audit runs
each function before and after LLVM on the same generated inputs, and compares what they
return, export, store and pass to calls. A finding is a fault of LLVM, unless the function relies on something
that LLVM does not promise. `amdgpu-ls blame` names the pass, and saves a reproducer.

It is on the first value that goes wrong, or else on the store or return. The message has a small input on
which to check it by hand. Where the source's result is undefined, any result is right, and an input with
undefined behaviour or a data race is no evidence. A more specific code in the same function takes its place.

A function that cannot be run is `not-checked`, and so is every function where NumPy is missing.

## Wrong
LLVM 22 makes a negation of this subtraction, which gives -0.0 for 0.0 - 0.0.

```llvm
; RUN: llc -mtriple=amdgcn -mcpu=gfx1100 %s -o -
define float @fall(float %height, float %rate) {
  %down = fsub float 0.0, %height
  %speed = fmul float %down, %rate
  ret float %speed
}
```

## Right
```llvm
; RUN: llc -mtriple=amdgcn -mcpu=gfx1100 %s -o -
define float @fall(float %height, float %rate) {
  %down = fneg float %height
  %speed = fmul float %down, %rate
  ret float %speed
}
```
"""

from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Severity
from amdgpu_ls.rules.rule import Holds, InAudit, Rule

# The simulator knows nothing of time or of a test's comments, so these never explain what it finds.
_UNRELATED = frozenset({"missing-wait", "hazard", "dead-check", "run-line", "internal-error"})


def _is_explained_by(own: Diagnostic, other: Diagnostic) -> bool:
    shares_a_run = (
        not own.configurations or not other.configurations or {*own.configurations} & {*other.configurations}
    )
    return other.severity.is_alarm and other.code not in _UNRELATED and bool(shares_a_run)


RULE = Rule(
    "wrong-value", Severity.WARNING, __doc__, in_audit=InAudit(Holds.WHEN_RUN), gives_way_to=_is_explained_by
)
