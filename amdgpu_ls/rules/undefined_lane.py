"""A result depends on a lane that never computed the value read from it.

## Why it matters

A derivative, a DPP, a permute or a lane read takes a value from another lane. If that lane is off, or was
off when the value was computed, the reader gets zero or whatever the register held. In a pixel shader that
shows along the edges of triangles, and elsewhere only in some waves.

| The other lane | Remedy |
|---|---|
| is a helper lane, and nothing asks for whole quad mode | pass the result through `llvm.amdgcn.wqm` (a fix) |
| was killed | `llvm.amdgcn.wqm.demote` in the kill's place (a fix) |
| took another way at a divergent branch | move the read, or a sample's coordinates, above the branch |
| is on only for `llvm.amdgcn.strict.wwm` | give it a neutral value with `llvm.amdgcn.set.inactive` |
| is off, though `llvm.amdgcn.set.inactive` was meant to fill it | end the computation with `strict.wwm` |

The function is [run](kernels.md#undefined-lanes), and a read is reported only if junk in its place changes
a store, an export or a returned value. A DPP with an `old` value for such lanes is no fault, unless it is a
derivative. The fixes are unsafe, as helper lanes then run more of the shader, and its global stores too.

## Wrong

```llvm
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 %s -o -
define amdgpu_ps float @cutout(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %u, float %alpha) {
  %solid = fcmp ogt float %alpha, 0.5
  call void @llvm.amdgcn.kill(i1 %solid)
  %tiled = fmul float %u, 4.0
  %texel = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %tiled, <8 x i32> %image,
      <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret float %texel
}
```

## Right

```llvm
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 %s -o -
define amdgpu_ps float @cutout(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %u, float %alpha) {
  %solid = fcmp ogt float %alpha, 0.5
  call void @llvm.amdgcn.wqm.demote(i1 %solid)
  %tiled = fmul float %u, 4.0
  %texel = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %tiled, <8 x i32> %image,
      <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret float %texel
}
```
"""

from amdgpu_ls.analysis.wqm.lane_reads import ANY_LANE_READ
from amdgpu_ls.model.context import KERNELS, SHADERS
from amdgpu_ls.rules.finding import Severity
from amdgpu_ls.rules.rule import ByRunning, Rule

_CONVENTIONS = (
    KERNELS | SHADERS | {"", "ccc", "fastcc", "amdgpu_gfx", "amdgpu_cs_chain", "amdgpu_cs_chain_preserve"}
)

RULE = Rule(
    "undefined-lane",
    Severity.WARNING,
    __doc__,
    by_running=ByRunning("lane_reads", "lane reads", _CONVENTIONS, ANY_LANE_READ),
)
