"""Makes the pictures in docs/images from the examples: `python -m tests.editors.screenshots`."""

import asyncio
import shutil
import tempfile
from pathlib import Path

from playwright.async_api import expect

from tests.editors.programs import PROJECT
from tests.editors.vscode import repeat_until_visible, start_vscode

IMAGES = PROJECT / "docs" / "images"
LOOK = {
    "workbench.colorTheme": "Dark Modern",
    "workbench.activityBar.location": "hidden",
    "breadcrumbs.enabled": False,
    "editor.renderLineHighlight": "none",
    "editor.occurrencesHighlight": "off",
    "editor.lightbulb.enabled": "off",
    "editor.matchBrackets": "never",
}
WIDTH = 1280


async def open_wide(window, name):
    await window.open(name)
    await window.command("View: Toggle Primary Side Bar Visibility")


async def lane_modes(window):
    await open_wide(window, "dependent-sample.ll")
    await expect(window.squiggles).to_have_count(1)
    await expect(window.line("needs wqm")).to_be_visible()
    await window.point_at("fmul")
    await expect(window.hover_box).to_contain_text("whole quad mode")


async def fix_preview(window):
    await open_wide(window, "negated-mask.mir")
    await expect(window.squiggles).to_have_count(1)
    await window.go_to(12)
    await window.code_action("Preview: ")
    await expect(window.line("fixes:", window.diff)).to_be_visible()


async def values(window):
    await open_wide(window, "dependent-sample.ll")
    await repeat_until_visible(window.lens("Simulate").click, window.lens("Set inputs"))
    await expect(window.lens("Ran: hover over a value")).to_be_visible()
    await expect(window.squiggles).to_have_count(1)
    await window.point_at("fmul")
    await expect(window.hover_box).to_contain_text("helping")


SCENES = ((lane_modes, "lane-modes", 380), (fix_preview, "fix-preview", 510), (values, "values", 420))


async def main():
    with tempfile.TemporaryDirectory() as temporary:
        folder = shutil.copytree(PROJECT / "examples", Path(temporary, "examples"))
        async with start_vscode(Path(temporary, "vscode"), folder, settings=LOOK) as window:
            for scene, name, height in SCENES:
                await window.page.set_viewport_size({"width": WIDTH, "height": height})
                await scene(window)
                await expect(window.status_bar).to_contain_text("LLVM 2")
                top = (await window.page.locator(".part.editor").bounding_box())["y"]
                below_title = {"x": 0, "y": top, "width": WIDTH, "height": height - top}
                await window.page.screenshot(
                    path=IMAGES / f"{name}.png", clip=below_title, animations="disabled"
                )
                await window.close_all()


if __name__ == "__main__":
    asyncio.run(main())
