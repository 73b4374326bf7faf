"""Renaming and renumbering in a test. FileCheck says whether it still passes."""

import shlex
import subprocess

import pytest
from lsprotocol import types

from tests.ide.requests import rename
from tests.support.editor import eventually

OPT = """\
; RUN: opt -S -passes=loop-simplify %s | FileCheck %s
; CHECK-LABEL: @first(i32 %n, i1 %c)
; CHECK: loop.preheader:
; CHECK: loop:
; CHECK-NEXT: %i = phi i32 [ %i.next, %loop ], [ %n, %loop.preheader ]
define void @first(i32 %n, i1 %c) {
  br i1 %c, label %loop, label %out
loop:
  %i = phi i32 [ %n, %0 ], [ %i.next, %loop ]
  %i.next = add i32 %i, 1
  br i1 %c, label %loop, label %out
out:
  ret void
}

define i32 @second(i32 %n) {
; CHECK-LABEL: @second(
; CHECK-NEXT: [[SUM:%[0-9]+]] = add i32 %n, 1
  %1 = add i32 %n, 1
  ret i32 %1
}
"""
LLC = """\
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s -o - | FileCheck -check-prefix=gcn %s
; gcn-LABEL: {{^}}s_endpgm:
; gcn: ; %entry
; gcn: s_endpgm{{$}}
; gcn: .size s_endpgm,
define amdgpu_kernel void @s_endpgm() {
entry:
  ret void
}
"""
LIBRARY = """\
; RUN: opt -S -passes=instcombine %s | FileCheck %s
declare double @fabs(double)
; CHECK: call double @llvm.fabs.f64
define double @f(double %x) {
  %y = call double @fabs(double %x)
  ret double %y
}
"""
MIR = """\
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=none %s -o - | FileCheck %s
---
name: f
body: |
  ; CHECK-LABEL: name: f
  ; CHECK: bb.0:
  ; CHECK: %0:sreg_32 = S_MOV_B32 1
  ; CHECK: %two:sreg_32 = COPY %0
  ; CHECK: bb.1:
  ; CHECK: [[LAST:%[0-9]+]]:sreg_32 = COPY %two
  bb.4:
    %7:sreg_32 = S_MOV_B32 1
    %two:sreg_32 = COPY %7
    S_BRANCH %bb.0
  bb.0:
    %0:sreg_32 = COPY %two
...
"""


def passes(text, folder):
    path = folder / ("test.mir" if "body:" in text else "test.ll")
    path.write_text(text)
    tool, check = (shlex.split(each) for each in text.split("\n")[0].partition("RUN:")[2].split("|"))
    first, second = (
        [f"{each[0]}-22", *(a.replace("%s", str(path)) for a in each[1:])] for each in (tool, check)
    )
    output = subprocess.run(first, capture_output=True, check=True).stdout
    return subprocess.run(second, input=output, capture_output=True, check=False).returncode == 0


async def renamed(editor, text, needle, name):
    """The new text, and the warnings that came with it."""
    before = len(editor.client.messages)
    after = await rename(editor.open(text), needle, name)
    return after, [each.message for each in editor.client.messages[before:]]


@pytest.mark.llvm
@pytest.mark.parametrize(
    ("text", "needle", "name"),
    [
        (OPT, "void @first(i32 ‸%n", "count"),
        (OPT, "i32 @second(i32 ‸%n", "count"),
        (OPT, "label ‸%loop", "body"),
        (OPT, "add i32 ‸%i,", "index"),
        (OPT, "void ‸@first", "third"),
        (LLC, "@s_endpgm", "kernel"),
        (LLC, "‸entry:", "top"),
        (MIR, "  ‸%7:", "9"),
        (MIR, "  ‸%two:", "copy"),
        (MIR, "  ‸%two:", "12"),
        (MIR, "  ‸bb.4", "6"),
        (MIR.replace("[[LAST:%[0-9]+]]", "%2"), "  ‸%7:", "one"),
    ],
    ids=lambda value: "" if "\n" in value else None,
)
async def test_checks_follow_a_rename(editor, tmp_path, text, needle, name):
    after, warnings = await renamed(editor, text, needle, name)
    assert after != text
    assert passes(after, tmp_path)
    assert warnings == []


@pytest.mark.llvm
@pytest.mark.parametrize(
    ("text", "needle", "name", "line"),
    [
        (LIBRARY, "@fabs", "mine", 3),
        (OPT, "%1 =", "sum", 18),
        (OPT, "i32 @second(i32 ‸%n", "a b", 18),
        (MIR, "   ‸%0:", "last", 10),
    ],
    ids=lambda value: "" if "\n" in str(value) else None,
)
async def test_a_check_that_cannot_follow_is_named(editor, tmp_path, text, needle, name, line):
    after, [warning] = await renamed(editor, text, needle, name)
    assert passes(text, tmp_path)
    assert not passes(after, tmp_path)
    assert f"the check on line {line} could not follow" in warning


async def renumbered(editor, text, needle):
    file, edits = editor.open(text), []

    def apply(params):
        edits.append(params.edit)
        return types.ApplyWorkspaceEditResult(applied=True)

    editor.client.protocol.fm.features[types.WORKSPACE_APPLY_EDIT] = apply
    for action in await file.actions(needle):
        if action.title == "Renumber registers and blocks":
            params = types.ExecuteCommandParams(action.command.command, action.command.arguments)
            if await editor.client.workspace_execute_command_async(params):
                file.apply(edits.pop())
    return file


@pytest.mark.llvm
async def test_renumbering_gives_the_numbers_that_llc_prints(editor, tmp_path):
    file = await renumbered(editor, MIR, "S_BRANCH")
    assert file.text.endswith(
        "  bb.0:\n    %0:sreg_32 = S_MOV_B32 1\n    %two:sreg_32 = COPY %0\n    S_BRANCH %bb.1\n"
        "  bb.1:\n    %2:sreg_32 = COPY %two\n...\n"
    )
    assert passes(file.text, tmp_path)
    assert not [each for each in await file.actions("S_BRANCH") if "Renumber" in each.title]


async def test_renumbering_ir_makes_room_for_an_added_value(editor):
    text = "define i8 @f(i8) {{\n  %{0} = add i8 %0, 1\n  br label %{1}\n{1}:\n  ret i8 %{0}\n}}\n"
    assert (await renumbered(editor, text.format(9, 2), "add")).text == text.format(2, 3)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (MIR.replace("S_BRANCH %bb.0", "S_BRANCH %bb.1"), "Nothing defines"),
        (MIR.replace("bb.4:", "bb.0:"), "defined twice"),
        (MIR.replace("COPY %7", "COPY %7 ("), "does not parse"),
    ],
    ids=["undefined", "twice", "broken"],
)
async def test_renumbering_never_guesses(editor, text, reason):
    assert (await renumbered(editor, text, "S_BRANCH")).text == text
    await eventually(lambda: reason in editor.client.messages[-1].message)
