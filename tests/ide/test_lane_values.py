"""What hover says of a function that has been run."""

import pytest

from amdgpu_ls.ide.lane_values import describe_values
from amdgpu_ls.llvm.programs.failures import TroubleError
from amdgpu_ls.server.markup import markup
from amdgpu_ls.text.span import Position
from amdgpu_ls.workspace.commands.tracing import Tracing
from amdgpu_ls.workspace.files.reading import load
from amdgpu_ls.workspace.settings import Settings
from tests.support.snippets import ir, mir


class Ran:
    def __init__(self, text, suffix=".ll", **inputs):
        self.document = load("a" + suffix, text.encode(), Settings(llvm="none"))
        self.trace = Tracing.of(self.document, self.document.source.functions()[-1].name).run(inputs)

    def hover(self, needle):
        """At its start, or at its `‸`. Runs of spaces are one."""
        plain, lines = needle.replace("‸", ""), self.document.buffer.lines
        line = next(number for number, text in enumerate(lines) if plain in text)
        cursor = self.document.cursor(Position(line, lines[line].index(plain) + max(needle.find("‸"), 0)))
        text = markup([describe_values(cursor, self.trace)], "", ["plaintext"]).value
        return [" ".join(each.split()) for each in text.splitlines() if each]


SHADER = ir(
    """
    define amdgpu_ps void @f(float %u, <4 x i32> inreg %buffer) {
      %twice = fadd float %u, %u
      %quad = call float @llvm.amdgcn.wqm.f32(float %twice)
      call void @llvm.amdgcn.raw.buffer.store.f32(float %quad, <4 x i32> %buffer, i32 0, i32 0, i32 0)
      ret void
    }
    """,
    "-mcpu=gfx1030",
)


def test_helper_lanes_are_marked_where_they_run():
    ran = Ran(SHADER, u=[0.25, 0.5, 0.75, 1], exec="0x13")
    assert ran.hover("fadd") == [
        "In the run: lanes 0-7 are on; of them, lanes 2-3, 5-7 are helping (*).",
        "%twice becomes (· is off):",
        "0-3 │ 0.5 1.0 1.5* 2.0*",
        "4-7 │ 0.5 1.0* 1.5* 2.0*",
        "8-31 │ · · · ·",
    ]
    assert ran.hover("(float ‸%quad")[::2] == [
        "In the run: lanes 0-1, 4 are on.",
        "0-3 │ 0.5 1.0 · ·",
        "8-31 │ · · · ·",
    ]
    assert ran.hover("@f(float ‸%u")[2] == "0-3 │ 0.25 0.5 0.75* 1.0*"


def test_a_pixel_shader_starts_with_helper_lanes():
    assert "helping" in Ran(SHADER).hover("fadd")[0]


LOOP = ir("""
    define <2 x i8> @f(i8 %n) {
    entry:
      br label %loop
    loop:
      %i = phi i8 [ 0, %entry ], [ %next, %loop ]
      %next = add i8 %i, 1
      %again = icmp ult i8 %next, %n
      br i1 %again, label %loop, label %exit
    never:
      unreachable
    exit:
      %pair = insertelement <2 x i8> poison, i8 %next, i32 0
      %ratio = udiv i8 %next, %n
      ret <2 x i8> %pair
    }
""")


def test_a_loop_shows_the_chosen_visit_and_the_last():
    ran = Ran(LOOP, n=[1, 2, 3], exec=7, visit=2)
    assert ran.hover("%next = add") == [
        "Visit 2 of 3: lanes 1-2 are on.",
        "%next becomes 2 in each lane that is on.",
        "Visit 3 of 3: lane 2 is on.",
        "%next becomes 3 in each lane that is on.",
    ]
    assert ran.hover("%pair =")[2] == "0-3 │ <1, undef> <2, undef> <3, undef> ·"
    assert ran.hover("unreachable") == ["In the run, the wave never reached this."]


def test_a_run_that_stops_keeps_what_came_before():
    ran = Ran(LOOP, n=0)
    stop = ran.document.source.functions()[0].code.lines[ran.trace.stop_line]
    assert (ran.trace.stop, stop.split()[0]) == ("it divides by zero", "%ratio")
    assert ran.hover("%again =")[1] == "%again becomes false in each lane that is on."
    assert ran.hover("ret <2") == ["In the run, the wave stopped before this."]


def test_a_kernel_shows_the_chosen_wave():
    text = ir(
        "define amdgpu_kernel void @f() {\n  %id = call i32 @llvm.amdgcn.workitem.id.x()\n  ret void\n}",
        "-mcpu=gfx1030",
    )
    assert Ran(text, workgroup_size=34, wave=1).hover("%id")[::2] == [
        "In the run, in wave 1 of 2: lanes 0-1 are on.",
        "0-3 │ 32 33 · ·",
    ]
    with pytest.raises(TroubleError, match="`wave` must be below 2"):
        Ran(text, workgroup_size=34, wave=2)
    with pytest.raises(TroubleError, match="there is no argument `y`"):
        Ran(text, y=1)


def test_a_register_is_read_before_the_instruction_and_written_after_it():
    body = """
        bb.0:
          $sgpr1 = S_AND_SAVEEXEC_B32 $sgpr0, implicit-def $exec, implicit-def $scc, implicit $exec
          $vgpr0 = V_ADD_F32_e32 $vgpr0, $vgpr0, implicit $mode, implicit $exec
          %0:_(s32) = COPY $vgpr0
          %1:_(s32) = G_FNEG %0
          S_ENDPGM 0, implicit %1
    """
    ran = Ran(mir(body, "-mcpu=gfx1030 -run-pass=none"), ".mir", v0=[1.5], s0=1, exec=3)
    assert ran.hover("$sgpr1") == ["In the run: lanes 0-1 are on.", "$sgpr1 becomes 3."]
    assert ran.hover("e32 ‸$vgpr0")[2] == "0-3 │ 1.5 [1.5] [1.5] [1.5]"
    assert ran.hover("$vgpr0 = V_ADD")[2] == "0-3 │ 3.0 [1.5] [1.5] [1.5]"
    assert ran.hover("G_FNEG")[1] == "%1 becomes -3.0 in each lane that is on."


def test_assembly_names_its_registers_as_it_spells_them():
    text = '.amdgcn_target "amdgcn-amd-amdhsa--gfx900"\nf:\n  v_lshlrev_b64 v[0:1], 32, v[2:3]\n  s_endpgm\n'
    ran = Ran(text, ".amdgcn", v2=5, v3=0)
    assert ran.hover("v[0:1]")[1] == "v[0:1] becomes 0x500000000 in each lane that is on."
    assert ran.hover("v[2:3]")[1] == "v[2:3] is 5 in each lane that is on."
