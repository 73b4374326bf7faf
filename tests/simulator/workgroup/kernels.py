"""Small kernels of 128 work-items. `%mine` and `%theirs` point at slots of two different waves."""

from textwrap import dedent, indent

from tests.support.snippets import document

RELEASE, ACQUIRE = (f'fence syncscope("workgroup") {each}' for each in ("release", "acquire"))
BARRIER = "call void @llvm.amdgcn.s.barrier()"
SYNC = f"{RELEASE}\n{BARRIER}\n{ACQUIRE}"
WRITE = "store i32 %id, ptr addrspace(3) %mine"
READ = "%value = load i32, ptr addrspace(3) %theirs"
KEEP = "store volatile i32 %value, ptr addrspace(1) %slot"
RACE = " ; expect: lds-race"
SIZE = '"amdgpu-flat-work-group-size"="128,128"'


def kernel(*parts, cpu="gfx942", size=SIZE, before="", tile="addrspace(3) global [128 x i32] poison"):
    body = indent("\n".join(dedent(each).strip("\n") for each in parts), "  ")
    return f"""; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu={cpu} %s -o -
@tile = {tile}
@flag = addrspace(3) global i32 poison
{before}
define amdgpu_kernel void @k(ptr addrspace(1) %data, i32 %n) {size} {{
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %other = xor i32 %id, 64
  %low = icmp ult i32 %id, 64
  %mine = getelementptr i32, ptr addrspace(3) @tile, i32 %id
  %theirs = getelementptr i32, ptr addrspace(3) @tile, i32 %other
  %slot = getelementptr i32, ptr addrspace(1) %data, i32 %id
{body}
  ret void
}}
"""


def when(condition, *parts, name="then"):
    body = "\n".join(dedent(each).strip("\n") for each in parts)
    return f"br i1 {condition}, label %{name}, label %{name}.end\n{name}:\n{body}\nbr label %{name}.end\n{name}.end:"


def loop(*parts, bound="%n", step=64):
    """`%i` counts from 0. It must start in the entry block."""
    body = "\n".join(dedent(each).strip("\n") for each in parts)
    return f"""br label %loop
loop:
%i = phi i32 [0, %entry], [%next, %latch]
{body}
br label %latch
latch:
%next = add i32 %i, {step}
%again = icmp slt i32 %next, {bound}
br i1 %again, label %loop, label %done
done:"""


def gaps(text, **settings):
    return [each.message for each in document(text, **settings).gaps()]
