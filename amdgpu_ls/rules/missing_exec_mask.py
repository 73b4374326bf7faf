"""A `vcc` branch tests a mask in which lanes that are off have their bits set.

## Why it matters
`S_CBRANCH_VCCZ` and `S_CBRANCH_VCCNZ` look at every bit of `vcc` and ignore exec. A compare gives lanes
that are off a 0, but a negation turns that into 1. The branch then goes the same way whatever the active
lanes computed, and only when the wave is not full, so the fault hides in small tests.

A mask that is the same in every lane, such as -1, is no fault, and one made from exec alone asks whether
the wave is full. Masks are followed through copies, halves and spills. One whose bits cannot be seen is no
evidence: a live-in, a load, or a compare made before exec was narrowed.

The fix ANDs the mask with exec. It keeps SCC and `vcc` where they are read later.

## Wrong
```mir
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=none %s -o -
---
name: negated
body: |
  bb.0:
    %low:sreg_64 = V_CMP_LT_U32_e64 $vgpr0, 16, implicit $exec
    %high:sreg_64 = S_NOT_B64 %low, implicit-def dead $scc
    $vcc = COPY %high
    S_CBRANCH_VCCNZ %bb.0, implicit $vcc
  bb.1:
    S_ENDPGM 0
...
```

## Right
```mir
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=none %s -o -
---
name: negated
body: |
  bb.0:
    %low:sreg_64 = V_CMP_LT_U32_e64 $vgpr0, 16, implicit $exec
    %high:sreg_64 = S_NOT_B64 %low, implicit-def dead $scc
    $vcc = S_AND_B64 $exec, %high, implicit-def dead $scc
    S_CBRANCH_VCCNZ %bb.0, implicit $vcc
  bb.1:
    S_ENDPGM 0
...
```
"""

from collections.abc import Iterator

from amdgpu_ls.analysis.masks.lane_masks import unmasked_branches
from amdgpu_ls.model.context import MachineContext
from amdgpu_ls.passes.mask_branches import mask_with_exec
from amdgpu_ls.rules.finding import Finding, Fix, Severity
from amdgpu_ls.rules.rule import Rule


def check(context: MachineContext) -> Iterator[Finding]:
    taken: set[str] = set()
    for branch, culprits in unmasked_branches(context).items():
        masked = mask_with_exec(context, branch, taken)
        yield Finding(
            branch,
            "this branch also tests lanes that are off, and their bits may be set; AND the mask with exec",
            related=[(culprit, "the bits of lanes that are off are set here") for culprit in culprits],
            fix=Fix("AND the condition with exec", masked) if masked else None,
        )


RULE = Rule("missing-exec-mask", Severity.ERROR, __doc__, check_machine=check)
