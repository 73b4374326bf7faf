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

from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Basis, Severity
from amdgpu_ls.rules.rule import Rule
from amdgpu_ls.text.span import Span

_ABOUT_CONTROL_FLOW = re.compile(
    r"expected instruction opcode|[Tt]erminator|MBB |successor|predecessor|PHI |CFG|[Bb]asic [Bb]lock"
)
_CONTROL_FLOW_CODES = ("control-flow", "wait-in-terminators")
_CODES_THAT_LLVM_CHECKS = ("syntax", "unknown-name", "operand", *_CONTROL_FLOW_CODES)


def refusal(at: Span, message: str, *, is_crash: bool = False) -> Diagnostic:
    return Diagnostic(at, RULE.code, RULE.severity, message, basis=Basis.CRASH if is_crash else RULE.basis)


def _repeats(refused: Diagnostic, own: Diagnostic) -> bool:
    """The message is LLVM's, and is all that it says of the kind of error."""
    if own.code not in _CODES_THAT_LLVM_CHECKS:
        return False
    if own.span.line <= refused.span.end_line and refused.span.line <= own.span.end_line:
        return True
    if own.basis is Basis.GRAMMAR:  # LLVM reads on over line ends, so it stumbles later than we do
        return own.span.line < refused.span.line or refused.message.startswith("expected")
    if own.basis is Basis.OPERANDS:  # LLVM's verifier often crashes on an operand that is missing
        return refused.basis is Basis.CRASH
    return own.code in _CONTROL_FLOW_CODES and bool(_ABOUT_CONTROL_FLOW.search(refused.message))


RULE = Rule("llvm", Severity.ERROR, __doc__, amdgpu_only=False, gives_way_to=_repeats)
