"""What is poison, and what is undefined behaviour. `lli` shows neither."""

import pytest

from amdgpu_ls.simulator.run import UnsupportedError
from tests.simulator.ir.running import returned, run
from tests.support.comparing import compared


def result_of(instruction, a, b=0, type_="i8", rest=""):
    text = f"define {type_} @f(i8 %a, i8 %b) {{\n  %r = {instruction}\n  ret {type_} %r\n}}\n{rest}"
    return run(text, a, b, lanes=2)


@pytest.mark.parametrize(
    ("instruction", "a", "b", "defined"),
    [
        ("add nsw i8 %a, %b", [126, 127], 1, 127),
        ("add nuw i8 %a, %b", [254, 255], 1, 255),
        ("sub nsw i8 %a, %b", [-127, -128], 1, 128),
        ("sub nuw i8 %a, %b", [1, 0], 1, 0),
        ("mul nsw i8 %a, %b", [-64, 64], 2, 128),
        ("mul nuw i8 %a, %b", [127, 128], 2, 254),
        ("shl i8 %a, %b", 1, [7, 8], 128),
        ("shl nsw i8 %a, %b", [-1, 1], 7, 128),
        ("shl nuw i8 %a, %b", [1, 2], 7, 128),
        ("ashr exact i8 %a, %b", [-4, -3], 1, 254),
        ("sdiv exact i8 %a, %b", [-6, -7], 3, 254),
        ("or disjoint i8 %a, %b", [1, 3], 2, 3),
        ("call i8 @llvm.ctlz.i8(i8 %a, i1 true)", [1, 0], 0, 7),
        ("call i8 @llvm.abs.i8(i8 %a, i1 true)", [-127, -128], 0, 127),
        ("call range(i8 -2, 3) i8 @llvm.smin.i8(i8 %a, i8 %b)", [-2, -3], 0, 254),
        ("call i8 @llvm.umin.i8(i8 %a, i8 %b), !range !{i8 0, i8 1, i8 4, i8 6}", [5, 6], 9, 5),
        ("extractelement <2 x i8> <i8 4, i8 5>, i8 %a", [1, 2], 0, 5),
        ("extractelement <2 x i8> <i8 4, i8 poison>, i8 %a", [0, 1], 0, 4),
    ],
)
def test_the_second_lane_is_just_past_the_limit(instruction, a, b, defined):
    assert returned(result_of(instruction, a, b)) == [defined, None]


def test_casts_and_comparisons_have_flags_too():
    assert returned(result_of("zext nneg i8 %a to i16", [127, 128], type_="i16")) == [127, None]
    assert returned(result_of("trunc nsw i8 %a to i4", [-8, 8], type_="i4")) == [8, None]
    assert returned(result_of("icmp samesign ult i8 %a, %b", [1, -1], 2, type_="i1")) == [1, None]


@pytest.mark.parametrize(
    "call",
    ["fabs.f16(half poison)", "copysign.f16(half poison, half 1.0)", "copysign.f16(half 1.0, half poison)"],
)
def test_setting_the_sign_leaves_no_bit_of_poison_defined(call):
    source = f"define half @f() {{\n  %r = call half @llvm.{call}\n  ret half %r\n}}\n"
    for bits in ("0000", "FFFF"):
        other = f"define half @f() {{\n  ret half 0xH{bits}\n}}\n"
        assert compared(source, other, (".ll", ".ll"))["f"].verdict != "differs"


def test_only_select_stops_poison():
    assert returned(result_of("and i8 poison, 0", 0)) == [None, None]
    assert returned(result_of("select i1 true, i8 %a, i8 poison", 3)) == [3, 3]
    assert returned(result_of("bitcast <2 x i4> <i4 1, i4 poison> to i8", 0)) == [None, None]


@pytest.mark.parametrize(
    ("instruction", "a", "reason"),
    [
        ("udiv i8 1, %a", 0, "it divides by zero"),
        ("srem i8 %a, -1", -128, "a signed division overflows"),
        ("call noundef i8 @llvm.abs.i8(i8 %a, i1 true)", -128, "a `noundef` value is undefined"),
    ],
)
def test_undefined_behaviour_counts_only_in_lanes_that_are_on(instruction, a, reason):
    assert result_of(instruction, [1, a]).discards[0].reason == reason
    assert not result_of(instruction, [1, 1, a]).discards


def test_a_store_to_constant_memory_is_no_evidence():
    store = "inttoptr i64 4096 to ptr addrspace(4)\n  store i8 1, ptr addrspace(4) %r"
    assert result_of(store, 0, type_="ptr addrspace(4)").discards[0].reason == "it stores to constant memory"


def test_constants_keep_their_bits():
    type_ = "{ [2 x i8], half, float, bfloat, <2 x i16>, i64, %T }"
    constant = (
        '{ [2 x i8] c"a\\0A", half 0x3E70000000000000, float 0x7FF4000000000000, bfloat -1.5, <2 x i16> splat (i16 -2),'
        " i64 add (i64 ptrtoint (ptr inttoptr (i64 5 to ptr) to i64), i64 u0x10), %T <{ i1 true, i128 -1 }> }"
    )
    text = f"%T = type <{{ i1, i128 }}>\ndefine {type_} @f() {{\n  ret {type_} {constant}\n}}"
    assert returned(run(text, lanes=1)) == [(97, 10, 1, 0x7FA00000, 0xBFC0, 65534, 65534, 21, 1, 2**128 - 1)]


@pytest.mark.parametrize(
    ("instruction", "reason"),
    [
        ("call i8 @llvm.never.heard.of(i8 %a)", "`llvm.never.heard.of` has no semantics"),
        ("extractvalue [4000000000 x i8] zeroinitializer, 0", "a value has more than 65,536 elements"),
        ("trunc i99999 0 to i8", "an integer has 99,999 bits, and the most is 4,096"),
        ("extractvalue %T undef, 0", "a type or a constant is nested more than 40 deep"),
        ("extractelement <2 x i8> %a, i32 1", "`%a` is no `<2 x i8>`"),
        ("add i8 %r, 1", "`%r` is read before it is defined"),
    ],
)
def test_what_cannot_be_run_says_why(instruction, reason):
    with pytest.raises(UnsupportedError) as raised:
        result_of(instruction, 0, rest="%T = type { %T }")
    assert (raised.value.reason, raised.value.at.name) == (reason, "r")
