"""Waves of one workgroup meet at different barriers.

## Why it matters

The hardware only counts arrivals. A wave at one barrier releases those that wait at another, and from there
on no barrier separates what it was meant to.

The kernel is [run as a workgroup](kernels.md). A wave that has ended no longer counts, and is no fault. Nor
is a deliberate stagger, in which some waves pass one more barrier first and the others make up for it later,
as in Triton's ping-pong schedule, or waves with paths of their own that have four barriers or more, equally
many each.

## Wrong

```llvm
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 %s -o -
define amdgpu_kernel void @staggered(ptr addrspace(1) %out) #0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %early = icmp ult i32 %id, 128
  br i1 %early, label %some, label %all
some:
  store i32 1, ptr addrspace(1) %out
  call void @llvm.amdgcn.s.barrier()
  br label %all
all:
  call void @llvm.amdgcn.s.barrier()
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="256,256" }
```

## Right

```llvm
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 %s -o -
define amdgpu_kernel void @staggered(ptr addrspace(1) %out) #0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %early = icmp ult i32 %id, 128
  br i1 %early, label %some, label %all
some:
  store i32 1, ptr addrspace(1) %out
  br label %all
all:
  call void @llvm.amdgcn.s.barrier()
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="256,256" }
```
"""

from amdgpu_ls.rules.finding import Severity
from amdgpu_ls.rules.rule import Rule
from amdgpu_ls.rules.workgroup_run import AS_WORKGROUP

RULE = Rule("divergent-barrier", Severity.WARNING, __doc__, by_running=AS_WORKGROUP)
