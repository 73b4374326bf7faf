"""Floats in IR against llc's code for them: no alarm on what is right, and one on what is subtly wrong."""

import re

import pytest

from tests.support.comparing import AFTER_ISEL, PAL, assert_same, compared, compiled_and_compared

FLUSH = '"denormal-fp-math-f32"="preserve-sign,preserve-sign"'

# `T` is each float type in turn, and `@name(` an intrinsic of it.
OF_EACH_TYPE = """
    fadd T %a, %b
    %p = fmul T %a, %b | fsub T %c, %p
    fdiv T %a, %b
    call T @sqrt(T %a)
    call T @fma(T %a, T %b, T %c)
    call T @fmuladd(T %a, T %b, T %c)
    %p = fmul contract T %a, %b | fadd contract T %p, %c
    %p = fadd fast T %a, 1.0 | %q = fmul fast T %p, %b | fdiv fast T %q, %c
    %p = call T @maxnum(T %a, T %b) | call T @minnum(T %p, T %c)
    %p = call T @maxnum(T %a, T 0.0) | call T @minnum(T %p, T 1.0)
    %p = call T @maximum(T %a, T %b) | call T @minimumnum(T %p, T %c)
    %p = call T @fabs(T %a) | %n = fneg T %p | %k = fcmp ule T %n, %b | select i1 %k, T %c, T %n
    %k = call i1 @is.fpclass(T %a, i32 612) | select i1 %k, T %b, T %c
    %p = call T @round(T %a) | %q = call T @floor(T %b) | call T @copysign(T %p, T %q)
    call T @canonicalize(T %a)
    call T @ldexp(T %a, i32 %i)
    %k = fptosi T %a to i32 | %l = xor i32 %k, %i | uitofp i32 %l to T
"""
OF_FLOAT = """
    fdiv float %a, %b, !fpmath !{float 2.5}
    call float @exp(float %a)
    call float @log(float %a)
    call float @sin(float %a)
    call float @pow(float %a, float %b)
    call float @amdgcn.fmed3(float %a, float %b, float %c)
    %p = call float @amdgcn.fract(float %a) | call float @amdgcn.rsq(float %p)
    %h = fptrunc float %a to half | %w = fpext half %h to float | call float @fma(float %w, float %b, float %c)
    %h = fptrunc float %a to bfloat | fpext bfloat %h to float
    %h = call <2 x half> @llvm.amdgcn.cvt.pkrtz(float %a, float %b) | %s = fmul <2 x half> %h, %h | bitcast <2 x half> %s to float
    %k = fptosi float %a to i64 | %l = mul i64 %k, 3 | sitofp i64 %l to float
    %k = bitcast float %a to i32 | %q = sdiv i32 %k, %i | bitcast i32 %q to float
"""
SUFFIXES = {"half": "f16", "float": "f32", "double": "f64"}


def function(name, body, kind="float", attributes=""):
    *steps, last = (each.strip() for each in re.sub(r"\bT\b", kind, body).split("|"))
    code = re.sub(
        r"@(?!llvm)([\w.]+)\(", rf"@llvm.\1.{SUFFIXES[kind]}(", "\n  ".join([*steps, f"%r = {last}"])
    )
    code = code.replace(f"ldexp.{SUFFIXES[kind]}", f"ldexp.{SUFFIXES[kind]}.i32")
    parameters = f"{kind} %a, {kind} %b, {kind} %c, i32 %i"
    return f"define {kind} @{name}({parameters}) {attributes} {{\n  {code}\n  ret {kind} %r\n}}\n"


def module(attributes):
    bodies = [(body, kind) for kind in SUFFIXES for body in OF_EACH_TYPE.strip().splitlines()]
    bodies += [(body, "float") for body in OF_FLOAT.strip().splitlines()]
    return "".join(function(f"{kind}{n}", body, kind, attributes) for n, (body, kind) in enumerate(bodies))


@pytest.mark.llvm
@pytest.mark.parametrize(
    ("flags", "attributes"),
    [
        (f"-mcpu=gfx1100 {AFTER_ISEL}", FLUSH),
        *(
            pytest.param(flags, attributes, marks=pytest.mark.shared)  # too slow for every day
            for flags in ("-mcpu=gfx900", "-mcpu=gfx950", "-mcpu=gfx1200")
            for attributes in ("", FLUSH)
        ),
    ],
)
def test_llcs_code_gives_a_result_that_the_ir_allows(flags, attributes):
    assert_same(module(attributes), flags)


def verdict(body, assembly, attributes=""):
    ir = "; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 %s\n" + function(
        "f", body, attributes=attributes
    )
    code = assembly.replace(" | ", "\n")
    return compared(ir, f".type f,@function\nf:\n{code}\ns_setpc_b64 s[30:31]\n")["f"].verdict


PRODUCT_AND_SUM = "%p = fmul {0} float %a, %b | fadd {0} float %p, %c"
SUM_OF_THREE = "%p = fadd {0} float %a, %b | fadd {0} float %p, %c"
REGROUPED = "v_add_f32 v1, v1, v2 | v_add_f32 v0, v0, v1"
ESTIMATE = "v_rcp_f32 v1, v1 | v_mul_f32 v0, v0, v1"


@pytest.mark.parametrize(
    ("body", "flags", "assembly"),
    [
        (PRODUCT_AND_SUM, "contract", "v_fma_f32 v0, v0, v1, v2"),
        (SUM_OF_THREE, "reassoc", REGROUPED),
        ("fsub {0} float 0.0, %a", "nsz", "v_xor_b32 v0, 0x80000000, v0"),
        ("fdiv {0} float %a, %b", "afn", ESTIMATE),
        ("call {0} float @maximum(float %a, float %b)", "nnan", "v_max_f32 v0, v0, v1"),
        ("fsub {0} float %a, %a", "nnan", "v_mov_b32 v0, 0"),
    ],
)
def test_a_rewrite_is_right_only_under_its_flag(body, flags, assembly):
    assert verdict(body.format(flags), assembly) == "same"
    assert verdict(body.format(""), assembly) == "differs"


@pytest.mark.parametrize(
    ("body", "assembly"),
    [
        (PRODUCT_AND_SUM.format("fast"), "v_fma_f32 v0, v0, v1, -v2"),
        (PRODUCT_AND_SUM.format("contract"), "v_fma_f32 v0, v0, v1, v2 clamp"),
        ("call float @fmuladd(float %a, float %b, float -0.0)", "v_fma_f32 v0, v0, v1, 0"),
        ("call float @exp2(float %a)", "v_exp_f32 v0, |v0|"),
        ("call float @exp2(float %a)", "v_exp_f32 v0, v0"),  # it flushes denormal results
        ("fdiv fast float %b, %a", ESTIMATE),
        ("fmul float %a, 0x7FF0000000000000", "v_and_b32 v0, 0x80000000, v0 | v_or_b32 v0, 0x7f800000, v0"),
        ("fmul float %a, %b", "s_denorm_mode 12 | v_mul_f32 v0, v0, v1"),
        ("fadd float %a, %b", "s_round_mode 3 | v_add_f32 v0, v0, v1"),
    ],
)
def test_latitude_does_not_hide_a_fault(body, assembly):
    assert verdict(body, assembly) == "differs"


def test_the_median_puts_minus_zero_below_zero():
    assert verdict("fneg float 0.0", "v_mov_b32 v1, 0x80000000 | v_med3_f32 v0, v1, 0, -1.0") == "same"


def test_a_constant_fills_both_halves_of_a_pair_of_floats():
    body = "%r = fadd <2 x float> %a, splat (float 4.0)\n  ret <2 x float> %r"
    ir = f"define <2 x float> @f(<2 x float> %a) {{\n  {body}\n}}\n"
    assembly = "f:\n  v_pk_add_f32 v[0:1], v[0:1], 4.0\n  s_setpc_b64 s[30:31]\n"
    assert compared(ir, assembly, mcpu="gfx942")["f"].verdict == "same"


def test_flushing_is_optional_in_arithmetic_and_required_in_canonicalize():
    assert verdict("fmul float %a, 1.0", "s_nop 0", FLUSH) == "same"
    assert verdict("fmul float %a, 1.0", "v_mul_f32 v0, 1.0, v0", FLUSH) == "same"
    assert (
        verdict("call float @canonicalize(float %a)", "s_denorm_mode 15 | v_max_f32 v0, v0, v0", FLUSH)
        == "differs"
    )


@pytest.mark.llvm
def test_a_division_of_integers_says_that_it_rests_on_rcp():
    body = (
        "%t = and i32 %i, 16777215 | %k = bitcast float %a to i32 | %s = and i32 %k, 127 | %n = or i32 %s, 1"
    )
    found = compiled_and_compared(
        function("f", f"{body} | %q = udiv i32 %t, %n | bitcast i32 %q to float"), "-mcpu=gfx950"
    )
    assert found["f"].verdict == "differs"
    assert "`rcp` gives the nearest float" in " ".join(
        [found["f"].reason, *found["f"].counterexample.details]
    )


def matrix_kernel(name, result, *operands):
    """An operand that is a type is loaded for each lane."""
    lines, arguments = ["%id = call i32 @llvm.amdgcn.workitem.id.x()"], []
    for n, each in enumerate(operands):
        if not each.startswith(("i1 ", "i32 ")):
            lines += [f"%p{n} = getelementptr [4 x <16 x i32>], ptr addrspace(1) %in, i32 %id, i32 {n % 4}"]
            lines += [f"%v{n} = load {each}, ptr addrspace(1) %p{n}"]
            each = f"{each} %v{n}"
        arguments.append(each)
    lines += [
        f"%d = call {result} @llvm.amdgcn.{name}({', '.join(arguments)})",
        f"%o = getelementptr {result}, ptr addrspace(1) %out, i32 %id",
        f"store {result} %d, ptr addrspace(1) %o",
        "ret void",
    ]
    header = (
        f"define amdgpu_kernel void @k.{name}(ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out)"
    )
    return "\n".join([header + " !reqd_work_group_size !{i32 64, i32 1, i32 1} {", *lines, "}\n"])


F4, F8, F16, H4, H8, H16 = (f"<{n} x {kind}>" for kind in ("float", "half") for n in (4, 8, 16))
I2, I4, I8 = (f"<{n} x i32>" for n in (2, 4, 8))
MATRICES = {
    "gfx942": [
        ("mfma.f32.32x32x8f16", F16, H4, H4, F16, "i32 0", "i32 0", "i32 0"),
        ("mfma.f32.16x16x1f32", F16, "float", "float", F16, "i32 1", "i32 1", "i32 3"),
        ("mfma.f64.4x4x4f64", "double", "double", "double", "double", "i32 0", "i32 0", "i32 5"),
        ("smfmac.f32.16x16x32.f16", F4, H4, H8, F4, "i32", "i32 0", "i32 2"),
    ],
    "gfx1100": [
        ("wmma.f16.16x16x16.f16.tied", H16, H16, H16, H16, "i1 1"),
        ("wmma.i32.16x16x16.iu4", I8, "i1 1", I2, "i1 0", I2, I8, "i1 1"),
    ],
    "gfx1200": [
        ("wmma.f32.16x16x16.fp8.bf8", F8, I2, I2, F8),
        ("swmmac.f16.16x16x32.f16", H8, H8, H16, H8, "i16"),
    ],
}


@pytest.mark.llvm
@pytest.mark.parametrize("cpu", MATRICES)
def test_matrix_intrinsics_agree_with_their_instructions(cpu):
    assert_same("".join(matrix_kernel(*each) for each in MATRICES[cpu]), f"-mcpu={cpu}")


MODES = """
define {float, i32, i32} @rounds(float %a, float %b, i32 inreg %n) strictfp {
  %mode = urem i32 %n, 20
  call void @llvm.set.rounding(i32 %mode)
  %sum = call float @llvm.experimental.constrained.fadd.f32(float %a, float %b, metadata !"round.dynamic", metadata !"fpexcept.strict")
  %back = call i32 @llvm.get.rounding()
  %all = call i32 @llvm.get.fpmode.i32()
  %r0 = insertvalue {float, i32, i32} poison, float %sum, 0
  %r1 = insertvalue {float, i32, i32} %r0, i32 %back, 1
  %r2 = insertvalue {float, i32, i32} %r1, i32 %all, 2
  ret {float, i32, i32} %r2
}
define amdgpu_ps half @upward(float %a) {
  %r = call half @llvm.fptrunc.round.f16.f32(float %a, metadata !"round.upward")
  ret half %r
}
define amdgpu_ps float @downward(double %a) {
  %r = call float @llvm.fptrunc.round.f32.f64(double %a, metadata !"round.downward")
  ret float %r
}
define amdgpu_ps float @halved(float %a, float %b) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %sum = fadd nsz float %a, %b
  %r = fmul nsz float %sum, 0.5
  ret float %r
}
"""


@pytest.mark.llvm
@pytest.mark.parametrize("flags", ["-mcpu=gfx900", f"-mcpu=gfx1100 {AFTER_ISEL}"])
def test_each_wave_rounds_in_its_own_mode(flags):
    assert_same(MODES, PAL, flags)


def test_fp_contract_leaves_a_cast_exact():
    ir = "; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 -fp-contract=fast %s\n"
    ir += function("f", "%h = fptrunc float %a to half | fpext half %h to float")
    code = ".type f,@function\nf:\n{}\nv_cvt_f32_f16 v0, v0\ns_setpc_b64 s[30:31]\n"
    assert compared(ir, code.format("v_cvt_f16_f32 v0, v0"))["f"].verdict == "same"
    assert compared(ir, code.format("v_cvt_pkrtz_f16_f32 v0, v0, v0"))["f"].verdict == "differs"


def test_a_negation_may_quiet_a_nan_and_must_flip_its_sign():
    assert verdict("fneg float %a", "v_max_f32 v0, -v0, -v0") == "same"
    assert verdict("fneg float 0x7FF8000000000000", "v_mov_b32 v0, 0x7fc00000") == "differs"
