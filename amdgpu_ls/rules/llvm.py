"""LLVM's own parser, verifier or code generator refused the code, or crashed on it.

## Why it matters
These are the errors that `llc` and `opt` would stop at: a value used before it is defined, a constant that
its type cannot hold, a register read while it holds nothing, an instruction that the processor lacks. They
come from the LLVM that `amdgpu-ls doctor` names, run in another process on the functions that changed. Unlike
`llc`, this reports every broken function, and puts each error on its own line.

An error is left out where another code already says the same, and is only info where a `not` or `XFAIL`
line expects it. An LLVM that crashes, hangs or floods its output costs one error. One that is too old for
the file costs none: that is `not-checked`.

## Wrong
```llvm
define i32 @next_square(i32 %x) {
  %square = mul i32 %next, %next
  %next = add i32 %x, 1
  ret i32 %square
}
```

## Right
```llvm
define i32 @next_square(i32 %x) {
  %next = add i32 %x, 1
  %square = mul i32 %next, %next
  ret i32 %square
}
```
"""

import re
from collections.abc import Iterable

from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Severity
from amdgpu_ls.rules.rule import Rule
from amdgpu_ls.text.span import Span

RULE = Rule("llvm", Severity.ERROR, __doc__, amdgpu_only=False)

_ABOUT_CONTROL_FLOW = re.compile(
    r"expected instruction opcode|[Tt]erminator|MBB |successor|predecessor|PHI |CFG|[Bb]asic [Bb]lock"
)
_CONTROL_FLOW_CODES = ("control-flow", "wait-in-terminators")
_CODES_THAT_LLVM_CHECKS = ("syntax", "unknown-name", "operand", *_CONTROL_FLOW_CODES)


def refusal(at: Span, message: str) -> Diagnostic:
    return Diagnostic(at, RULE.code, RULE.severity, message)


def is_said_by(own: Iterable[Diagnostic], finding: Diagnostic) -> bool:
    """Whether LLVM's finding only repeats one of ours in that section."""
    return any(_repeats(finding, other.code, other) for other in own if other.code in _CODES_THAT_LLVM_CHECKS)


def _repeats(finding: Diagnostic, code: str, own: Diagnostic) -> bool:
    if own.span.line <= finding.span.end_line and finding.span.line <= own.span.end_line:
        return True
    if code == "syntax":  # LLVM reads on over line ends, so it stumbles later than we do
        return own.span.line < finding.span.line or finding.message.startswith("expected")
    if code == "operand":  # LLVM's verifier often crashes on an operand that is missing
        return " crashed (" in finding.message
    return code in _CONTROL_FLOW_CODES and bool(_ABOUT_CONTROL_FLOW.search(finding.message))
