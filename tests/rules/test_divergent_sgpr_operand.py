import re

import pytest

from amdgpu_ls.analysis.operands.scalar_operands import INTRINSIC_PLACES
from amdgpu_ls.isa.intrinsics import intrinsic
from tests.support.commands import llc
from tests.support.snippets import alarms, check, check_fix, ir, mir, unmarked

BAD = "; expect: divergent-sgpr-operand"
USE = 'call void asm sideeffect "s_mov_b32 m0, $0", "s"(i32 %x)'
READ = "%r = call i32 @llvm.amdgcn.readlane(i32 %id, i32 %x)\nstore i32 %r, ptr addrspace(1) null"


def kernel(body, flags="-mcpu=gfx900"):
    head = "define amdgpu_kernel void @f(i32 %n) {\nentry:\n%id = call i32 @llvm.amdgcn.workitem.id.x()"
    return ir(f"{head}\n{body}\nret void\n}}\ndeclare void @g(i32 inreg, i32)", flags)


def marked(text):
    return text.replace("\n", f" {BAD}\n", 1) if "\n" in text else f"{text} {BAD}"


def loop(after):
    return f"""br label %loop
        loop: %i = phi i32 [0, %entry], [%x, %loop]
          %x = add i32 %i, %n
          %steady = add i32 %n, 1
          %more = icmp ult i32 %x, %id
          br i1 %more, label %loop, label %out
        out: {after}"""


PER_LANE = {
    "arithmetic": "%x = lshr i32 %id, 6",
    "atomic": "%x = atomicrmw xchg ptr addrspace(1) null, i32 1 monotonic",
    "vector result": '%x = call i32 asm "v_mov_b32 $0, 1", "=v"()',
    "join": """%c = icmp eq i32 %id, 0
        br i1 %c, label %a, label %b
        a: store volatile i32 0, ptr addrspace(1) null
        br label %b
        b: %x = phi i32 [1, %entry], [%n, %a]""",
    "loop exit": loop(""),
}
SCALAR = {
    "argument": "%x = add i32 %n, 1",
    "first lane": "%x = call i32 @llvm.amdgcn.readfirstlane(i32 %id)",
    "scalar result": '%x = call i32 asm "v_readfirstlane_b32 $0, $1", "=s,v"(i32 %id)',
    "member": """%a = insertelement <2 x i32> poison, i32 %n, i32 0
        %b = insertelement <2 x i32> %a, i32 %id, i32 1
        %x = extractelement <2 x i32> %b, i32 0""",
    "stack slot": """%slot = alloca i32, addrspace(5)
        store i32 %n, ptr addrspace(5) %slot
        %x = load i32, ptr addrspace(5) %slot""",
}


@pytest.mark.parametrize("name", PER_LANE)
def test_per_lane_values(name):
    check(kernel(f"{PER_LANE[name]}\n{USE} {BAD}"))


@pytest.mark.parametrize("name", SCALAR)
def test_scalar_values(name):
    check(kernel(f"{SCALAR[name]}\n{USE}"))


@pytest.mark.llvm
@pytest.mark.parametrize("name", [*PER_LANE, *SCALAR])
def test_llc_leaves_just_those_in_a_vgpr(name):
    text = kernel(f"{(PER_LANE | SCALAR)[name]}\n{USE}")
    assert bool(re.search(r"s_mov_b32 m0, v\d", llc(text).stdout)) == (name in PER_LANE)
    for stop in ("amdgpu-isel", "finalize-isel", "stack-frame-layout"):
        output = (
            f"# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-after={stop}\n"
            + llc(text, f"-stop-after={stop}").stdout
        )
        if stop != "amdgpu-isel" or name in ("arithmetic", *SCALAR):
            assert any(each.code == "divergent-sgpr-operand" for each in alarms(output)) == (
                name in PER_LANE
            ), stop


def test_what_a_loop_does_not_change_stays_scalar():
    check(kernel(loop(USE.replace("%x", "%steady"))))


@pytest.mark.parametrize(
    ("text", "constraints", "is_fault"),
    [
        ("; $1", "=s,s", True),
        ("; $1", "=s,si", True),
        ("; $1", "=s,{s4}", True),
        ("; $1", "=v,{m0}", True),
        ("; $1", "=s,0", True),
        ("s_brev_b32 $0, $1", "=s,v", True),
        ("s_brev_b32 $0, $1", "=s,r", True),
        ("; $1", "=v,0", False),
        ("; $1", "=s,{v4}", False),
        ("v_mov_b32 $0, $1", "=v,r", False),
        ("v_mov_b32 $0, $1", "=v,sv", False),
    ],
)
def test_constraints(text, constraints, is_fault):
    check(kernel(f'%r = call i32 asm "{text}", "{constraints}"(i32 %id) {BAD * is_fault}'))


def test_the_reasons_lead_to_the_source():
    (found,) = check(kernel(f"%x = add i32 %id, 1\n{USE} {BAD}"))
    assert [each.message for each in found.related][-1] == "this is the work-item's own ID"


def test_the_fix_asks_for_a_vgpr_where_one_does():
    call = '%r = call i32 asm "v_add_u32 $0, $1, $2", "=v,s,{}"(i32 %n, i32 %id)'
    check_fix(kernel(f"{call.format('s')} {BAD}"), kernel(call.format("v")))


@pytest.mark.parametrize("text", ["s_brev_b32 $0, $1", "v_readlane_b32 $0, v0, $1", "; $1"])
def test_there_is_no_fix_where_a_vgpr_does_not(text):
    (found,) = check(kernel(f'%r = call i32 asm "{text}", "=s,s"(i32 %id) {BAD}'))
    assert not found.fix


def test_arguments_of_functions():
    function = "define void @f(i32 {} %x) {} {{\n" + USE + " {}\nret void\n}}"
    check(ir(function.format("", "", BAD)))
    check(ir(function.format("inreg", "", "")))
    check(ir(function.format("", "alwaysinline", "")))


@pytest.mark.parametrize(
    ("making", "differs"),
    [
        ("add i32 %id, %n", True),
        ("and i32 %id, 63", True),
        ("lshr i32 %id, 2", True),
        ("mul i32 %id, 4", True),
        ("urem i32 %id, 3", True),
        ("call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)", True),
        ("lshr i32 %id, 6", False),
        ("udiv i32 %id, 64", False),
        ("and i32 %id, 192", False),
        ("or i32 %id, 63", False),
        ("sub i32 %id, %id", False),
        ("call i32 @llvm.amdgcn.workitem.id.y()", False),
    ],
)
def test_the_first_lane_is_wrong_only_if_lanes_differ(making, differs):
    check(kernel(f"%x = {making}\n{marked(READ) if differs else READ}"))


@pytest.mark.parametrize(("test", "differs"), [("eq", False), ("ult", True)])
def test_a_branch_can_leave_one_lane(test, differs):
    check(
        kernel(f"""%x = add i32 %id, 1
        %c = icmp {test} i32 %id, %n
        br i1 %c, label %a, label %b
        a: {marked(READ) if differs else READ}
        br label %b
        b:""")
    )


def test_what_llvm_waterfalls_is_no_fault():
    check(
        kernel("""%d = insertelement <4 x i32> zeroinitializer, i32 %id, i32 0
        %r = call i32 @llvm.amdgcn.raw.buffer.load.i32(<4 x i32> %d, i32 0, i32 %id, i32 0)
        %e = extractelement <4 x i32> %d, i32 %id
        %callee = inttoptr i32 %id to ptr
        call void %callee(i32 inreg %n, i32 %id)""")
    )


REFUSED = [
    "call void @g(i32 inreg %x, i32 0)",
    "call void @g(i32 %x, i32 0)",
    "call void @llvm.amdgcn.s.setreg(i32 4098, i32 %x)",
    "call void @llvm.amdgcn.s.setreg(i32 30721, i32 %x)",
]


@pytest.mark.llvm
@pytest.mark.parametrize("call", REFUSED)
def test_llc_fails_even_if_the_lanes_agree(call):
    text = kernel(f"%x = lshr i32 %id, 6\n{call} {BAD}")
    check(text)
    assert "llegal" in llc(unmarked(text)).stderr


def test_global_isel_takes_the_first_lane_for_inreg():
    check(kernel(f"%x = lshr i32 %id, 6\n{REFUSED[0]}", "-mcpu=gfx900 -global-isel"))
    check(kernel(f"%x = lshr i32 %id, 1\n{REFUSED[0]} {BAD}", "-mcpu=gfx900 -global-isel"))


def test_each_place_is_an_argument_that_can_be_a_register():
    for name, places in INTRINSIC_PLACES.items():
        callee = intrinsic(name)
        assert callee.name == name
        for place in places:
            assert place.argument in set(range(len(callee.parameters))) - set(callee.immediate_args), name


def test_assembly_in_mir():
    check(
        mir(f"""
        %0:vgpr_32 = COPY $vgpr0
        %1:sreg_32 = V_READFIRSTLANE_B32 %0, implicit $exec
        INLINEASM &"; $0", 1, 1835017 /* reguse:SReg_32 */, %0 {BAD}
        INLINEASM &"; $0", 1, 1835017, %0 {BAD}
        INLINEASM &"; $0", 1, 1835017 /* reguse:VGPR_32 */, %0
        INLINEASM &"v_mov_b32 v0, $0", 1, 1835017, %0
        INLINEASM &"s_mov_b32 m0, $0", 1, 9, $vgpr1 {BAD}
        INLINEASM &"s_mov_b32 m0, $0", 1, 1835017, %1""")
    )


def test_a_copy_to_an_sgpr_is_a_fault_once_no_pass_will_mend_it():
    body = "%0:vgpr_32 = COPY $vgpr0\n%1:sreg_32 = COPY %0 {}"
    check(mir(body.format(""), "-mcpu=gfx900 -run-pass=si-fix-sgpr-copies"))
    check(mir(body.format(BAD), "-mcpu=gfx900 -start-after=finalize-isel"))


def test_a_copy_to_vcc_makes_a_lane_mask():
    check(mir("$vcc = COPY $vgpr0", "-mcpu=gfx900 -start-after=finalize-isel"))


def test_intrinsics_in_generic_mir():
    check(
        mir(f"""
        %id:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.workitem.id.x)
        %six:_(s32) = G_CONSTANT i32 6
        %near:_(s32) = G_ADD %id, %six
        %wave:_(s32) = G_LSHR %id, %six
        %0:_(s32) = G_INTRINSIC_CONVERGENT intrinsic(@llvm.amdgcn.readlane), %id, %near {BAD}
        %1:_(s32) = G_INTRINSIC_CONVERGENT intrinsic(@llvm.amdgcn.readlane), %id, %wave""")
    )


@pytest.mark.parametrize(
    ("stored", "flag", "is_faulty"),
    [(["%id"], "", True), (["%n"], "", False), (["%id", "%n"], "", False), (["%n"], "volatile ", True)],
)
def test_a_local_variable_holds_what_was_stored_in_it(stored, flag, is_faulty):
    stores = "".join(f"store i32 {value}, ptr addrspace(5) %slot\n" for value in stored)
    read = f"%slot = alloca i32, addrspace(5)\n{stores}%x = load {flag}i32, ptr addrspace(5) %slot\n"
    check(kernel(read + (marked(USE) if is_faulty else USE)))
