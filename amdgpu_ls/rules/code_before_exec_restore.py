"""Vector code stands above the instruction that restores exec in a block where lanes rejoin.

## Why it matters
After a divergent `if` or loop, the join block starts with `$exec = S_OR $exec, saved`. Until then only the
lanes that took the last path are on, and none at all if the branch was skipped. A spill, a reload or a copy
placed above the restore misses the other lanes, which later read garbage. LLVM 22's register allocator can
put a spill there when a scalar instruction precedes the restore.

Scalar code, `V_READLANE`, `V_WRITELANE` and whole-wave code do not depend on exec, and may stand there.
Where LLVM has dropped the branch around a short `if`, only spills and reloads are reported.

The fix moves the restore above the vector code.

## Wrong
```mir
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=none %s -o -
---
name: rejoin
body: |
  bb.0:
    $sgpr6_sgpr7 = S_AND_SAVEEXEC_B64 $vcc, implicit-def $exec, implicit-def dead $scc, implicit $exec
    S_CBRANCH_EXECZ %bb.2, implicit $exec
  bb.1:
    $vgpr0 = V_MOV_B32_e32 1, implicit $exec
  bb.2:
    $vgpr1 = V_MOV_B32_e32 $vgpr0, implicit $exec
    $exec = S_OR_B64 $exec, $sgpr6_sgpr7, implicit-def dead $scc
    S_ENDPGM 0, implicit $vgpr1
...
```

## Right
```mir
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=none %s -o -
---
name: rejoin
body: |
  bb.0:
    $sgpr6_sgpr7 = S_AND_SAVEEXEC_B64 $vcc, implicit-def $exec, implicit-def dead $scc, implicit $exec
    S_CBRANCH_EXECZ %bb.2, implicit $exec
  bb.1:
    $vgpr0 = V_MOV_B32_e32 1, implicit $exec
  bb.2:
    $exec = S_OR_B64 $exec, $sgpr6_sgpr7, implicit-def dead $scc
    $vgpr1 = V_MOV_B32_e32 $vgpr0, implicit $exec
    S_ENDPGM 0, implicit $vgpr1
...
```
"""

from collections.abc import Iterator

from amdgpu_ls.analysis.masks.joins import joins
from amdgpu_ls.machine.banks import is_vector
from amdgpu_ls.machine.exec_mask import obeys_exec
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.model.context import MachineContext
from amdgpu_ls.passes.fixes.hoisting import hoist
from amdgpu_ls.rules.finding import Finding, Fix, Severity
from amdgpu_ls.rules.rule import Rule


def check(context: MachineContext) -> Iterator[Finding]:
    for restore, skip, above in joins(context):
        early = [instruction for instruction in above if _is_vector_code(context, instruction)]
        moved = hoist(context, [restore], early[0]) if early else None
        for instruction in early:
            yield Finding(
                instruction,
                "this runs before exec is restored, so it misses the lanes that rejoin here; put it below",
                related=[(skip, "lanes are off on the way from here"), (restore, "they are turned on here")],
                fix=Fix("Restore exec first", moved) if moved else None,
            )


def _is_vector_code(context: MachineContext, instruction: MachineInstr) -> bool:
    """A copy into a VGPR obeys exec without saying so."""
    if instruction.name == "COPY" and len(instruction.operands) > 1:
        result, source = instruction.operands[:2]
        return (
            is_vector(context.function, result)
            and not source.is_undef
            and result.registers != source.registers
        )
    return obeys_exec(instruction)


RULE = Rule("code-before-exec-restore", Severity.WARNING, __doc__, check_machine=check)
