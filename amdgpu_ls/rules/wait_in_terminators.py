"""A wait stands after its block's first terminator.

## Why it matters
Only terminators may follow a block's first terminator, so LLVM's machine verifier rejects the function.
Below a conditional branch the wait is also skipped whenever the branch is taken. It happens when a pass
sinks a wait down to the branch, past `_term` copies, or puts one directly after a write that is a
terminator.

The fix moves the wait above the first terminator and merges it with a wait that is there, in that wait's
spelling. Where a terminator is the write that an `S_WAITCNT_DEPCTR` guards, the wait goes to the top of each
successor. If that would be too late, because a later terminator reads the register, the `_term`
instructions above the wait become plain ones.

## Wrong
```mir
# RUN: llc -mtriple=amdgcn -mcpu=gfx1100 -run-pass=none %s -o -
---
name: copy_out
body: |
  bb.0:
    $sgpr4 = S_LOAD_DWORD_IMM $sgpr0_sgpr1, 0, 0
    $sgpr6 = S_MOV_B32_term $sgpr2
    S_WAITCNT 64519
    S_BRANCH %bb.1

  bb.1:
    S_ENDPGM 0, implicit $sgpr4
...
```

## Right
```mir
# RUN: llc -mtriple=amdgcn -mcpu=gfx1100 -run-pass=none %s -o -
---
name: copy_out
body: |
  bb.0:
    $sgpr4 = S_LOAD_DWORD_IMM $sgpr0_sgpr1, 0, 0
    S_WAITCNT 64519
    $sgpr6 = S_MOV_B32_term $sgpr2
    S_BRANCH %bb.1

  bb.1:
    S_ENDPGM 0, implicit $sgpr4
...
```
"""

from collections.abc import Iterator

from amdgpu_ls.analysis.terminator_waits import guarded_terminators, stray_waits
from amdgpu_ls.isa.waits import is_wait
from amdgpu_ls.model.context import MirContext
from amdgpu_ls.passes.waits.terminator_waits import relocate
from amdgpu_ls.rules.finding import Finding, Fix, Safety, Severity
from amdgpu_ls.rules.rule import InAudit, Rule


def check(context: MirContext) -> Iterator[Finding]:
    if not any(map(is_wait, context.function.opcodes)):
        return
    for block in context.function.blocks:
        # A label that did not parse would make two blocks look like one.
        if block in context.function.opaque_blocks or not (stray := stray_waits(block)):
            continue
        relocation = relocate(context, stray)
        for wait in stray.waits:
            guarded = guarded_terminators(context, wait)
            advice = (
                "it guards a terminator, so it cannot move up past it" if guarded else "move it above them"
            )
            related = {stray.first_terminator: "the block's terminators start here"}
            related |= dict.fromkeys(guarded, "the wait guards this terminator")
            yield Finding(
                wait,
                f"this wait stands among the block's terminators, where LLVM allows nothing else; {advice}",
                related=related.items(),
                fix=relocation and Fix(*relocation, Safety.SAFE),
            )


RULE = Rule(
    "wait-in-terminators",
    Severity.ERROR,
    __doc__,
    check_mir=check,
    in_audit=InAudit(shows_as=("control-flow", "llvm")),
)
