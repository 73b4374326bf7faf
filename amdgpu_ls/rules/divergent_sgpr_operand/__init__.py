"""A per-lane value goes where one scalar is required, and LLVM builds no waterfall loop for it.

## Why it matters
An SGPR holds one value for the whole wave. For a buffer's descriptor or an indirect call, LLVM loops over
the lanes' values. In these places it does not, and any divergent value is reported:

- An `s`, `{s4}` or `{m0}` operand of inline assembly, or one that a scalar instruction in it reads. llc
  leaves the value in a VGPR, which does not assemble, or fails, or takes the first lane.
- An `inreg` argument of a call, and in MIR a `COPY` to an SGPR after `si-fix-sgpr-copies`. llc fails with
  "illegal VGPR to SGPR copy".
- The value of `s.setreg` and the mask of `cs.chain`. llc emits an illegal instruction.

Other operands of intrinsics must be uniform too, such as the lane of `readlane` and the LDS base of
`load.to.lds`, and there llc takes the first active lane's value. GlobalISel does so for all calls and
intrinsics. That is right for a value that is uniform although LLVM cannot tell, such as the
work-item ID divided by 64. In those places the rule reports only arithmetic that keeps low bits of the ID.

If all lanes do hold the same value, say so with `llvm.amdgcn.readfirstlane`. No fix adds that, since it
changes the result when they do not. Where only vector instructions read an `s` operand, the fix makes it `v`.

## Wrong
```llvm
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s -o -
define amdgpu_kernel void @reverse(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %bits = call i32 asm "s_brev_b32 $0, $1", "=s,s"(i32 %id)
  store i32 %bits, ptr addrspace(1) %out
  ret void
}
```

## Right
```llvm
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s -o -
define amdgpu_kernel void @reverse(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %bits = call i32 asm "v_bfrev_b32 $0, $1", "=v,v"(i32 %id)
  store i32 %bits, ptr addrspace(1) %out
  ret void
}
```
"""

from amdgpu_ls.rules.divergent_sgpr_operand.ir import check_ir
from amdgpu_ls.rules.divergent_sgpr_operand.mir import check_mir
from amdgpu_ls.rules.finding import Severity
from amdgpu_ls.rules.rule import InAudit, Rule

RULE = Rule(
    "divergent-sgpr-operand",
    Severity.WARNING,
    __doc__,
    check_ir=check_ir,
    check_mir=check_mir,
    in_audit=InAudit(shows_as=("operand", "llvm")),
)
