; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -global-isel %s -o -
; GlobalISel returns each bfloat of a vector in a register of its own, and drops the upper half of the vector.
define <4 x bfloat> @loaded(ptr addrspace(1) %p) {
  %v = load <4 x bfloat>, ptr addrspace(1) %p
  ret <4 x bfloat> %v
}
