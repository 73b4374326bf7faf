"""Drives a real VS Code: code-server, in Chromium, with the built .vsix installed."""

import asyncio
import json
import os
import re
import signal
import subprocess
import sys
from contextlib import asynccontextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlencode

from playwright.async_api import TimeoutError as BrowserTimeoutError
from playwright.async_api import async_playwright, expect

from tests.editors.programs import built_vsix, program

PATIENCE_SECONDS = 90
SETTINGS = {
    "workbench.startupEditor": "none",
    "workbench.tips.enabled": False,
    "workbench.reduceMotion": "on",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "window.commandCenter": False,
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "files.autoSave": "off",
    "git.enabled": False,
    "telemetry.telemetryLevel": "off",
    "remote.autoForwardPorts": False,
    "extensions.ignoreRecommendations": True,
    "security.workspace.trust.startupPrompt": "never",
}
_BROWSER_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
]

expect.set_options(timeout=PATIENCE_SECONDS * 1000)


async def until(condition):
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not (result := condition()):
            await asyncio.sleep(0.05)
    return result


async def repeat_until_visible(act, locator):
    """VS Code drops a menu, a hover or a lens's click if findings or lenses arrive just then, and a user tries again."""
    async with asyncio.timeout(PATIENCE_SECONDS):
        while True:
            with suppress(AssertionError, BrowserTimeoutError):
                await act()
                return await expect(locator).to_be_visible(timeout=10_000)


def words(text):
    """Matches text as the editor draws it, where a space may be a no-break one."""
    return re.compile(r"\s+".join(map(re.escape, text.split())))


def _write_settings(folder, settings):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "settings.json").write_text(json.dumps(settings))


def numpy_folder(home):
    return home / f"data/User/globalStorage/amdgpu-ls.amdgpu-ls/numpy-python3.{sys.version_info.minor}"


def _lend_numpy(home):
    """As if the extension had installed it, so that its offer does not cover what a test looks at."""
    numpy_folder(home).mkdir(parents=True, exist_ok=True)
    for part in Path(find_spec("numpy").origin).parents[1].glob("numpy*"):
        if not (link := numpy_folder(home) / part.name).exists():
            link.symlink_to(part)


class Window:
    def __init__(self, page, folder, home):
        self.page, self.folder, self.home = page, folder, home
        self.editor = page.locator(".editor-group-container.active .editor-instance")
        self.status_bar = page.locator(".statusbar")
        self.toasts = page.locator(".notification-toast")
        self.hover_box = page.locator(".monaco-hover:not(.hidden):visible")
        self.rows = page.locator(".quick-input-list .monaco-list-row:visible")
        self.actions = self.page.locator(".action-widget .monaco-list-row.action")
        self.squiggles = self.editor.locator(".squiggly-error, .squiggly-warning")
        self.diff = page.locator(".monaco-diff-editor")
        self.groups = page.locator(".editor-group-container")
        self.graph = page.frame_locator("iframe.webview").frame_locator("#active-frame")

    def configure(self, settings):
        """Replaces the user's settings for this machine, the only ones whose file code-server watches."""
        _write_settings(self.home / "data" / "Machine", settings)

    def log(self):
        return "".join(file.read_text() for file in sorted(self.home.glob("data/logs/**/amdgpu-ls.log")))

    def server_ids(self):
        """Of the servers that this VS Code has started."""
        script, found = str(self.home / "extensions").encode(), []
        for file in Path("/proc").glob("[0-9]*/cmdline"):
            with suppress(OSError):
                if any(
                    word.startswith(script) and word.endswith(b"run.py")
                    for word in file.read_bytes().split(b"\0")
                ):
                    found.append(int(file.parent.name))
        return found

    async def open(self, name, text=None):
        """By one click in the Explorer, which gives a tab that the next file to open takes over."""
        if text is not None:
            (self.folder / name).write_text(text, encoding="utf-8")
        if not await self.page.locator(".explorer-folders-view").is_visible():
            await self.command("View: Show Explorer")
        await self.command("Refresh Explorer")
        await self.page.get_by_role("treeitem", name=name, exact=True).click()
        await expect(self.page.locator(".tab.active .italic", has_text=name)).to_be_visible()
        await expect(self.editor.locator(".view-line").first).to_be_visible()

    async def expect_beside(self, source, preview):
        """The source is in sight on the left, and the preview on its right."""
        await expect(self.groups.locator(".tab.active")).to_contain_text([source, preview])
        await expect(self.groups).to_have_count(2)

    async def command(self, title):
        await self._quick_input(f">{title}", title)

    async def pick(self, text):
        await self.rows.filter(has_text=text).first.click()

    def line(self, text, within=None):
        return (within or self.editor).locator(".view-line", has_text=words(text)).first

    async def point_at(self, text):
        """Moves the mouse to the first place where a token holds `text`, once lenses have moved the lines."""
        await expect(self.editor.locator(".codelens-decoration a", has_text="Graph").first).to_be_visible()
        token = self.editor.locator(".view-line > span > span", has_text=words(text)).first
        await token.hover(trial=True)
        box = await token.bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        await self.page.mouse.move(x - 2, y)
        await self.page.mouse.move(x, y, steps=3)

    def lens(self, title):
        return self.groups.first.locator(".codelens-decoration").get_by_text(title, exact=True).first

    async def go_to(self, line):
        await self._quick_input(f":{line}", f"line {line}")
        await expect(self.status_bar).to_contain_text(f"Ln {line},")

    async def code_action(self, title):
        async def open_menu():
            await self.page.keyboard.press("Escape")
            await self.page.keyboard.press("Control+.")

        await repeat_until_visible(open_menu, self.actions.filter(has_text=title).first)
        await self.choose_action(title)

    async def choose_action(self, title):
        """An overlay takes clicks on the menu's rows, so this goes by the keyboard."""
        row = self.actions.filter(has_text=title).first
        await expect(row).to_be_visible()
        for _ in range(await self.actions.count()):
            if "focused" in await row.get_attribute("class"):
                break
            await self.page.keyboard.press("ArrowDown")
        await self.page.keyboard.press("Enter")

    async def type(self, text):
        """Keys that reach a busy browser together count as pasted, and indent nothing."""
        for key in text:
            before = await self.editor.locator(".view-lines").inner_html()
            await self.page.keyboard.type(key)
            while await self.editor.locator(".view-lines").inner_html() == before:
                await asyncio.sleep(0.01)

    async def close_all(self):
        await self.page.keyboard.press("Escape")
        tabs = self.page.locator(".tab")
        while count := await tabs.count():
            await self.command("View: Revert and Close Editor")
            await expect(tabs).not_to_have_count(count)
        if await self.toasts.count():
            await self.command("Notifications: Clear All Notifications")

    async def _quick_input(self, typed, row):
        await self.page.keyboard.press("F1")
        await self.page.locator(".quick-input-widget input").first.fill(typed)
        await self.pick(row)


@asynccontextmanager
async def start_vscode(home, folder, *, settings=None, extensions=(), asks_for_trust=False, **view):
    """A window on `folder`, in a VS Code that keeps all its state in `home`."""
    _write_settings(home / "data" / "User", SETTINGS)
    _write_settings(home / "data" / "Machine", settings or {})
    _lend_numpy(home)
    (home / "config.yaml").write_text("auth: none\n")
    launcher = Path(program("code-server"))
    command = [
        launcher,
        f"--config={home}/config.yaml",
        f"--user-data-dir={home}/data",
        f"--extensions-dir={home}/extensions",
    ]
    # The launcher runs the first `node` on PATH, and extensions start only under the one that came with it.
    path = os.pathsep.join([str(launcher.parent), str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "EXTENSIONS_GALLERY": "{}", "XDG_DATA_HOME": str(home / "xdg")}
    installs = [f"--install-extension={vsix}" for vsix in (built_vsix(), *extensions)]
    subprocess.run([*command, *installs], env=environment, check=True, capture_output=True)

    command += ["--bind-addr=127.0.0.1:0", "--disable-telemetry", "--disable-update-check", "--disable-proxy"]
    command += [] if asks_for_trust else ["--disable-workspace-trust"]
    output = home / "output.txt"
    with output.open("w") as sink:
        process = subprocess.Popen(command, env=environment, stdout=sink, stderr=sink, start_new_session=True)
    try:
        address = await until(
            lambda: re.search(r"listening on (http://127\.0\.0\.1:\d+)", output.read_text())
        )
        async with async_playwright() as playwright:
            browser = await playwright.chromium.launch(
                executable_path=program("chromium"), args=_BROWSER_FLAGS
            )
            page = await browser.new_page(**{"viewport": {"width": 1400, "height": 850}} | view)
            page.set_default_timeout(PATIENCE_SECONDS * 1000)
            await page.goto(f"{address[1]}/?{urlencode({'folder': folder})}")
            await expect(page.locator(".explorer-folders-view .monaco-list-row").first).to_be_visible()
            yield Window(page, folder, home)
            await browser.close()
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
