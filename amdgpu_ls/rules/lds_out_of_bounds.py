"""An access leaves its LDS variable.

## Why it matters

It reads or overwrites whichever variable LLVM has put next, and nothing faults. Past the workgroup's whole
allocation, a load gives zero and a store is lost.

The kernel is [run as a workgroup](kernels.md). Dynamic LDS has no size unless you give one with
`--dynamic-lds`. Machine code has no variables, so there the bound is the kernel's total. An overrun that
needs particular data, or whose length follows an argument, is not reported.

## Wrong

```llvm
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 %s -o -
@tile = addrspace(3) global [256 x i32] poison

define amdgpu_kernel void @shift(ptr addrspace(1) %out) #0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr i32, ptr addrspace(3) @tile, i32 %id
  store i32 %id, ptr addrspace(3) %mine
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %other = add i32 %id, 1
  %theirs = getelementptr i32, ptr addrspace(3) @tile, i32 %other
  %value = load i32, ptr addrspace(3) %theirs
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %value, ptr addrspace(1) %slot
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="256,256" }
```

## Right

```llvm
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 %s -o -
@tile = addrspace(3) global [256 x i32] poison

define amdgpu_kernel void @rotate(ptr addrspace(1) %out) #0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr i32, ptr addrspace(3) @tile, i32 %id
  store i32 %id, ptr addrspace(3) %mine
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %next = add i32 %id, 1
  %other = and i32 %next, 255
  %theirs = getelementptr i32, ptr addrspace(3) @tile, i32 %other
  %value = load i32, ptr addrspace(3) %theirs
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %value, ptr addrspace(1) %slot
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="256,256" }
```
"""

from amdgpu_ls.rules.finding import Severity
from amdgpu_ls.rules.rule import Rule
from amdgpu_ls.rules.workgroup_run import AS_WORKGROUP

RULE = Rule("lds-out-of-bounds", Severity.WARNING, __doc__, by_running=AS_WORKGROUP)
