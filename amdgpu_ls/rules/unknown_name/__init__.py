"""There is no such opcode, register, class, block, stack object, value, global, type, metadata or intrinsic.

## Why it matters

LLVM refuses the file. The message names the nearest name that does exist, and the quick fix takes it.

An intrinsic needs no declaration. A declared `llvm.*` function that LLVM 22 does not know is reported only
when it is plainly a misspelling, since it may be an older or a newer LLVM's. Opcodes, physical registers and
classes are checked for AMDGPU alone.

## Wrong

```mir
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=none %s -o -
---
name: zero
body: |
  bb.0:
    $vgpr0 = V_MOV_B32_e23 0, implicit $exec
    S_ENDPGM 0
...
```

## Right

```mir
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=none %s -o -
---
name: zero
body: |
  bb.0:
    $vgpr0 = V_MOV_B32_e32 0, implicit $exec
    S_ENDPGM 0
...
```
"""

from amdgpu_ls.rules.finding import Basis, Severity
from amdgpu_ls.rules.rule import Holds, InAudit, Rule
from amdgpu_ls.rules.unknown_name.ir import check_globals, check_ir
from amdgpu_ls.rules.unknown_name.mir import check_mir

RULE = Rule(
    "unknown-name",
    Severity.ERROR,
    __doc__,
    check_ir,
    check_mir,
    check_globals,
    amdgpu_only=False,
    basis=Basis.NAMES,
    in_audit=InAudit(Holds.NEVER),
)
