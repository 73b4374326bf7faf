"""The extension in a real VS Code. One window serves all these tests."""

import os
import re
import shutil
import signal
import subprocess

import pytest
import pytest_asyncio
from playwright.async_api import expect

from tests.editors.programs import PROJECT
from tests.editors.test_status import BALLOT
from tests.editors.vscode import numpy_folder, repeat_until_visible, start_vscode, until, words

pytestmark = pytest.mark.editors

SHADER = (PROJECT / "examples" / "dependent-sample.ll").read_text()
BRANCH = (PROJECT / "examples" / "negated-mask.mir").read_text()
CROWDED = """\
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=si-wqm %s -o -
---
name: crowded
body: |
  bb.0:
    %0:vgpr_32 = COPY $vgpr0
    %1:vgpr_32 = V_MOV_B32_dpp %0, %0, 273, 10, 12, 1, implicit $exec
    $vgpr0 = WQM %1, implicit $exec
    SI_RETURN_TO_EPILOG $vgpr0
...
"""
FIX_NOTE = re.compile(r"fixes:[^…]{60}")  # VS Code would cut it at 43 characters
MARKUP = "<img src=x><b>bold"
DIAMOND = f"""\
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s -o - | FileCheck %s
; CHECK: s_wqm_b64
define amdgpu_ps float @diamond(i1 inreg %c, float %a) {{
entry:
  br i1 %c, label %"{MARKUP}", label %exit
"{MARKUP}":
  %sum = fadd float %a, 1.0
  %quad = call float @llvm.amdgcn.wqm.f32(float %sum)
  br i1 %c, label %"{MARKUP}", label %exit
exit:
  %result = phi float [0.0, %entry], [%quad, %"{MARKUP}"]
  ret float %result
}}
"""
COVERED = """\
; RUN: llc -mtriple=amdgcn -mcpu=gfx1030 %s -o -
define amdgpu_ps float @shade(float %u) {
  %twice = fadd float %u, %u
  %quad = call float @llvm.amdgcn.wqm.f32(float %twice)
  ret float %quad
}
"""
# The lines whose left border has the default light theme's colour for whole quad mode.
WQM_LINES = """() => [...document.querySelectorAll('.view-overlays .cdr')]
    .filter(line => getComputedStyle(line).borderLeftColor == 'rgb(36, 119, 201)').length"""
LEFTMOST_BAR = """() => Math.min(...[...document.querySelectorAll('.view-overlays .cdr')]
    .filter(line => getComputedStyle(line).borderLeftWidth != '0px').map(line => line.offsetLeft))"""


@pytest_asyncio.fixture(scope="module")
async def shared_window(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    (folder / "notes.txt").touch()
    async with start_vscode(tmp_path_factory.mktemp("vscode"), folder) as window:
        yield window


@pytest_asyncio.fixture
async def window(shared_window):
    yield shared_window
    shared_window.configure({})
    await shared_window.close_all()
    assert "Traceback" not in shared_window.log()


async def test_a_fix_is_seen_as_a_diff_applied_and_undone_in_one_step(window):
    await window.open("fix.mir", BRANCH)
    await expect(window.squiggles).to_have_count(1)

    async def follow_the_hovers_link():
        await window.point_at("S_CBRANCH_VCCNZ")
        await window.hover_box.get_by_text("Quick Fix...").click(timeout=10_000)

    await repeat_until_visible(follow_the_hovers_link, window.actions.get_by_text("Ignore missing-exec-mask"))
    await window.choose_action("Preview: AND the condition with exec")
    await window.expect_beside("fix.mir", "fix.mir: AND the condition")
    await expect(window.diff.locator(".editor.modified .view-lines").last).to_contain_text(FIX_NOTE)
    await expect(window.line("S_AND_B32 $exec_lo", window.diff.locator(".editor.modified"))).to_be_visible()
    await expect(window.line("S_AND_B32", window.diff.locator(".editor.original"))).to_be_hidden()

    await window.page.get_by_role("button", name="Apply This Change").click()
    await expect(window.page.locator(".tab")).to_have_text([re.compile(r"^fix\.mir$")])
    await expect(window.line("S_AND_B32 $exec_lo")).to_be_visible()
    await expect(window.squiggles).to_have_count(0)

    await window.go_to(1)
    await window.page.keyboard.press("Control+z")
    await expect(window.squiggles).to_have_count(1)
    await expect(window.page.locator(".tab.dirty")).to_have_count(0)


@pytest.mark.shared
async def test_a_wait_deleted_from_triton_s_assembly_is_seen_and_put_back(window, shared):
    text = (shared / "kernels" / "layernorm-gfx942.amdgcn").read_text()
    line = text.count("\n", 0, text.index("s_waitcnt vmcnt(0)\n")) + 1
    await window.open("layernorm.amdgcn", text)
    await expect(window.status_bar).to_contain_text("gfx942")
    await window.go_to(line)
    await expect(window.squiggles).to_have_count(0)
    await window.command("Delete Line")
    await expect(window.squiggles).to_have_count(1)
    await window.command("Go to Next Problem (Error, Warning, Info)")
    await expect(window.editor.locator(".marker-widget")).to_contain_text("while its load is in flight")
    await window.page.keyboard.press("Escape")
    await window.code_action("Wait for vmcnt(0)")
    await expect(window.squiggles).to_have_count(0)
    await window.command("File: Save")
    await expect(window.page.locator(".tab.dirty")).to_have_count(0)
    assert (window.folder / "layernorm.amdgcn").read_text().split() == text.split()


async def test_only_amdgpu_s_assembly_is_claimed(window):
    await window.open("ours.s", "main:\n  s_mov_b32 s0, v0\n  s_endpgm\n")
    await expect(window.squiggles).to_have_count(1)
    await expect(window.status_bar).to_contain_text("AMDGPU Assembly")
    await window.open("theirs.s", "main:\n  movl $1, %eax\n  ret\n")
    await expect(window.status_bar).to_contain_text("Plain Text")


async def test_a_fix_lands_after_characters_of_two_code_units(window):
    await window.open("wide.ll", 'define i32 @f(i32 %count) {\n  %"𝑥é" = add i32 %cuont, 1\n  ret i32 0\n}\n')
    await expect(window.squiggles).to_have_count(1)
    await window.go_to(2)
    await window.code_action("%count")
    await expect(window.line('%"𝑥é" = add i32 %count, 1')).to_be_visible()


async def test_lane_modes_have_a_colour_a_reason_and_a_toggle(window):
    await window.open("modes.ll", SHADER)
    await window.page.wait_for_function(f"({WQM_LINES})() == 3")
    await window.point_at("fmul")
    await expect(window.hover_box).to_contain_text("Needs whole quad mode (WQM): its result feeds line 6")
    await window.hover_box.get_by_text("line 6").first.click()
    await expect(window.status_bar).to_contain_text("Ln 6,")
    for count in (0, 3):
        await window.command("AMDGPU: Toggle Lane Mode Colors")
        await window.page.wait_for_function(f"({WQM_LINES})() == {count}")


async def test_lane_colours_follow_the_view_through_a_long_file(window):
    await window.open("long.ll", SHADER + "\n" * 1000 + SHADER.replace("@refract", "@far"))
    await window.page.wait_for_function(f"({WQM_LINES})() == 3")
    await window.go_to(1020)
    await expect(window.line("@far")).to_be_visible()
    await window.page.wait_for_function(f"({WQM_LINES})() == 3")


@pytest.mark.llvm
async def test_a_pass_of_the_pipeline_opens_its_diff(window):
    await window.open("pipeline.ll", SHADER)
    await window.page.get_by_role("tab", name="AMDGPU").click()
    await window.page.get_by_role("treeitem", name="si-wqm").click()
    await window.expect_beside("pipeline.ll", "si-wqm")
    await expect(window.line("S_WQM_B32", window.diff.locator(".editor.modified"))).to_be_visible()
    await expect(window.line("S_WQM_B32", window.diff.locator(".editor.original"))).to_be_hidden()
    await window.command("AMDGPU: Show Assembly")
    await expect(window.line("s_wqm_b32 exec_lo")).to_be_visible()
    await expect(window.status_bar).to_contain_text("AMDGPU Assembly")
    await window.expect_beside("pipeline.ll", "assembly")
    await expect(window.page.get_by_role("treeitem", name="si-wqm")).to_be_visible()
    await expect(window.status_bar).to_contain_text("gfx1030 · wave32")


@pytest.mark.llvm
async def test_blame_opens_beside_the_source_and_its_reproducer_is_on_disk(window):
    await window.open("blame.ll", SHADER)
    await expect(window.squiggles).to_have_count(1)
    await window.go_to(10)
    await window.code_action("Find the pass at fault")
    await window.expect_beside("blame.ll", "si-wqm")
    await expect(window.toasts).to_contain_text(["'si-wqm' is at fault"])
    await window.groups.first.locator(".tab").click()
    await window.go_to(10)
    await window.code_action("Save a reproducer")
    await window.expect_beside("blame.ll", "blame.10.si-wqm")
    (saved,) = window.folder.glob("blame.10.si-wqm.*")
    assert "RUN: llc" in saved.read_text()


@pytest.mark.llvm
async def test_a_comparisons_title_follows_its_contents(window):
    await window.open("compare.ll", SHADER)
    await expect(window.status_bar).to_contain_text("LLVM 2")
    await window.command("AMDGPU: Compare with")
    await window.pick("gfx1031")
    await window.expect_beside("compare.ll", "gfx1030 ↔ gfx1031")
    window.configure({"amdgpu-ls.mcpu": "gfx1100"})
    await window.expect_beside("compare.ll", "gfx1100 ↔ gfx1031")


async def test_a_preview_from_before_a_restart_says_so_and_edits_no_file(window):
    await window.open("first.mir", BRANCH)
    await expect(window.squiggles).to_have_count(1)
    await window.go_to(12)
    await window.code_action("Preview: ")
    await window.expect_beside("first.mir", "first.mir: ")
    await window.groups.last.locator(".tab").dblclick()
    await expect(window.groups.last.locator(".tab .italic")).to_have_count(0)
    await window.command("AMDGPU: Restart Server")
    await expect(window.line("This preview is stale", window.diff)).to_be_visible()

    await window.groups.first.locator(".tab").click()
    await window.open("second.mir", BRANCH)
    await expect(window.squiggles).to_have_count(1)
    await window.go_to(12)
    await window.code_action("Preview: ")
    await window.expect_beside("second.mir", "second.mir: ")
    await window.groups.last.locator(".tab", has_text="first.mir").click()
    await window.page.get_by_role("button", name="Apply This Change").click()
    await expect(window.toasts).to_contain_text(["stale, so nothing was applied"])
    await expect(window.page.locator(".tab.dirty")).to_have_count(0)


async def test_hints_are_drawn_whole(window):
    await window.open("hints.mir", CROWDED)
    await expect(window.line("V_MOV_B32_dpp")).to_contain_text(words("row_shr:1"))
    await expect(window.line("V_MOV_B32_dpp")).to_contain_text(words("needs wqm"))
    await expect(window.editor.locator(".view-lines")).not_to_contain_text("…")


async def test_signature_help_marks_the_operand_that_is_being_typed(window):
    await window.open("signature.mir", BRANCH)
    await expect(window.squiggles).to_have_count(1)
    await window.go_to(9)
    await window.page.keyboard.press("End")
    active = window.page.locator(".parameter-hints-widget .parameter.active")
    await window.page.keyboard.type("\n%sum:vgpr_32 = V_ADD_U32_e32 1, ")
    await expect(active).to_contain_text("src1")
    for _ in range(3):
        await window.page.keyboard.press("ArrowLeft")
    await expect(active).to_contain_text("src0")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("typed.mir", "name: f\nbody: |\n  bb.0:\n    S_NOP 0\n  bb.1:\n    S_ENDPGM 0"),
        ("typed.ll", "entry:\n  br label %exit\nexit:\n  ret void"),
    ],
)
async def test_enter_indents_after_the_body_and_a_label(window, name, text):
    window.configure({"editor.acceptSuggestionOnEnter": "off"})
    await window.open(name, "")
    await expect(window.status_bar).to_contain_text("no processor")
    await window.go_to(1)
    await window.type(re.sub("\n +", "\n", text))
    await window.page.keyboard.press("Control+s")
    assert await until((window.folder / name).read_text) == text


async def test_the_status_bar_picks_a_run_line_and_the_choice_outlives_a_crash(window):
    window.configure({"amdgpu-ls.llvm": "none"})
    await window.open("runs.ll", BALLOT)
    await expect(window.status_bar).to_contain_text("LLVM off")
    await window.status_bar.get_by_text("gfx1100 global-isel · wave32").click()
    await window.pick("-mcpu=gfx900")
    await expect(window.status_bar).to_contain_text("gfx900 · wave64")
    await expect(window.squiggles).to_have_count(1)

    [crashed] = window.server_ids()
    os.kill(crashed, signal.SIGKILL)
    await until(lambda: set(window.server_ids()) - {crashed})
    await window.go_to(7)
    await window.page.keyboard.type("what ")
    await expect(window.squiggles).to_have_count(2)
    assert "will restart" in window.log()


async def test_the_status_bar_tells_what_was_not_checked(window):
    window.configure({})
    await window.open("bare.ll", "; a kernel\n\ndefine amdgpu_kernel void @f() {\n  ret void\n}\n")
    await window.status_bar.get_by_text("1 not checked").click()
    await window.pick("no processor is named")
    await expect(window.status_bar).to_contain_text("Ln 3,")
    await expect(window.squiggles).to_have_count(0)
    window.configure({"amdgpu-ls.mcpu": "gfx942"})
    await expect(window.status_bar).not_to_contain_text("not checked")
    window.configure({})


async def test_settings_take_effect_at_once(window):
    await window.open("settings.mir", BRANCH)
    await window.go_to(10)
    await expect(window.status_bar).to_contain_text("gfx1030 · wave32 · stage: selected")
    await expect(window.line("lgkmcnt(0)")).to_be_visible()
    # VS Code does not listen for a refresh of hints while it is asking for them, as it may be after a jump.
    await window.page.wait_for_timeout(2000)
    window.configure({"amdgpu-ls.hints.operandValues": False, "amdgpu-ls.mcpu": "gfx1010"})
    await expect(window.line("lgkmcnt(0)")).to_be_hidden()
    await expect(window.status_bar).to_contain_text("gfx1010")
    window.configure({})
    await expect(window.status_bar).to_contain_text("gfx1030")


async def test_comments_toggle_with_the_sign_that_the_place_takes(window):
    await window.open("comments.mir", BRANCH)
    await expect(window.squiggles).to_have_count(1)
    for line, commented in ((5, "# tracksRegLiveness"), (15, "; S_ENDPGM")):
        await window.go_to(line)
        await window.page.keyboard.press("Control+/")
        await expect(window.line(commented)).to_be_visible()


async def test_the_graph_shows_names_as_text_and_its_blocks_are_links(window):
    await window.open("graph.ll", DIAMOND)
    await window.editor.locator(".codelens-decoration a", has_text=re.compile("graph", re.IGNORECASE)).click()
    blocks = window.graph.locator(".block")
    await expect(blocks.locator(".name")).to_contain_text(["entry", MARKUP, "exit"])
    await expect(window.graph.locator(".edge")).to_have_count(4)
    await expect(window.graph.locator("img, b")).to_have_count(0)
    await expect(blocks.nth(1).locator(".mode").first).to_have_css("fill", "rgb(36, 119, 201)")
    await blocks.nth(2).click()
    await expect(window.status_bar).to_contain_text("Ln 10,")
    await expect(window.graph.locator(".current .name")).to_contain_text("exit")


@pytest.mark.llvm
async def test_lenses_give_the_registers_and_run_a_run_line(window):
    await window.open("lenses.ll", DIAMOND.replace("s_wqm_b64", "s_never"))
    lenses = window.editor.locator(".codelens-decoration")
    await lenses.get_by_text(words("Compile for registers")).click()
    await expect(lenses.filter(has_text=re.compile(r"\d+\sVGPRs?"))).to_be_visible()
    await lenses.locator("a", has_text=re.compile("^Run")).click()
    await expect(window.squiggles).to_have_count(1)
    await window.point_at("s_never")
    await expect(window.hover_box).to_contain_text("not found")


@pytest.mark.llvm
async def test_a_pass_dump_is_known_by_its_banner_and_diffed(window):
    command = ["llc-22", "-mtriple=amdgcn", "-mcpu=gfx1030", "-print-before=si-wqm", "-print-after=si-wqm"]
    dump = subprocess.run(command, input=SHADER, capture_output=True, text=True, check=True).stderr
    await window.open("stderr", dump)
    await expect(window.status_bar).to_contain_text("LLVM Pass Dump")
    await window.go_to(dump[: dump.index("IR Dump After")].count("\n") + 2)
    await expect(window.status_bar).to_contain_text("stage: lane-modes-lowered")
    # The bar stands after the slot indexes.
    await window.page.wait_for_function(f"({WQM_LINES})() > 0")
    assert await window.page.evaluate(LEFTMOST_BAR) > 40
    lens = window.editor.get_by_text(words("Diff against the dump before"))
    await repeat_until_visible(lens.click, window.diff)
    await expect(window.line("S_WQM_B32", window.diff.locator(".editor.modified"))).to_be_visible()


async def test_an_old_python_is_named_with_what_to_do(window, tmp_path):
    await window.open("python.mir", BRANCH)
    await expect(window.squiggles).to_have_count(1)
    old = tmp_path / "python3"
    old.write_text(f"#!/bin/sh\necho '[\"{old}\", 3, 9]'\n")
    old.chmod(0o755)
    window.configure({"amdgpu-ls.python": str(old)})
    await expect(window.toasts).to_contain_text(
        [words(f"needs Python 3.11 or newer, but {old} is Python 3.9")]
    )
    await expect(window.status_bar).to_contain_text("amdgpu-ls is not running")
    await expect(window.squiggles).to_have_count(0)
    window.configure({})
    await expect(window.squiggles).to_have_count(1)


async def without_numpy(window):
    shutil.rmtree(numpy_folder(window.home))
    await window.command("AMDGPU: Restart Server")


async def test_a_run_installs_numpy_and_shows_values_and_inputs(window):
    window.configure({"amdgpu-ls.llvm": "none"})
    await without_numpy(window)
    await window.open("values.ll", COVERED)
    install = window.toasts.get_by_role("button", name="Install", exact=True)
    await repeat_until_visible(window.lens("Simulate").click, install)
    await install.click()
    await until((numpy_folder(window.home) / "numpy").exists)
    await expect(window.toasts).to_have_count(0)
    await repeat_until_visible(window.lens("Simulate").click, window.lens("Set inputs"))
    await expect(window.lens("Ran: hover over a value")).to_be_visible()

    async def point():
        await window.page.mouse.move(0, 0)
        await window.point_at("fadd")

    await repeat_until_visible(point, window.hover_box.filter(has_text="helping"))
    await window.page.mouse.move(0, 0)
    await repeat_until_visible(window.lens("Set inputs").click, window.line('"%u"'))
    await window.expect_beside("values.ll", "shade.inputs.json")


async def test_the_embedded_llvm_is_offered_and_installed_into_the_extensions_storage(window):
    await without_numpy(window)
    window.configure({"amdgpu-ls.llvm": "embedded"})
    await window.open("embedded.ll", "define i32 @f() {\n  %a = add i32 %a, 1\n  ret i32 %a\n}\n")
    await expect(window.status_bar).to_contain_text("No LLVM")
    await window.toasts.get_by_role("button", name="Install", exact=True).click()
    await expect(window.status_bar).to_contain_text("embedded LLVM 2")
    await expect(window.squiggles).to_have_count(1)
    assert list(window.home.glob("data/User/globalStorage/amdgpu-ls.amdgpu-ls/*/llvmlite"))
    assert (numpy_folder(window.home) / "numpy").exists()
