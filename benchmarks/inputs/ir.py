"""LLVM IR."""

from collections.abc import Sequence
from typing import Self

from benchmarks.inputs.writer import TARGET, SsaWriter

_DECLARATIONS = """\
declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.readfirstlane.i32(i32)
declare i64 @llvm.amdgcn.ballot.i64(i1)
declare i32 @llvm.amdgcn.update.dpp.i32(i32, i32, i32, i32, i32, i1)
declare i32 @llvm.umin.i32(i32, i32)
declare float @llvm.fma.f32(float, float, float)
declare float @llvm.amdgcn.rcp.f32(float)
declare float @llvm.amdgcn.wqm.f32(float)
declare <4 x float> @llvm.amdgcn.image.sample.2d.v4f32.f32(i32, float, float, \
<8 x i32>, <4 x i32>, i1, i32, i32)
declare void @llvm.amdgcn.exp.f32(i32, i32, float, float, float, float, i1, i1)"""
_POINTERS = "ptr addrspace(1) inreg %global, ptr addrspace(3) inreg %shared, i32 inreg %n"


class Ir(SsaWriter):
    title = "IR"
    suffix = ".ll"
    baseline = "llvm-as-22 -o /dev/null"
    editable = r"= (add|xor|mul nsw|and) i32 %\w+, \d+"
    typed = "  %typed = call i32 @llvm.umin.i32(i32 %n, i32 7)"
    broken = "define void @broken() {\n  br label %nowhere\n}\n"

    arithmetic = """
        {new_int} = add i32 {int}, {literal}
        {new_int} = xor i32 {int}, {literal}
        {new_int} = and i32 {int}, {literal}
        {new_int} = mul nsw i32 {int}, {literal}
        {new_int} = sub nuw i32 {int}, {int}
        {new_int} = shl i32 {int}, {small}
        {new_int} = lshr exact i32 {int}, {small}
        {new_int} = call i32 @llvm.umin.i32(i32 {int}, i32 {literal})
        {new_int} = fptosi float {float} to i32
        {new_float} = uitofp i32 {int} to float
        {new_float} = fadd float {float}, {literal}.0
        {new_float} = fmul fast float {float}, {float}
        {new_float} = call float @llvm.fma.f32(float {float}, float {float}, float {literal}.5)
        {new_float} = call float @llvm.amdgcn.rcp.f32(float {float})
        {new} = icmp slt i32 {int}, {literal} | {new_int} = select i1 {it}, i32 {int}, i32 {int}
        {new} = fcmp ogt float {float}, {float} | {new_float} = select i1 {it}, float {float}, float 1.0
        {new} = icmp ne i32 {int}, {literal} | {new} = call i64 @llvm.amdgcn.ballot.i64(i1 {it}) \
            | {new} = lshr i64 {it}, {small} | {new_int} = trunc i64 {it} to i32
        {new_int} = call i32 @llvm.amdgcn.readfirstlane.i32(i32 {int})
        {new_int} = call i32 @llvm.amdgcn.update.dpp.i32(i32 {int}, i32 {int}, i32 {small}, i32 15, i32 15, \
i1 false)"""
    loads = """
        {new} = getelementptr inbounds i32, ptr addrspace(1) %global, i32 {int} \
            | {new_int} = load i32, ptr addrspace(1) {it}, align 4
        {new} = getelementptr i8, ptr addrspace(3) %shared, i32 {offset} \
            | {new_float} = load float, ptr addrspace(3) {it}, align 4"""
    stores = """
        {new} = getelementptr float, ptr addrspace(1) %global, i32 {int} \
            | store float {float}, ptr addrspace(1) {it}, align 4
        {new_int} = atomicrmw add ptr addrspace(3) %shared, i32 {int} syncscope("workgroup") monotonic"""
    samples = """
        {new} = call <4 x float> @llvm.amdgcn.image.sample.2d.v4f32.f32(i32 15, float {float}, \
float {float}, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0) \
            | {new_float} = extractelement <4 x float> {it}, i32 1
        {new_float} = call float @llvm.amdgcn.wqm.f32(float {float})"""
    indent = "  "
    branch_lines, loop_lines, end_lines = 6, 7, 3

    @classmethod
    def preamble(cls, functions: Sequence[Self]) -> list[str]:
        return [f"; RUN: llc {TARGET} < %s", *_DECLARATIONS.split("\n")]

    def begin(self) -> None:
        if self.is_shader:
            inputs = "<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %x, i32 %lane"
            self.lines += [f"define amdgpu_ps void @{self.name}({_POINTERS}, {inputs}) {{", "b0:"]
        else:
            self.lines += [f"define amdgpu_kernel void @{self.name}({_POINTERS}, float %x) {{", "b0:"]
            self.write("%lane = call i32 @llvm.amdgcn.workitem.id.x()")
        self.values = {"int": ["%lane", "%n"], "float": ["%x"]}
        self.write("{new_int} = add i32 %lane, {literal}")

    def branch(self, run: int) -> None:
        above, values = self.block, self.values
        then, join = next(self.blocks), next(self.blocks)
        self.write("{new} = icmp ult i32 {int}, {literal}", f"br i1 {{it}}, label %b{then}, label %b{join}")
        self._label(then)
        self.straight(run)
        self.write(f"br label %b{join}")
        result, self.values = self.last("int"), values
        self._label(join)
        self.write(f"{{new_int}} = phi i32 [ {{int}}, %b{above} ], [ {result}, %b{then} ]")

    def loop(self, depth: int, run: int) -> None:
        above, head, after = self.block, next(self.blocks), next(self.blocks)
        self.write(f"br label %b{head}")
        self._label(head)
        phi, first = len(self.lines), self.use("int")
        self.lines.append("")
        self.offer("int", f"%i{head}")
        self.straight(run)
        if depth > 1:
            self.loop(depth - 1, run)
        self.write(
            f"%next{head} = add i32 %i{head}, {{literal}}",
            f"{{new}} = icmp ult i32 %next{head}, %lane",
            f"br i1 {{it}}, label %b{head}, label %b{after}",
        )
        self.lines[phi] = f"  %i{head} = phi i32 [ {first}, %b{above} ], [ %next{head}, %b{self.block} ]"
        self._label(after)

    def end(self) -> None:
        if self.is_shader:
            colour = ", ".join(["float {float}"] * 4)
            self.write(f"call void @llvm.amdgcn.exp.f32(i32 0, i32 15, {colour}, i1 true, i1 true)")
        else:
            self.write("store i32 {int}, ptr addrspace(1) %global, align 4")
        self.lines += ["  ret void", "}"]

    def _label(self, block: int) -> None:
        self.block = block
        self.lines.append(f"b{block}:")

    def new(self, kind: str = "other") -> str:
        return self.define(kind, f"%v{next(self.numbers)}")

    def it(self) -> str:
        return self.last("other")

    def new_int(self) -> str:
        return self.new("int")

    def new_float(self) -> str:
        return self.new("float")

    def int(self) -> str:
        return self.use("int")

    def float(self) -> str:
        return self.use("float")
