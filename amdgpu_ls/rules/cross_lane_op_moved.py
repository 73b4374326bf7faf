"""A pass moved a cross-lane operation to where other lanes are on.

## Why it matters
A permute, a DPP move, a swizzle or a `readfirstlane` takes its value from other lanes, so its result depends
on which lanes are on. Sunk into a divergent branch or below a kill, it reads lanes that are off, whose
registers may never have been written. Hoisted out of a branch or a loop, or merged with a like operation
outside it, it sees lanes that the program had left out. LLVM 22 does this to `V_PERMLANE64_B32`, which it
does not treat as convergent.

No single listing shows this fault. The rule compares a machine function before and after LLVM's passes, so it
is reported by the audit alone, and needs an LLVM. To keep the operation in place, give its result to an empty
`asm sideeffect` in the same block.

Moves by passes over IR are not checked, and neither are the compares that ballots become.

## Wrong
```llvm
; RUN: llc -mtriple=amdgcn -mcpu=gfx1100 -mattr=+wavefrontsize64 %s -o -
define amdgpu_cs void @mirror(i32 %x, i1 %wanted, ptr addrspace(1) %to) {
  %far = call i32 @llvm.amdgcn.permlane64.i32(i32 %x)
  br i1 %wanted, label %keep, label %done
keep:
  store i32 %far, ptr addrspace(1) %to
  br label %done
done:
  ret void
}
```

## Right
```llvm
; RUN: llc -mtriple=amdgcn -mcpu=gfx1100 -mattr=+wavefrontsize64 %s -o -
define amdgpu_cs void @mirror(i32 %x, i1 %wanted, ptr addrspace(1) %to) {
  %far = call i32 @llvm.amdgcn.permlane64.i32(i32 %x)
  call void asm sideeffect "", "v"(i32 %far)
  br i1 %wanted, label %keep, label %done
keep:
  store i32 %far, ptr addrspace(1) %to
  br label %done
done:
  ret void
}
```
"""

from collections.abc import Iterator

from amdgpu_ls.analysis.changes.cross_lane import Crossing, moves
from amdgpu_ls.analysis.changes.matching import Change
from amdgpu_ls.rules.finding import Finding, Severity
from amdgpu_ls.rules.rule import Rule

_WORDS = {
    Crossing.INTO_BRANCH: ("under a divergent branch, where lanes that it reads are off", "lanes part here"),
    Crossing.OUT_OF_BRANCH: (
        "outside its divergent branch or loop, where more lanes are on",
        "lanes part here",
    ),
    Crossing.BELOW: ("below a change of exec, where other lanes are on", "exec changes here"),
    Crossing.ABOVE: ("above a change of exec, where other lanes are on", "exec changes here"),
}


def check(change: Change) -> Iterator[Finding]:
    for operation, crossing, boundary, is_merged in moves(change):
        where, note = _WORDS[crossing]
        how = "is replaced by a like one" if is_merged else "is moved to run"
        yield Finding(operation, f"this cross-lane operation {how} {where}", related=[(boundary, note)])


RULE = Rule("cross-lane-op-moved", Severity.WARNING, __doc__, check_change=check)
