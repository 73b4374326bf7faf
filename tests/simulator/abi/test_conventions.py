"""Arguments and results are where each llc puts them. Most mixes of LLVM and OS wait for `--shared`."""

import pytest

from tests.support.comparing import AFTER_ISEL, FINAL_MIR, HSA, PAL, assert_same
from tests.support.llvms import needs

MESA, NO_OS = "-mtriple=amdgcn-mesa-mesa3d", "-mtriple=amdgcn"
OUT = "ptr addrspace(1) %out"
SMALL = ["i1", "i8", "i16", "half", "i24", "i64", "<3 x i8>", "<3 x half>", "<3 x i32>", "ptr addrspace(3)"]
MIXED = ["{ i8, double, <2 x i16> }", "[3 x i16]", "<2 x i64>", "i128", "float"]


def function(head, types, attribute="", result="void", end="ret void", out=OUT):
    """It stores each argument."""
    parameters = ", ".join(f"{each} {attribute} %a{n}" for n, each in enumerate(types))
    stores = "".join(
        f"  %p{n} = getelementptr [256 x i8], {OUT}, i32 {n}\n  store {each} %a{n}, ptr addrspace(1) %p{n}, align 4\n"
        for n, each in enumerate(types)
    )
    convention, _, name = head.rpartition(" ")
    return f"define {convention} {result} {name}({out}, {parameters}) {{\n{stores}  {end}\n}}\n"


def relay(name, type_, convention="", attribute="", on_result=""):
    """Through a function that is not in the file."""
    return f"""
declare {convention} {on_result} {type_} @{name}.ext(i32, {type_} {attribute})
define {convention} {on_result} {type_} @{name}({type_} {attribute} %x, i32 %y) {{
  %r = call {convention} {on_result} {type_} @{name}.ext(i32 %y, {type_} {attribute} %x)
  ret {type_} %r
}}
"""


CALLABLE = "".join(
    [
        function("@small", SMALL),
        function("@on_the_stack", ["<28 x i32>", "i16", *MIXED]),
        function("@in_sgprs", ["i32", "i16", "<2 x float>"], "inreg"),
        relay("signed", "i8", "", "signext", "signext"),
        relay("boolean", "i1", "", "zeroext", "zeroext"),
        relay("aggregate", MIXED[0]),
        relay("too_large", "<33 x i32>"),
    ]
)
KERNELS = (
    function("amdgpu_kernel @kernel", SMALL[:4] + SMALL[5:] + MIXED)
    + f"""
define amdgpu_kernel void @by_reference(i8 %a, ptr addrspace(4) byref([3 x i32]) %r, {OUT}) {{
  %v = load i64, ptr addrspace(4) %r, align 4
  store i64 %v, {OUT}
  ret void
}}
declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.workitem.id.y()
declare i32 @llvm.amdgcn.workitem.id.z()
declare i32 @llvm.amdgcn.workgroup.id.x()
declare i32 @llvm.amdgcn.workgroup.id.y()
declare i32 @llvm.amdgcn.workgroup.id.z()
"""
    + "".join(
        f"""
define {convention} void @ids{len(convention)}({OUT}) {{
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %z = call i32 @llvm.amdgcn.workitem.id.z()
  %gx = call i32 @llvm.amdgcn.workgroup.id.x()
  %gy = call i32 @llvm.amdgcn.workgroup.id.y()
  %gz = call i32 @llvm.amdgcn.workgroup.id.z()
  %p = getelementptr [1024 x [1024 x [3 x i32]]], {OUT}, i32 %z, i32 %y, i32 %x
  %a = insertvalue [3 x i32] poison, i32 %gx, 0
  %b = insertvalue [3 x i32] %a, i32 %gy, 1
  %c = insertvalue [3 x i32] %b, i32 %gz, 2
  store [3 x i32] %c, ptr addrspace(1) %p
  ret void
}}
"""
        for convention in ("amdgpu_kernel", "")
    )
)
SHADERS = (
    function("amdgpu_gfx @gfx", ["i64", "half", "<24 x i32>"], "inreg")
    + relay("gfx_relay", "<3 x i16>", "amdgpu_gfx")
    + function("amdgpu_vs @vertex", ["i16", "<3 x half>", "double"], out=OUT.replace(" %", " inreg %"))
    + """
define amdgpu_cs { i32, float, <2 x half>, double } @both_banks(i32 inreg %a, float %b, <2 x half> %c, double inreg %d) {
  %w = insertvalue { i32, float, <2 x half>, double } poison, i32 %a, 0
  %x = insertvalue { i32, float, <2 x half>, double } %w, float %b, 1
  %y = insertvalue { i32, float, <2 x half>, double } %x, <2 x half> %c, 2
  %z = insertvalue { i32, float, <2 x half>, double } %y, double %d, 3
  ret { i32, float, <2 x half>, double } %z
}
define amdgpu_ps float @skips_unused(<2 x i32> %unused, i32 inreg %s, float %also_unused, float %v) {
  ret float %v
}
define amdgpu_ps float @gets_a_dummy(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, i32 %g, float %v) {
  ret float %v
}
define amdgpu_ps float @keeps_what_is_asked(i32 %a, <2 x i32> %b, float %v) "InitialPSInputAddr"="2" {
  ret float %v
}
define amdgpu_cs float @uses_the_stack(i32 inreg %s, i32 %i, float %v) {
  %array = alloca [8 x float], addrspace(5)
  %index = and i32 %i, 7
  %p = getelementptr float, ptr addrspace(5) %array, i32 %index
  store volatile float %v, ptr addrspace(5) %p
  %r = load volatile float, ptr addrspace(5) %p
  ret float %r
}
"""
)
PRELOADED = function(
    "amdgpu_kernel @preloaded", ["i8", "i16", "i64", "i32"], "inreg", out=OUT.replace(" %", " inreg %")
)


def under(version, *flags, is_daily=False):
    marks = needs(version) + [pytest.mark.shared] * (not is_daily)
    return pytest.param(version, " ".join(flags), marks=marks, id=f"{version} {' '.join(flags)}")


@pytest.mark.parametrize(
    ("llvm", "flags"),
    [
        under(22, HSA, "-mcpu=gfx900", is_daily=True),
        under(22, NO_OS, "-mcpu=gfx1100"),
        under(22, PAL, "-mcpu=gfx1200", AFTER_ISEL),
        under(16, MESA, "-mcpu=gfx1030"),
        under(19, NO_OS, "-mcpu=gfx90a", FINAL_MIR),
        under(19, PAL, "-mcpu=gfx1100"),
        under(16, HSA, "-mcpu=gfx900 -O0"),
        under(24, HSA, "-mcpu=gfx942"),
    ],
)
def test_callable_functions_and_kernels(llvm, flags):
    assert_same(CALLABLE + KERNELS, flags, llvm=llvm)


@pytest.mark.parametrize(
    ("llvm", "flags"),
    [
        under(22, PAL, "-mcpu=gfx1030", is_daily=True),
        under(22, MESA, "-mcpu=gfx900"),
        under(16, NO_OS, "-mcpu=gfx1100", is_daily=True),
        under(19, PAL, "-mcpu=gfx900 -global-isel", FINAL_MIR),
        under(24, NO_OS, "-mcpu=gfx1200", AFTER_ISEL),
    ],
)
def test_shaders(llvm, flags):
    assert_same(SHADERS, flags, llvm=llvm)


@pytest.mark.parametrize(
    ("llvm", "flags"), [under(22, HSA, is_daily=True), under(22, HSA, AFTER_ISEL), under(19, HSA, FINAL_MIR)]
)
def test_preloaded_arguments(llvm, flags):
    assert_same(PRELOADED, flags, "-mcpu=gfx942", llvm=llvm)


@pytest.mark.llvm
@pytest.mark.parametrize("use", ["sub i32 %c, %b", "select i1 %flag, i32 %c, i32 %b"])
def test_assembly_keeps_the_features_of_its_ir_whether_or_not_it_shows_its_wave_size(use):
    head = "define i32 @f(i64 inreg %a, i32 inreg %b, i32 inreg %c, i32 %x)"
    ir = f"{head} {{\n  %flag = icmp eq i32 %x, 0\n  %r = {use}\n  ret i32 %r\n}}\n"
    assert_same(ir, "-mcpu=gfx1010 -mattr=+wavefrontsize64,+enable-flat-scratch")
