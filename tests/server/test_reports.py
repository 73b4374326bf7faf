"""A report as lenses and hovers."""

import asyncio

import pytest
from lsprotocol import types

from tests.cli.test_report import CAUSES, HAND_WRITTEN
from tests.server.lenses import click, lenses, shown, titles
from tests.support.editor import start_editor


async def test_assembly_has_its_figures_and_loops_with_no_llvm(editor):
    editor.client.feature(types.WORKSPACE_CODE_LENS_REFRESH)(lambda _: None)
    file = editor.open(HAND_WRITTEN.replace("v3", "v130"), "amdgpu-asm", "file:///k.s")
    (title,) = await titles(file, "resources")
    assert title.startswith("131 VGPRs")
    assert title.endswith("occupancy 3 (gfx90a, as written)")
    assert "3 fewer VGPRs (at most 128) would give 4" in await file.hover("k:")
    assert "stalls on `global_load_dword`" in await file.hover(".Lloop:")
    await click(file, "resources")
    assert "Loop: 8 instructions · 2 waits for loads" in await titles(file, "report")
    assert "limited by 131 VGPRs" in shown(await click(file, "report"))


@pytest.mark.llvm
@pytest.mark.slow
async def test_a_cause_is_drawn_on_its_line_of_ir_and_moves_with_it():
    async with start_editor({"llvm": "auto", "audit": False}) as editor:
        editor.client.feature(types.WORKSPACE_CODE_LENS_REFRESH)(lambda _: None)
        file = editor.open(CAUSES)
        await click(file, "resources", 2)
        assert "is kept in scratch" in await file.hover("alloca [600")
        file.replace("  %small =", "  ; a comment\n  %small =")
        assert await lenses(file, "report") == []
        async with asyncio.timeout(60):
            while not (found := await lenses(file, "report")):
                await asyncio.sleep(0.1)
        assert [(each.range.start.line, each.command.title) for each in found] == [
            (file.at("%array").line, "Uses scratch")
        ]
