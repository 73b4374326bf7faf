import pytest

from tests.rules.undefined_lane_programs import PROGRAMS, text_of
from tests.support.comparing import PAL
from tests.support.llvms import llc_of
from tests.support.snippets import alarms, check, document, fixed
from tools.corpus import run

CODE = "undefined-lane"
RUN = f"RUN: llc {PAL} -mcpu=gfx1100"
AFTER_ISEL = "finalize-isel"


def faults_in(text):
    opened = document(text)
    found = {section.name: [] for section in opened.source.functions()}
    for each in opened.diagnostics():
        if each.code == CODE or CODE in each.about:
            section = next(one for one in opened.source.functions() if one.start <= each.span.line < one.stop)
            found[section.name].append(each.message.partition("\n")[0])
    return found


def assert_as_listed(text, is_lowered=False):
    found = faults_in(text)
    for name, program in PROGRAMS.items():
        if is_lowered and not program.shows_when_lowered:
            continue
        wanted = [program.fault] if program.fault else []
        assert len(found[name]) == len(wanted), (name, found[name])
        assert all(word in message for word, message in zip(wanted, found[name], strict=True)), name


def compiled(names, stop="", triple=PAL):
    flags = [triple, "-mcpu=gfx1100", *([f"-stop-after={stop}"] if stop else [])]
    status, output, errors = run([llc_of(22), *flags, "-o=-"], "".join(map(text_of, names)))
    assert not status, errors
    return f"{output}\n# {RUN} -start-after={stop} %s\n" if stop else output


def test_each_kind_in_ir():
    assert_as_listed(f"; {RUN} %s\n" + "".join(map(text_of, PROGRAMS)))


def test_each_kind_in_selected_mir():
    assert_as_listed(compiled(PROGRAMS, AFTER_ISEL))


def test_each_kind_in_assembly():
    """Only without PAL does llc's output say of each function whether it is a pixel shader."""
    assert_as_listed(compiled(PROGRAMS, triple="-mtriple=amdgcn"), is_lowered=True)


def test_pal_metadata_tells_a_pixel_shader():
    assert [len(each) for each in faults_in(compiled(["slope", "shuffle"])).values()] == [1, 0]


@pytest.mark.parametrize(
    ("name", "new"),
    [
        ("slope", "%t = call float @llvm.amdgcn.wqm.f32(float %t.quad)"),
        ("slope_by_swizzle", "%got = call i32 @llvm.amdgcn.wqm.i32(i32 %got.quad)"),
        ("sample_after_kill", "call void @llvm.amdgcn.wqm.demote(i1 %keep)"),
    ],
)
def test_the_fix_mends_ir(name, new):
    mended = fixed(f"; {RUN} %s\n{text_of(name)}", CODE)
    assert new in mended
    assert not alarms(mended)
    assert run([llc_of(22), PAL, "-mcpu=gfx1100", "-o=-"], mended)[0] == 0


@pytest.mark.parametrize(("name", "new"), [("slope", "= WQM %quad"), ("sample_after_kill", "SI_DEMOTE_I1")])
def test_the_fix_mends_mir(name, new):
    mended = fixed(compiled([name], AFTER_ISEL), CODE)
    assert new in mended
    assert not alarms(mended)
    flags = [PAL, "-mcpu=gfx1100", f"-start-after={AFTER_ISEL}", "-verify-machineinstrs", "-x=mir", "-o=-"]
    assert run([llc_of(22), *flags], mended)[0] == 0


def test_a_read_that_no_input_reaches_is_not_checked():
    text = text_of("shuffle_in_branch").replace("icmp ult i32 %id, 13", "icmp eq i32 %id, 5000")
    assert faults_in(f"; {RUN} %s\n{text}")["shuffle_in_branch"] == [
        "some lane reads are not checked: no generated input reaches them"
    ]


@pytest.mark.parametrize(
    ("branch", "faults"),
    [
        ("br label %loop", ["lane reads are not checked: it does not end within 2,084 steps"]),
        ("br i1 %more, label %loop, label %end", []),
    ],
)
def test_only_a_loop_with_an_exit_is_given_more_steps(branch, faults):
    text = f"""; {RUN} %s
define amdgpu_cs i32 @f(i32 %x) {{
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 600
  {branch}
end:
  %r = call i32 @llvm.amdgcn.readlane(i32 %x, i32 0)
  ret i32 %r
}}
"""
    assert faults_in(text)["f"] == faults


def test_a_shader_whose_stack_cannot_be_found_is_not_checked():
    text = run([llc_of(22), PAL, "-mcpu=gfx1030", "-O0", "-o=-"], text_of("sample_in_uniform_branch"))[1]
    assert ["lead to the shader's stack" in each for each in faults_in(text)["sample_in_uniform_branch"]] == [
        True
    ]


def test_a_shuffle_in_a_callee_is_reported_at_the_call():
    check(f"""; {RUN} %s
define internal i32 @beside(i32 %x) {{
  %y = call i32 @llvm.amdgcn.ds.swizzle(i32 %x, i32 16415)
  ret i32 %y
}}
define amdgpu_kernel void @half(ptr addrspace(1) %out) {{
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %low = icmp ult i32 %id, 16
  br i1 %low, label %then, label %end
then:
  %y = call i32 @beside(i32 %id) ; expect: undefined-lane
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %y, ptr addrspace(1) %slot
  br label %end
end:
  ret void
}}
""")


@pytest.mark.parametrize(("exact_from", "marker"), [(1, " ; expect: undefined-lane"), (2, "")])
def test_a_register_that_exact_code_overwrites_is_stale_in_helper_lanes(exact_from, marker):
    code = ["s_wqm_b32 exec_lo, exec_lo", "v_mul_f32 v0, v0, v0"]
    code.insert(exact_from, "s_and_b32 exec_lo, exec_lo, s12")
    lines = "\n  ".join(code)
    check(f""".amdgcn_target "amdgcn-amd-amdpal--gfx1030"
shade:
  s_mov_b32 s12, exec_lo
  {lines}
  s_wqm_b32 exec_lo, exec_lo
  image_sample v0, v0, s[0:7], s[8:11] dmask:0x1 dim:SQ_RSRC_IMG_1D{marker}
  s_and_b32 exec_lo, exec_lo, s12
  s_waitcnt vmcnt(0)
  exp mrt0 v0, off, off, off done vm
  s_endpgm
""")
