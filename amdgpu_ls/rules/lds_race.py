"""Two waves access the same LDS bytes, one of them writing, with nothing to order them.

## Why it matters

The waves of a workgroup run at their own pace, so the result changes from run to run. A barrier orders two
accesses only if the first is complete when its wave arrives there. In IR that takes a release fence of
`workgroup` scope or wider, or a call to `s.waitcnt`; in machine code, a wait. An atomic with release ordering
that the other wave reads orders them too. Lanes of one wave do not race, nor do two atomics, nor writes of
equal values.

The kernel is [run as a workgroup](kernels.md), on generated arguments. A race that needs particular data is
not reported. The fix adds a barrier where all waves pass, or the fences that one lacks. It is unsafe, as the
mistake may be in the address instead.

## Wrong

```llvm
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 %s -o -
@tile = addrspace(3) global [256 x i32] poison

define amdgpu_kernel void @reverse(ptr addrspace(1) %out) #0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr i32, ptr addrspace(3) @tile, i32 %id
  store i32 %id, ptr addrspace(3) %mine
  %other = sub i32 255, %id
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

define amdgpu_kernel void @reverse(ptr addrspace(1) %out) #0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr i32, ptr addrspace(3) @tile, i32 %id
  store i32 %id, ptr addrspace(3) %mine
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %other = sub i32 255, %id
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

RULE = Rule("lds-race", Severity.WARNING, __doc__, by_running=AS_WORKGROUP)
