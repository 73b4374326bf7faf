"""Code follows a terminator, a block has none, or successors or phis do not match the branches.

## Why it matters

Passes trust that a block ends with its terminators, that `successors:` lists where they lead, and that a phi
has one value for each way into its block. When these disagree, LLVM refuses the function, or places code on a
path that never runs. A wait after a terminator is reported as `wait-in-terminators`.

## Wrong

```llvm
define i32 @pick(i1 %flag) {
entry:
  br i1 %flag, label %then, label %done
then:
  br label %done
done:
  %result = phi i32 [ 1, %then ]
  ret i32 %result
}
```

## Right

```llvm
define i32 @pick(i1 %flag) {
entry:
  br i1 %flag, label %then, label %done
then:
  br label %done
done:
  %result = phi i32 [ 1, %then ], [ 0, %entry ]
  ret i32 %result
}
```
"""

from amdgpu_ls.rules.control_flow.ir import check_ir
from amdgpu_ls.rules.control_flow.mir import check_mir
from amdgpu_ls.rules.finding import Basis, Severity
from amdgpu_ls.rules.rule import Holds, InAudit, Rule

RULE = Rule(
    "control-flow",
    Severity.ERROR,
    __doc__,
    check_ir,
    check_mir,
    amdgpu_only=False,
    basis=Basis.BODY,
    in_audit=InAudit(Holds.AT_THE_END, shows_as=("llvm",)),
)
