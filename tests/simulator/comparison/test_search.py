"""Which verdict two functions get. Each pair here needs some kind of input to tell it apart."""

import re

import pytest

from tests.support.comparing import AFTER_ISEL, FINAL_MIR, HSA, assert_same, compared, compiled
from tests.support.snippets import mir

GLOBAL = "ptr addrspace(1)"
ID = "%id = call i32 @llvm.amdgcn.workitem.id.x()"
# A header, then the body before and after. `[a|b]` is what differs.
DIFFERING = {
    "one pair of edges": ("i32 @f(i32 %a, i32 %b)", "%m = icmp eq i32 %a, -2147483648; %n = icmp eq i32 %b, -1;"
                          "%c = and i1 %m, %n; %r = select i1 %c, i32 [1|0], i32 0; ret i32 %r"),
    "an own constant": ("i1 @f(i32 inreg %a)", "%r = icmp [ult|ule] i32 %a, 123456789; ret i1 %r"),
    "related inputs": ("i1 @f(i64 %a, i64 %b)", "%n = add i64 %a, 1; %e = icmp eq i64 %n, %b; %l = icmp ugt i64 %a, 99999;"
                       "%r = and i1 %e, [%l|false]; ret i1 %r"),
    "a negative zero": ("half @f(half %a)", "%r = fadd half %a, [0.0|-0.0]; ret half %r"),
    "a NaN": ("i1 @f(double %a, double %b)", "%r = fcmp [olt|ult] double %a, %b; ret i1 %r"),
    "a wide integer": ("i128 @f(i128 %a)", "%r = [lshr|ashr] i128 %a, 100; ret i128 %r"),
    "an edge in memory": (f"i1 @f({GLOBAL} %p)", f"%a = load i16, {GLOBAL} %p; %r = icmp [slt|sle] i16 %a, 32767; ret i1 %r"),
    "aliasing": (f"i32 @f({GLOBAL} %p, {GLOBAL} %q)", f"store i32 1, {GLOBAL} %p; store i32 2, {GLOBAL} %q;"
                 f"%r = load i32, {GLOBAL} %p; ret i32 [%r|1]"),
    "a carry in a pointer": (f"i64 @f({GLOBAL} %p)", f"%a = ptrtoint {GLOBAL} %p to i64; %s = add i64 %a, 256;"
                             "%h = and i64 [%s|%a], -4294967296; ret i64 %h"),
    "a lane that is off": ("i64 @f()", "%r = call i64 @llvm.amdgcn.ballot.i64(i1 true); ret i64 [%r|-1]"),
    "a second wave": (f"amdgpu_kernel void @f({GLOBAL} %p)", f"{ID}; %l = and i32 %id, 63;"
                      f"%a = getelementptr i32, {GLOBAL} %p, i32 %id; store i32 [%id|%l], {GLOBAL} %a; ret void"),
    "all lanes at one address": (f"amdgpu_kernel void @f({GLOBAL} %p)", f"%a = load i32, {GLOBAL} %p;"
                                 f"%b = add i32 %a, [1|2]; store i32 %b, {GLOBAL} %p; ret void"),
    "a store too many": (f"void @f({GLOBAL} %p)", f"store [i16|i32] 0, {GLOBAL} %p, align 2; ret void"),
    "poison that is returned": ("i32 @f(i32 %a)", "%r = add [|nsw] i32 %a, 1; ret i32 %r"),
    "poison that is stored": (f"void @f(i8 %a, {GLOBAL} %p)", f"%r = shl [|nuw] i8 %a, 1; store i8 %r, {GLOBAL} %p; ret void"),
    "a new division": ("i32 @f(i32 %a)", "%r = [add|udiv] i32 1, %a; ret i32 %a"),
    "a new trap": ("i32 @f(i32 %a)", "%c = icmp eq i32 %a, 3; br i1 %c, label %t, label %e; t:; [br label %e|"
                   "call void @llvm.trap(); unreachable]; e:; ret i32 %a"),
    "a loop's last turn": ("i32 @f(i32 %n)", "e:; br label %l; l:; %i = phi i32 <0, %e>, <%j, %l>; %j = add i32 %i, 1;"
                           "%c = icmp [ult|ule] i32 %j, %n; br i1 %c, label %l, label %x; x:; ret i32 %j"),
}  # fmt: skip
REFINING = {
    "poison": ("i32 @f(i32 %a)", "%p = add nuw i32 %a, 1; %r = call i32 @llvm.uadd.sat.i32(i32 %a, i32 1); ret i32 [%p|%r]"),
    "undefined behaviour": ("i32 @f(i32 %a)", "%r = udiv i32 %a, %a; ret i32 [%r|1]"),
    "an integer's padding": (f"i8 @f({GLOBAL} %p)", f"%a = load i7, {GLOBAL} %p; %b = load i8, {GLOBAL} %p; %r = zext i7 %a to i8; ret i8 [%r|%b]"),
    "a range": ("i32 @f(i32 range(i32 0, 16) %a)", "%r = and i32 %a, 15; ret i32 [%r|%a]"),
    "noalias": (f"i32 @f({GLOBAL} noalias %p, {GLOBAL} %q)", DIFFERING["aliasing"][1]),
    "a required size": (f'amdgpu_kernel void @f({GLOBAL} %p) "amdgpu-flat-work-group-size"="1,64"', DIFFERING["a second wave"][1]),
}  # fmt: skip
RIGHT = f"""
define i32 @sum(i32 %a, i32 inreg %b) {{
  %r = add i32 %a, %b
  ret i32 %r
}}
define amdgpu_kernel void @copy({GLOBAL} %to, {GLOBAL} %from) {{
  %x = load i32, {GLOBAL} %from
  store i32 %x, {GLOBAL} %to
  ret void
}}
"""


def side(body, index):
    text = re.sub(r"\[(.*?)\|(.*?)\]", lambda choice: choice[index + 1], body)
    return text.translate(str.maketrans(";<>", "\n[]"))


def outcome(header, body, **settings):
    sides = (f"define {header} {{\n{side(body, each)}\n}}\n" for each in (0, 1))
    return compared(*sides, (".ll", ".ll"), mcpu="gfx900", **settings)["f"]


@pytest.mark.parametrize("need", DIFFERING)
def test_a_difference_is_found(need):
    assert outcome(*DIFFERING[need]).verdict == "differs"


@pytest.mark.parametrize("ground", REFINING)
def test_the_second_side_may_use_what_the_first_leaves_open(ground):
    assert outcome(*REFINING[ground]).verdict == "same"


def test_the_users_workgroup_size_is_taken():
    assert outcome(*DIFFERING["a second wave"], workgroup_size="64").verdict == "same"


def test_lanes_that_divide_by_zero_do_not_cost_the_others():
    found = outcome("i32 @f(i32 %a)", "%d = and i32 %a, 1; %r = udiv i32 %a, %d; ret i32 %r")
    assert found.trials > 32


def test_a_function_that_is_always_undefined_is_not_the_same():
    found = outcome("i32 @f(i32 %a)", "%r = udiv i32 %a, 0; ret i32 [%r|1]")
    assert (found.verdict, found.line) == ("unknown", 1)


def test_a_second_side_that_never_ends_is_not_the_same():
    body = "br label %l; l:; %c = icmp eq i32 %n, 5; br i1 [false|%c], label %l, label %x; x:; ret i32 %n"
    assert outcome("i32 @f(i32 %n)", body).reason.startswith("only the first side is seen to end")


def test_the_first_value_that_goes_wrong_is_named():
    body = "%s = [ashr|lshr] i32 %a, 3; %t = mul i32 %s, 7; %u = xor i32 %t, %b; ret i32 %u"
    found = outcome("i32 @f(i32 %a, i32 %b)", body)
    assert (found.line, found.line_after) == (1, 1)
    assert found.reason.startswith("`%s` is 0x10000000 instead of 0xf0000000, so lane 0 returns")
    assert found.counterexample.inputs == {"%a": ["0x80000000"], "%b": ["0x0"], "exec": "0x1"}


@pytest.mark.llvm
@pytest.mark.parametrize("stop", ["", AFTER_ISEL, FINAL_MIR])
def test_code_that_llc_compiles_rightly_is_the_same(stop):
    assert_same(RIGHT, "-mcpu=gfx1100 -mattr=+wavefrontsize64", stop)


@pytest.mark.parametrize(
    "body",
    [
        "%h:vgpr_16 = COPY $vgpr0_lo16; $vgpr0 = COPY [%h|$vgpr0]",
        "%s:sreg_32 = [COPY $vgpr0|V_READFIRSTLANE_B32 $vgpr0, implicit $exec]; $vgpr0 = COPY %s",
    ],
    ids=["the upper half of a widening copy", "a copy to a scalar register"],
)
def test_mir_leaves_open(body):
    flags = "-mcpu=gfx1100 -mattr=+real-true16 -run-pass=none"
    sides = (mir(f"{side(body, each)}\nSI_RETURN implicit $vgpr0", flags) for each in (0, 1))
    assert compared(*sides, (".mir", ".mir"))["f"].verdict == "same"


def test_a_kernel_in_wave32_gets_its_first_wrong_value_and_a_plain_workgroup():
    ir = f"""define amdgpu_kernel void @f({GLOBAL} %p, i32 %n) {{
  {ID}
  %low = icmp ugt i32 %n, %id
  %a = getelementptr i32, {GLOBAL} %p, i32 %id
  %x = load i32, {GLOBAL} %a
  %y = lshr i32 %x, 3
  %z = select i1 %low, i32 %y, i32 %x
  store i32 %z, {GLOBAL} %a
  ret void
}}"""
    code = compiled(ir.replace("lshr", "ashr"), HSA, "-mcpu=gfx1100")
    assert "_e32 vcc_lo" in code
    found = compared(ir, code)["f"]
    assert found.reason.startswith("`%y` is")
    assert found.counterexample.inputs["workgroup_id"] == [0, 0, 0]


@pytest.mark.parametrize(("callee", "verdict"), [("_Z4fabsf", "unknown"), ("log_value", "differs")])
def test_only_a_library_call_may_be_folded(callee, verdict):
    ir = "declare float @{0}(float)\ndefine float @f(float %x) {{\n%r = call float @{0}(float %x)\nret float %r\n}}"
    assert compared(ir.format(callee), ir.format("llvm.fabs.f32"), (".ll", ".ll"))["f"].verdict == verdict


def test_a_workgroup_finds_its_id_where_there_may_be_clusters():
    body = f"{{\n%id = call i32 @llvm.amdgcn.workgroup.id.x()\nstore i32 %id, {GLOBAL} %p\nret void\n}}\n"
    ir = f"define amdgpu_kernel void @any({GLOBAL} %p) {body}"
    ir += f'define amdgpu_kernel void @fixed({GLOBAL} %p) "amdgpu-cluster-dims"="2,1,1" {body}'
    found = compared(ir, compiled(ir, HSA, "-mcpu=gfx1250"))
    assert [each.verdict for each in found.values()] == ["same", "unknown"]
