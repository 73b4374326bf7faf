"""A scalar from a divergent loop is read per lane after it.

## Why it matters
Lanes leave a divergent loop one by one, but an SGPR holds one value for the whole wave. After the loop every
lane reads what the last iteration wrote, and not what it saw when it left. A compare's lane mask is no
better: each iteration clears the bits of the lanes that are gone. LLVM calls this temporal divergence.

A value that each lane needs for itself must be copied to a VGPR inside the loop. The fix does that, with
`implicit $exec` on the copy so that no pass folds it away. A lane mask must be merged with that of the
iteration before, as `SI_IF_BREAK` does.

The rule is silent on values that are the same in every iteration, on merged masks, and on a scalar that only
scalar code reads. After control-flow lowering, a divergent loop is one that ends in a branch on exec. Values
are followed through spills.

## Wrong
```mir
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=none %s -o -
---
name: count
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $vgpr0
    %limit:vgpr_32 = COPY $vgpr0
    %zero:sreg_32 = S_MOV_B32 0
    %none:sreg_64 = S_MOV_B64 0
  bb.1:
    %left:sreg_64 = PHI %none, %bb.0, %gone, %bb.1
    %i:sreg_32 = PHI %zero, %bb.0, %next, %bb.1
    %next:sreg_32 = S_ADD_I32 %i, 1, implicit-def dead $scc
    %done:sreg_64 = V_CMP_GT_U32_e64 %next, %limit, implicit $exec
    %gone:sreg_64 = SI_IF_BREAK %done, %left, implicit-def dead $scc
    SI_LOOP %gone, %bb.1, implicit-def $exec, implicit-def dead $scc, implicit $exec
  bb.2:
    SI_END_CF %gone, implicit-def $exec, implicit-def dead $scc, implicit $exec
    $vgpr0 = V_MOV_B32_e32 %next, implicit $exec
    SI_RETURN implicit $vgpr0
...
```

## Right
```mir
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=none %s -o -
---
name: count
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $vgpr0
    %limit:vgpr_32 = COPY $vgpr0
    %zero:sreg_32 = S_MOV_B32 0
    %none:sreg_64 = S_MOV_B64 0
  bb.1:
    %left:sreg_64 = PHI %none, %bb.0, %gone, %bb.1
    %i:sreg_32 = PHI %zero, %bb.0, %next, %bb.1
    %next:sreg_32 = S_ADD_I32 %i, 1, implicit-def dead $scc
    %per_lane:vgpr_32 = COPY %next, implicit $exec
    %done:sreg_64 = V_CMP_GT_U32_e64 %next, %limit, implicit $exec
    %gone:sreg_64 = SI_IF_BREAK %done, %left, implicit-def dead $scc
    SI_LOOP %gone, %bb.1, implicit-def $exec, implicit-def dead $scc, implicit $exec
  bb.2:
    SI_END_CF %gone, implicit-def $exec, implicit-def dead $scc, implicit $exec
    $vgpr0 = V_MOV_B32_e32 %per_lane, implicit $exec
    SI_RETURN implicit $vgpr0
...
```
"""

from collections.abc import Iterator

from amdgpu_ls.analysis.temporal_divergence import stale_reads
from amdgpu_ls.model.context import MachineContext
from amdgpu_ls.passes.fixes.per_lane_copies import copy_in_loop
from amdgpu_ls.rules.finding import Finding, Fix, Severity
from amdgpu_ls.rules.rule import Rule


def check(context: MachineContext) -> Iterator[Finding]:
    taken: set[str] = set()
    for read in {(each.reader, each.operand): each for each in stale_reads(context)}.values():
        if read.is_mask:
            what = "a lane mask from a divergent loop, which has lost the bits of the lanes that left early"
            advice = "merge each iteration's mask with the one before"
        else:
            what = "a scalar from a divergent loop, so lanes that left early read the last iteration's value"
            advice = "copy it to a VGPR inside the loop"
        copied = copy_in_loop(context, read, taken)
        is_direct = any(result.overlaps(read.operand.registers) for result in read.writer.defs)
        yield Finding(
            read.reader.span_of(read.operand),
            f"`{read.operand.spelling}` {'is' if is_direct else 'depends on'} {what}; {advice}",
            related=[
                (read.writer, "each iteration overwrites it here, for all lanes"),
                (read.exit, "lanes leave the loop one by one here"),
            ],
            fix=Fix(f"Copy `{read.operand.spelling}` to a VGPR inside the loop", copied) if copied else None,
        )


RULE = Rule("sgpr-after-divergent-loop", Severity.WARNING, __doc__, check_machine=check)
