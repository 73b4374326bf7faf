"""GlobalISel's generic MIR, against the IR that it comes from and against itself."""

import pytest

from tests.support.comparing import PAL, assert_same, compared
from tests.support.snippets import mir

IR = """
define i64 @wide(i64 %a, i64 %b, i8 %n) {
  %count = zext i8 %n to i64
  %masked = and i64 %count, 63
  %shifted = ashr i64 %a, %masked
  %product = mul i64 %shifted, %b
  %zeros = call i64 @llvm.ctlz.i64(i64 %product, i1 false)
  %pair = call { i64, i1 } @llvm.uadd.with.overflow.i64(i64 %a, i64 %b)
  %carry = extractvalue { i64, i1 } %pair, 1
  %r = select i1 %carry, i64 %zeros, i64 %product
  ret i64 %r
}
define <3 x i8> @narrow(<3 x i8> %a, <3 x i8> %b, i32 %i) {
  %sum = call <3 x i8> @llvm.sadd.sat.v3i8(<3 x i8> %a, <3 x i8> %b)
  %mixed = shufflevector <3 x i8> %sum, <3 x i8> %a, <3 x i32> <i32 2, i32 3, i32 0>
  %r = insertelement <3 x i8> %mixed, i8 7, i32 %i
  ret <3 x i8> %r
}
define float @floats(half %h, float %x, i32 %i) {
  %wide = fpext half %h to float
  %byte = and i32 %i, 255
  %whole = uitofp i32 %byte to float
  %fused = call float @llvm.fma.f32(float %wide, float %x, float %whole)
  %r = call float @llvm.amdgcn.fract.f32(float %fused)
  ret float %r
}
define i32 @divergent(i32 %n, i32 %x) {
entry:
  %count = and i32 %n, 7
  %skips = icmp eq i32 %count, 0
  br i1 %skips, label %other, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %odd = phi i1 [ false, %entry ], [ %flipped, %loop ]
  %next = add i32 %i, 1
  %flipped = xor i1 %odd, true
  %again = icmp ult i32 %next, %count
  br i1 %again, label %loop, label %after
after:
  %chosen = select i1 %odd, i32 %x, i32 %next
  br label %exit
other:
  %less = sub i32 5, %x
  br label %exit
exit:
  %r = phi i32 [ %chosen, %after ], [ %less, %other ]
  ret i32 %r
}
define amdgpu_cs void @memory(ptr addrspace(1) inreg %p, <4 x i32> inreg %buffer, i32 inreg %c, i32 %at) {
  %byte = load i8, ptr addrspace(1) %p
  %word = sext i8 %byte to i32
  %uniform = icmp ult i32 %c, 3
  br i1 %uniform, label %then, label %exit
then:
  %offset = and i32 %at, 60
  %short = call i16 @llvm.amdgcn.raw.buffer.load.i16(<4 x i32> %buffer, i32 %offset, i32 0, i32 0)
  %q = getelementptr i16, ptr addrspace(1) %p, i32 8
  store i16 %short, ptr addrspace(1) %q
  br label %exit
exit:
  %r = getelementptr i32, ptr addrspace(1) %p, i32 2
  %old = atomicrmw add ptr addrspace(1) %r, i32 %word monotonic
  ret void
}
"""


@pytest.mark.llvm
@pytest.mark.parametrize(("cpu", "stop"), [("gfx900", "irtranslator"), ("gfx942", "regbankselect")])
def test_each_stage_does_what_the_ir_does(cpu, stop):
    assert_same(IR, PAL, f"-mcpu={cpu} -global-isel -stop-after={stop}")


@pytest.mark.llvm
def test_a_phi_that_a_branch_tests_picks_by_lane_after_the_legalizer():
    ir = """
define i32 @chosen(i32 %key, i32 %a, i32 %b) {
entry:
  switch i32 %key, label %other [ i32 3, label %join
                                  i32 1, label %one ]
other:
  br label %join
one:
  br label %join
join:
  %r = phi i32 [ 7, %other ], [ %b, %one ], [ %a, %entry ]
  ret i32 %r
}
"""
    assert_same(ir, "-mcpu=gfx900 -global-isel -stop-after=legalizer")


def verdict(before, after):
    def function(code):
        lines = ["%a:_(s32) = COPY $vgpr0", "%b:_(s32) = COPY $vgpr1", *code, "S_ENDPGM 0, implicit %r"]
        return mir("\n  ".join(["bb.0:", *lines]), "-mcpu=gfx900 -run-pass=legalizer")

    (found,) = compared(function(before), function(after), (".mir", ".mir")).values()
    return found.verdict


@pytest.mark.parametrize(
    ("extension", "expected"), [("G_ZEXT", "same"), ("G_ANYEXT", "differs"), ("G_SEXT", "differs")]
)
def test_a_shift_that_is_widened_needs_the_right_upper_bits(extension, expected):
    start = ["%x:_(s16) = G_TRUNC %a", "%n:_(s32) = G_CONSTANT i32 3"]
    narrow = [*start, "%r:_(s16) = G_LSHR %x, %n"]
    wide = [*start, f"%w:_(s32) = {extension} %x", "%s:_(s32) = G_LSHR %w, %n", "%r:_(s16) = G_TRUNC %s"]
    assert verdict(narrow, wide) == expected


def test_the_low_bits_of_a_sum_are_defined_though_its_upper_bits_are_not():
    start = ["%x:_(s8) = G_TRUNC %a", "%w:_(s32) = G_ANYEXT %x"]
    assert verdict([*start, "%r:_(s32) = G_ADD %w, %b"], ["%r:_(s32) = G_ADD %a, %b"]) == "same"
    assert verdict([*start, "%r:_(s32) = G_ADD %w, %b"], ["%r:_(s32) = G_SUB %a, %b"]) == "differs"


@pytest.mark.parametrize(("type_", "expected"), [("bf16", "same"), ("f16", "differs")])
def test_only_a_bfloat_widens_as_the_top_of_a_float(type_, expected):
    widened = ["%x:_(i16) = G_TRUNC %a", f"%f:_({type_}) = G_BITCAST %x", "%r:_(f32) = G_FPEXT %f"]
    shifted = ["%n:_(i32) = G_CONSTANT i32 16", "%r:_(i32) = G_SHL %a, %n"]
    assert verdict(widened, shifted) == expected


@pytest.mark.parametrize("code", ["G_ADD %a", "G_EXTRACT %a, 8", "G_VSCALE i32 1", "G_LOAD %a"])
def test_what_is_malformed_or_has_no_meaning_is_unknown(code):
    assert verdict([f"%r:_(s32) = {code}"], ["%r:_(s32) = COPY %a"]) == "unknown"
